"""Steered cross-attention by query groups: no map is materialised and no mask is made.

Video tokens under the same subjects form a group, which attends to its own keys in the host's kernel. Dropping a
key excludes its word, repeating it n times adds log n to its logit, and scaling its value is MOVi's eq. 8.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from .groups import Group, query_groups, tile

Kernel = Callable[[Tensor, Tensor, Tensor], Tensor]  # q [B, S, D], k and v [B, L, D] -> [B, S, D]
_KEYS_A_CALL = 8192  # or as many as the video has tokens: the gathered keys never take much more memory than q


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
class _Call:
    """Tiles that go through the kernel together, as the rows of one batch."""

    tiles: int
    queries: Tensor  # [tiles * queries a tile]
    keys: Tensor  # [tiles * keys a tile]
    value_scale: Tensor | None  # [tiles * keys a tile, 1]


class GroupedAttention:
    """Built once a run for a token grid, then called in every layer."""

    def __init__(
        self, method: Route | Reweight, covers: np.ndarray, words: np.ndarray, attended: np.ndarray, like: Tensor
    ) -> None:
        """`covers` [N, S] and `words` [N, L] are each subject's video and text tokens; `attended` [L] is False on
        padding that the host masks. All are bool. Indices go to the device of `like`."""

        def keys(counts: np.ndarray) -> np.ndarray:
            return np.repeat(np.arange(len(counts)), counts * attended)

        def index(positions: np.ndarray) -> Tensor:
            return torch.from_numpy(positions.ravel()).to(like.device)

        any_word = words.sum(0) > 0
        self.video_tokens = covers.shape[1]
        self.all_keys, self.outside_keys = index(np.flatnonzero(attended)), index(keys(method.outside(any_word)))
        groups = []
        for subjects, queries in query_groups(covers):
            counts, scale = method.inside(words[subjects].sum(0) > 0, any_word)
            groups.append(Group(queries, keys(counts), None if scale is None else scale[attended]))
        batches = list(tile(groups, most_keys=max(self.video_tokens, _KEYS_A_CALL)))
        self.calls = [
            _Call(
                len(batch.keys),
                index(batch.queries),
                index(batch.keys),
                None if batch.value_scale is None else like.new_tensor(batch.value_scale.reshape(-1, 1)),
            )
            for batch in batches
        ]
        # Tiles are padded with repeats, so each token takes the first of its answers.
        asked = np.concatenate([np.zeros(0, np.int64), *(batch.queries.ravel() for batch in batches)])
        self.inside, self.answer_at = map(index, np.unique(asked, return_index=True))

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
        if not self.calls:
            return out
        answers = []
        for call in self.calls:
            values = _take(v, call.keys)
            if call.value_scale is not None:
                values.mul_(call.value_scale)
            inputs = _take(q, call.queries), _take(k, call.keys), values
            answer = kernel(*(tokens.view(len(q) * call.tiles, -1, tokens.shape[2]) for tokens in inputs))
            answers.append(answer.reshape(len(q), -1, answer.shape[2]))
        routed = _take(torch.cat(answers, dim=1) if len(answers) > 1 else answers[0], self.answer_at)
        return out.index_copy_(1, self.inside, contrast(routed, _take(out, self.inside)) if contrast else routed)


def _take(tokens: Tensor, index: Tensor) -> Tensor:
    return tokens.index_select(1, index)
