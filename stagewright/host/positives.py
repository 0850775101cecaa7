"""A run's positive prompts: which are ours, and each one's query groups on the latent."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from torch import Tensor

from ..errors import StagewrightError
from ..steering.attention import GroupedAttention, Reweight, Route
from ..steering.groups import merge_twins
from ..steering.words import subject
from .prompt import WORDS_KEY
from .run import Run

NODE = "Attention Reweight Patch"


class Positive:
    def __init__(self, cond: Mapping[str, Any], run: Run, method: Route | Reweight) -> None:
        self.grid, self.method = run.grid, method
        self.subjects = [subject(item.label) for item in run.grid.scene.objects]
        self.positions, self.length = cond[WORDS_KEY].positions, cond["cross_attn"].shape[1]
        self.plans: dict[Any, GroupedAttention] = {}
        if missing := [name for name in self.subjects if name not in self.positions]:
            raise StagewrightError(
                f"The sampler's positive was made for another scene, which has no {missing[0]!r}. Wire the same "
                f"scene to each {NODE}."
            )
        if "area" in cond:
            raise StagewrightError("positive has an area set, which moves the boxes. Remove the Set Area node.")

    def attention(
        self, frames: tuple[int, ...], patch: tuple[float, float], v: Tensor, mask: Tensor | None
    ) -> GroupedAttention:
        """For these latent frames in tokens of `patch` cells. Planned the first time that a layer asks."""
        key = (frames, patch, v.shape[1], v.device, v.dtype)
        if key not in self.plans:
            cells = self.grid.cells(patch)
            if isinstance(self.method, Route):
                cells = self.grid.unhidden(cells)
            covers = merge_twins(cells[:, frames].reshape(len(cells), -1), self.subjects)
            # ComfyUI repeats a UNet's prompt to the length of a longer negative.
            tokens = np.arange(v.shape[1]) % self.length
            words = np.stack([np.isin(tokens, self.positions[name]) for name in covers])
            attended = np.ones(len(tokens), bool) if mask is None else _unpadded(mask)
            self.plans[key] = GroupedAttention(self.method, np.stack(list(covers.values())), words, attended, v)
        return self.plans[key]


def _unpadded(mask: Tensor) -> np.ndarray:
    """[L] bool from the host's additive padding mask. Any other mask would be lost, since we pass none on."""
    if mask.shape[-2] > 1 or not ((mask == 0) | (mask < -1e4)).all():
        raise StagewrightError(
            f"Another patch masks the prompt by region or by time, as {NODE} does. Use only one of the two."
        )
    return (mask.flatten(0, -2)[0] == 0).cpu().numpy()


def our_positives(run: Run, method: Route | Reweight) -> dict[Any, Positive]:
    """By uuid. A zeroed copy, which is a common negative, still has our key and is left out."""
    ours = [cond for cond in run.conds if WORDS_KEY in cond and cond["cross_attn"].any()]
    if not ours:
        raise StagewrightError(
            f"The sampler's positive did not come from {NODE}, so the objects' words are unknown. Wire that node's "
            "positive output to the sampler, and put your own text into its prompt input."
        )
    return {cond["uuid"]: Positive(cond, run, method) for cond in ours}
