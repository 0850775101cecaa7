"""Steered cross-attention by query groups: no map is materialised and no mask is made.

Video tokens under the same subjects form a group, and each group is one plain call of the host's kernel. Dropping a
key excludes its word, repeating it n times adds log n to its logit, and scaling its value is MOVi's eq. 8.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

Kernel = Callable[[Tensor, Tensor, Tensor], Tensor]  # q [B, S, D], k and v [B, L, D] -> [B, S, D]


@dataclass(frozen=True)
class Route:
    """An object's words are boosted inside its box and excluded everywhere else."""

    boost: float

    def outside(self, any_word: np.ndarray) -> np.ndarray:
        return ~any_word

    def inside(self, own_word: np.ndarray, any_word: np.ndarray) -> tuple[np.ndarray, None]:
        """[L] bool each -> how often each key is attended, and the scale of its value."""
        return np.where(own_word, round(math.exp(self.boost)), ~any_word), None


@dataclass(frozen=True)
class Reweight:
    """MOVi eq. 8-9: inside a box the softmax's output is scaled by c, with no renormalisation."""

    own: float
    rival: float

    def outside(self, any_word: np.ndarray) -> np.ndarray:
        return np.ones_like(any_word)

    def inside(self, own_word: np.ndarray, any_word: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.ones_like(any_word), np.where(own_word, self.own, np.where(any_word, self.rival, 1.0))


@dataclass(frozen=True)
class Contrast:
    """a + weight (a - b), where b is the output without any object's words: guidance with no second model pass."""

    weight: float
    limit: float

    def __call__(self, routed: Tensor, without: Tensor) -> Tensor:
        pushed = torch.lerp(without, routed, 1 + self.weight)
        # In fp32, since a norm over thousands of channels can pass fp16's range.
        allowed = self.limit * torch.linalg.vector_norm(routed, dim=-1, keepdim=True, dtype=torch.float32)
        length = torch.linalg.vector_norm(pushed, dim=-1, keepdim=True, dtype=torch.float32)
        return pushed.mul_((allowed / length.clamp_(min=1e-12)).clamp_(max=1))


@dataclass(frozen=True)
class _Group:
    size: int
    keys: Tensor
    value_scale: Tensor | None  # [keys, 1]


class GroupedAttention:
    """Built once a run for a token grid, then called in every layer."""

    def __init__(
        self, method: Route | Reweight, covers: np.ndarray, words: np.ndarray, attended: np.ndarray, like: Tensor
    ) -> None:
        """`covers` [N, S] and `words` [N, L] are each subject's video and text tokens; `attended` [L] is False on
        padding that the host masks. All are bool. Indices go to the device of `like`."""

        def keys(counts: np.ndarray) -> Tensor:
            return torch.from_numpy(np.repeat(np.arange(len(counts)), counts * attended)).to(like.device)

        any_word = words.any(0)
        self.video_tokens = covers.shape[1]
        self.all_keys, self.outside_keys = keys(np.ones_like(any_word)), keys(method.outside(any_word))
        self.groups: list[_Group] = []
        inside = [np.zeros(0, np.int64)]
        for subjects, queries in _query_groups(covers):
            counts, scale = method.inside(words[subjects].any(0), any_word)
            value_scale = None if scale is None else like.new_tensor(scale[attended, None])
            self.groups.append(_Group(len(queries), keys(counts), value_scale))
            inside.append(queries)
        self.inside = torch.from_numpy(np.concatenate(inside)).to(like.device)

    def __call__(
        self, kernel: Kernel, q: Tensor, k: Tensor, v: Tensor, contrast: Contrast | None = None, start: int = 0
    ) -> Tensor:
        """The video's queries begin at `start`. Those of guide and reference frames around them are not steered."""
        if q.shape[1] == self.video_tokens:
            return self._steer(kernel, q, k, v, contrast)
        before, video, after = q.tensor_split([start, start + self.video_tokens], dim=1)
        others = kernel(torch.cat([before, after], dim=1), _take(k, self.all_keys), _take(v, self.all_keys))
        return torch.cat([others[:, :start], self._steer(kernel, video, k, v, contrast), others[:, start:]], dim=1)

    def _steer(self, kernel: Kernel, q: Tensor, k: Tensor, v: Tensor, contrast: Contrast | None) -> Tensor:
        # Every query gets the outside answer, because inside the boxes that is contrast's b.
        out = kernel(q, _take(k, self.outside_keys), _take(v, self.outside_keys))
        if not self.groups:
            return out
        answers = []
        grouped = _take(q, self.inside).split([group.size for group in self.groups], dim=1)
        for group, queries in zip(self.groups, grouped, strict=True):
            values = _take(v, group.keys)
            if group.value_scale is not None:
                values.mul_(group.value_scale)
            answers.append(kernel(queries, _take(k, group.keys), values))
        routed = torch.cat(answers, dim=1)
        return out.index_copy_(1, self.inside, contrast(routed, _take(out, self.inside)) if contrast else routed)


def _take(tokens: Tensor, index: Tensor) -> Tensor:
    return tokens.index_select(1, index)


def _query_groups(covers: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each distinct set of subjects over a token: that set, [N] bool, and its tokens."""
    covered = np.flatnonzero(covers.any(0))
    bits = np.ascontiguousarray(np.packbits(covers[:, covered], axis=0).T)
    _, group_of, sizes = np.unique(bits.view(f"V{bits.shape[1]}")[:, 0], return_inverse=True, return_counts=True)
    by_group = covered[np.argsort(group_of, kind="stable")]
    for end, size in zip(np.cumsum(sizes), sizes, strict=True):
        yield covers[:, by_group[end - 1]], by_group[end - size : end]


def merge_twins(cells: np.ndarray, subjects: Sequence[str]) -> dict[str, np.ndarray]:
    """[N, ...] bool -> each distinct subject's cells. Objects with one label share their words, so also a group."""
    merged: dict[str, np.ndarray] = {}
    for name, own in zip(subjects, cells, strict=True):
        merged[name] = merged[name] | own if name in merged else own
    return merged
