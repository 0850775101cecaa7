"""The model families that can be steered. A new one is a file here and an entry in FAMILIES."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...errors import StagewrightError
from ...steering.tuning import Tuning
from .base import Family, Options
from .cogvideo import CogVideoX
from .hunyuan import HunyuanVideo
from .ltx import LtxVideo
from .ltx2 import Ltx2
from .minimax import MiniMaxH3
from .unet import UNet
from .vace import WanVace
from .wan import Wan

FAMILIES: tuple[type[Family], ...] = (Wan, WanVace, LtxVideo, Ltx2, HunyuanVideo, CogVideoX, MiniMaxH3, UNet)
# A loader may put a dict of Tuning's fields under this key of the MODEL's model_options.
TUNING_KEY = "stagewright_tuning"


def family_of(patcher: Any, conds: Sequence[Options] = (), shapes: Sequence[Sequence[int]] = ()) -> Family:
    for family in FAMILIES:
        if family.matches(patcher.model):
            return family(patcher.model, conds, shapes)
    raise StagewrightError(
        f"model is {type(patcher.model).__name__}, which Stagewright cannot steer. "
        f"Load one of: {'; '.join(family.name for family in FAMILIES)}."
    )


def tuning_of(patcher: Any) -> Tuning:
    return replace(family_of(patcher).tuning, **patcher.model_options.get(TUNING_KEY, {}))
