"""A run's positive prompts: which are ours, and each one's query groups on the latent."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..errors import StagewrightError
from ..steering.attention import GroupedAttention, Reweight, Route
from ..steering.groups import merge_twins
from ..steering.joint import JointAttention
from ..steering.words import subject
from .families.base import Tokens
from .prompt import WORDS_KEY
from .run import Run

NODE = "Attention Reweight Patch"
Steered = Callable[..., Tensor]  # kernel, q, k, v, contrast


class Positive:
    def __init__(self, cond: Mapping[str, Any], run: Run, method: Route | Reweight) -> None:
        self.grid, self.method, self.extended = run.grid, method, run.family.extends_prompt
        self.subjects = [subject(item.label) for item in run.grid.scene.objects]
        self.positions, self.length = cond[WORDS_KEY].positions, cond["cross_attn"].shape[1]
        self.plans: dict[Any, Steered] = {}
        if missing := [name for name in self.subjects if name not in self.positions]:
            raise StagewrightError(
                f"The sampler's positive was made for another scene, which has no {missing[0]!r}. Wire the same "
                f"scene to each {NODE}."
            )
        if "area" in cond:
            raise StagewrightError("positive has an area set, which moves the boxes. Remove the Set Area node.")

    def attention(self, frames: tuple[int, ...], tokens: Tokens, v: Tensor, mask: Tensor | None) -> Steered:
        """For these latent frames, laid out as `tokens`. Planned the first time that a layer asks."""
        key = (frames, tokens, v.shape[1:], v.device, v.dtype)
        if key not in self.plans:
            self.plans[key] = self._plan(frames, tokens, v, mask)
        return self.plans[key]

    def _plan(self, frames: tuple[int, ...], tokens: Tokens, v: Tensor, mask: Tensor | None) -> Steered:
        cells = self.grid.cells(tokens.patch)
        if isinstance(self.method, Route):
            cells = self.grid.unhidden(cells)
        timeline = [frame for frame in frames if frame >= 0]  # reference frames are not steered
        start = tokens.start + (len(frames) - len(timeline)) * cells[0, 0].size
        cells = cells[:, timeline]
        if tokens.depth > 1:
            cells = np.logical_or.reduceat(cells, range(0, len(timeline), tokens.depth), axis=1)
        by_subject = merge_twins(cells.reshape(len(cells), -1), self.subjects)
        covers = np.stack(list(by_subject.values()))

        prompt = tokens.prompt or range(v.shape[1])
        positions = np.arange(prompt.stop) - prompt.start
        if not self.extended:  # ComfyUI repeats some models' prompt to the length of a longer negative
            positions[prompt.start :] %= self.length
        words = np.stack([np.isin(positions, self.positions[name]) for name in by_subject])
        attended = np.ones(prompt.stop, bool) if mask is None else _unpadded(mask, prompt.stop)
        if tokens.prompt:
            return JointAttention(self.method, covers, words, attended, v)
        steered = partial(GroupedAttention(self.method, covers, words, attended, v), start=start)
        order = np.argsort([frame >= 0 for frame in frames], kind="stable")
        if (np.diff(order) > 0).all():
            return steered
        return partial(_references_first, steered, torch.from_numpy(order).to(v.device))


def _references_first(steered: Steered, order: Tensor, kernel: Any, q: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    """A looping context window wraps round to the reference frame, which then lies among the others."""
    out = steered(kernel, q.unflatten(1, (len(order), -1))[:, order].flatten(1, 2), *args, **kwargs)
    return out.unflatten(1, (len(order), -1))[:, order.argsort()].flatten(1, 2)


def _unpadded(mask: Tensor, text_length: int) -> np.ndarray:
    """[L] bool from the host's additive padding mask. Any other mask would be lost, since we pass none on."""
    if mask.shape[-2] > 1 or not ((mask == 0) | (mask < -1e4)).all() or mask[..., text_length:].any():
        raise StagewrightError(
            f"Another patch masks the prompt by region or by time, as {NODE} does. Use only one of the two."
        )
    return (mask.flatten(0, -2)[0, :text_length] == 0).cpu().numpy()


def our_positives(run: Run, method: Route | Reweight) -> dict[Any, Positive]:
    """By uuid. A zeroed copy, which is a common negative, still has our key and is left out."""
    ours = [cond for cond in run.conds if WORDS_KEY in cond and cond["cross_attn"].any()]
    if not ours:
        raise StagewrightError(
            f"The sampler's positive did not come from {NODE}, so the objects' words are unknown. Wire that node's "
            "positive output to the sampler, and put your own text into its prompt input. Where another node has to "
            "encode the prompt, give it the clip from Mark Labels on CLIP."
        )
    return {cond["uuid"]: Positive(cond, run, method) for cond in ours}
