"""The model families that can be steered. A new one is a file here and an entry in FAMILIES."""

from dataclasses import replace
from typing import Any

from ...errors import StagewrightError
from ...steering.tuning import Tuning
from .base import Family
from .ltx import LtxVideo
from .unet import UNet
from .wan import Wan

FAMILIES: tuple[type[Family], ...] = (Wan, LtxVideo, UNet)
# A loader may put a dict of Tuning's fields under this key of the MODEL's model_options.
TUNING_KEY = "stagewright_tuning"


def family_of(patcher: Any) -> Family:
    for family in FAMILIES:
        if family.matches(patcher.model):
            return family(patcher.model)
    raise StagewrightError(
        f"model is {type(patcher.model).__name__}, which Stagewright cannot steer. "
        f"Load one of: {'; '.join(family.name for family in FAMILIES)}."
    )


def tuning_of(patcher: Any) -> Tuning:
    return replace(family_of(patcher).tuning, **patcher.model_options.get(TUNING_KEY, {}))
