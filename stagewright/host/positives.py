"""A run's positive prompts: which are ours, and each one's query groups on the latent."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..errors import StagewrightError
from ..steering.attention import GroupedAttention, Method, Reweight, Separate
from ..steering.groups import key_counts, merge_twins
from ..steering.joint import JointAttention
from ..steering.words import subject
from .families.base import Tokens
from .prompt import WORDS_KEY
from .run import Run

NODE = "Attention Reweight Patch"
Steered = Callable[..., Tensor]  # kernel, q, k, v, contrast


@dataclass(frozen=True)
class Reading:
    """How one call of the model reads its prompts."""

    frames: tuple[int, ...]  # latent frames; a reference is below 0
    length: int  # of the prompt, before any appendix
    stock: bool  # no other pack has a hand in the attention, so equal tokens make equal keys for a plain kernel


class Positive:
    def __init__(self, cond: Mapping[str, Any], run: Run, method: Method) -> None:
        self.grid, self.method, self.extended = run.grid, method, run.family.extends_prompt
        self.subjects = [subject(item.label) for item in run.grid.scene.objects]
        self.positions, self.length = cond[WORDS_KEY].positions, cond["cross_attn"].shape[1]
        self.appendix = cond[WORDS_KEY].appendix
        self.plans: dict[Any, Steered] = {}
        self.counts: dict[int, np.ndarray] = {}  # by the prompt's length
        self.appended: dict[Any, Tensor] = {}  # by device
        if isinstance(method, Separate) != (self.appendix is not None):
            raise StagewrightError(
                f"The sampler's model and its positive were made for different methods. Set 'separate prompts' on each "
                f"{NODE} or on none, and wire such a node's positive to the sampler."
            )
        if missing := [name for name in self.subjects if name not in self.positions]:
            raise StagewrightError(
                f"The sampler's positive was made for another scene, which has no {missing[0]!r}. Wire the same "
                f"scene to each {NODE}."
            )
        if "area" in cond:
            raise StagewrightError("positive has an area set, which moves the boxes. Remove the Set Area node.")

    def prepare(self, reading: Reading, context: Tensor) -> None:
        """Before the model runs, given this prompt's rows [B, L, D]. Only the first time is there anything to do."""
        if reading.stock and reading.length not in self.counts:
            words = () if self.appendix else chain(*self.positions.values())
            self.counts[reading.length] = key_counts(context, first=max(words, default=0) + 1)
        if self.appendix and context.device not in self.appended:
            self.appended[context.device] = self.appendix.vectors.to(context)

    def attention(self, reading: Reading, tokens: Tokens, v: Tensor, mask: Tensor | None) -> Steered:
        """Planned the first time that a layer asks."""
        key = (reading, tokens, v.shape[1:], v.device, v.dtype)
        if key not in self.plans:
            self.plans[key] = self._plan(reading, tokens, v, mask)
        return self.plans[key]

    def _plan(self, reading: Reading, tokens: Tokens, v: Tensor, mask: Tensor | None) -> Steered:
        by_subject, start = self._covers(reading.frames, tokens)
        covers, method = np.stack(list(by_subject.values())), self.method
        prompt = tokens.prompt or range(reading.length)
        positions = np.arange(prompt.stop) - prompt.start
        if not self.extended:  # ComfyUI repeats some models' prompt to the length of a longer negative
            positions[prompt.start :] %= self.length
        if mask is not None:
            attended = _unpadded(mask, prompt.stop)
        elif reading.stock and not tokens.prompt:
            attended = self.counts[reading.length]
        else:
            attended = np.ones(prompt.stop, bool)
        if self.appendix:
            method, positions = Separate(reading.length), np.arange(-reading.length, len(self.appendix.counts))
            attended = np.concatenate([attended, self.appendix.counts])
        words = np.stack([np.isin(positions, self.positions[name]) for name in by_subject])
        if tokens.prompt:
            assert not isinstance(method, Separate)  # the node refuses it
            return JointAttention(method, covers, words, attended, v)
        steered = partial(GroupedAttention(method, covers, words, attended, v, fold=reading.stock), start=start)
        order = np.argsort([frame >= 0 for frame in reading.frames], kind="stable")
        if (np.diff(order) > 0).all():
            return steered
        return partial(_references_first, steered, *torch.from_numpy(np.stack([order, order.argsort()])).to(v.device))

    def _covers(self, frames: tuple[int, ...], tokens: Tokens) -> tuple[dict[str, np.ndarray], int]:
        """Each subject's video tokens, [S] bool, and where those begin among the queries."""
        cells = self.grid.cells(tokens.patch)
        if not isinstance(self.method, Reweight):
            cells = self.grid.unhidden(cells)
        timeline = [frame for frame in frames if frame >= 0]  # reference frames are not steered
        start = tokens.start + (len(frames) - len(timeline)) * cells[0, 0].size
        cells = cells[:, timeline]
        if tokens.depth > 1:
            cells = np.logical_or.reduceat(cells, range(0, len(timeline), tokens.depth), axis=1)
        return merge_twins(cells.reshape(len(cells), -1), self.subjects), start


def _references_first(
    steered: Steered, order: Tensor, back: Tensor, kernel: Any, q: Tensor, *args: Any, **kwargs: Any
) -> Tensor:
    """A looping context window wraps round to the reference frame, which then lies among the others."""
    out = steered(kernel, q.unflatten(1, (len(order), -1))[:, order].flatten(1, 2), *args, **kwargs)
    return out.unflatten(1, (len(order), -1))[:, back].flatten(1, 2)


def _unpadded(mask: Tensor, text_length: int) -> np.ndarray:
    """[L] bool from the host's additive padding mask. Any other mask would be lost, since we pass none on."""
    if mask.shape[-2] > 1 or not ((mask == 0) | (mask < -1e4)).all() or mask[..., text_length:].any():
        raise StagewrightError(
            f"Another patch masks the prompt by region or by time, as {NODE} does. Use only one of the two."
        )
    return (mask.flatten(0, -2)[0, :text_length] == 0).cpu().numpy()


def our_positives(run: Run, method: Method) -> dict[Any, Positive]:
    """By uuid. A zeroed copy, which is a common negative, still has our key and is left out."""
    ours = [cond for cond in run.conds if WORDS_KEY in cond and cond["cross_attn"].any()]
    if not ours:
        raise StagewrightError(
            f"The sampler's positive did not come from {NODE}, so the objects' words are unknown. Wire that node's "
            "positive output to the sampler, and put your own text into its prompt input. Where another node has to "
            "encode the prompt, give it the clip from Mark Labels on CLIP."
        )
    return {cond["uuid"]: Positive(cond, run, method) for cond in ours}
