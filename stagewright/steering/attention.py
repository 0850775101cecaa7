"""Steered cross-attention by query groups: no map is materialised and no mask is made.

Video tokens under the same subjects form a group, which attends to its own keys in the host's kernel. Dropping a
key excludes its word, repeating it n times adds log n to its logit, and scaling its value is MOVi's eq. 8.

A key that counts hundreds of times, as Wan's padding does, is folded instead of repeated: with weights c, attention is
A(c v) / A(c), two calls on the few distinct keys.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor

from .groups import Group, query_groups, tile

Kernel = Callable[[Tensor, Tensor, Tensor], Tensor]  # q [B, S, D], k and v [B, L, D] -> [B, S, D]
_KEYS_A_CALL = 8192  # or as many as the video has tokens: the gathered keys never take much more memory than q
_MANY_KEYS = 256  # from about here, attending costs more than another pass or two over the queries
_KEY_BLOCK = 16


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
class Separate:
    """Texts encoded apart follow the prompt. A box reads its object's text, and the rest reads the background's."""

    prompt_length: int = 0

    def outside(self, any_word: np.ndarray) -> np.ndarray:
        return ~any_word & (np.arange(len(any_word)) >= self.prompt_length)

    def inside(self, own_word: np.ndarray, any_word: np.ndarray) -> tuple[np.ndarray, None]:
        return own_word, None


Method = Route | Reweight | Separate


@dataclass(frozen=True)
class Contrast:
    """a + weight (a - b), where b is the output without any object's words: guidance with no second model pass."""

    weight: float
    limit: float

    def __call__(self, routed: Tensor, without: Tensor) -> Tensor:
        pushed = torch.lerp(without, routed, 1 + self.weight)
        # In fp32 at least, since a norm over thousands of channels can pass fp16's range.
        wide = torch.promote_types(routed.dtype, torch.float32)
        norm = partial(torch.linalg.vector_norm, dim=-1, keepdim=True, dtype=wide)
        allowed, length = norm(routed).mul_(self.limit), norm(pushed).clamp_(min=1e-12)
        # Cast first: a product of mixed types takes a slow kernel.
        return pushed.mul_(allowed.div_(length).clamp_(max=1).to(pushed.dtype))


class _Keys:
    """The keys of tiles that go through the kernel together, as the rows of one batch."""

    def __init__(self, tiles: Group, like: Tensor) -> None:
        self.tiles = len(np.atleast_2d(tiles.keys))
        self.index = _index(tiles.keys, like)
        self.value_scale, self.weights = (
            None if factors is None else like.new_tensor(factors.reshape(-1, 1))
            for factors in (tiles.value_scale, tiles.weights)
        )

    def attend(self, kernel: Kernel, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        """q [B, tiles * queries a tile, D] -> the same."""

        def tiled(tokens: Tensor) -> Tensor:
            return tokens.reshape(len(q) * self.tiles, -1, tokens.shape[2])

        keys, values = _take(k, self.index), _take(v, self.index)
        if self.value_scale is not None:
            values.mul_(self.value_scale)
        answer = kernel(tiled(q), tiled(keys), tiled(values))
        if self.weights is not None:
            answer.div_(kernel(tiled(q), tiled(keys), tiled(values.copy_(self.weights))))
        return answer.reshape(q.shape).to(q.dtype).contiguous()


class GroupedAttention:
    """Built once a run for a token grid, then called in every layer."""

    def __init__(
        self,
        method: Method,
        covers: np.ndarray,
        words: np.ndarray,
        attended: np.ndarray,
        like: Tensor,
        fold: bool = False,
    ) -> None:
        """`covers` [N, S] and `words` [N, L], both bool, are each subject's video and text tokens. `attended` [L] is
        how often the model attends to each key: never to masked padding, and many times to a key that stands for its
        equals. `fold` needs a kernel that is plain attention. Indices go to the device of `like`."""
        any_word, outside = words.sum(0) > 0, np.flatnonzero(~covers.any(0))
        counts = method.outside(any_word) * attended
        folding_pays = counts.sum() >= max(_MANY_KEYS, 4 * np.count_nonzero(counts))
        group = partial(_folded_group if fold and folding_pays else _repeated_group, attended)
        prompt_length = method.prompt_length if isinstance(method, Separate) else len(attended)
        self.video_tokens = covers.shape[1]
        self.prompt_keys = _Keys(group(outside, np.arange(len(attended)) < prompt_length), like)
        self.outside_keys = _Keys(group(outside, method.outside(any_word)), like)
        self.outside = _index(outside, like)
        groups = [
            group(queries, *method.inside(words[subjects].sum(0) > 0, any_word))
            for subjects, queries in query_groups(covers)
        ]
        batches = list(tile(groups, most_keys=max(self.video_tokens, _KEYS_A_CALL)))
        self.calls = [(_index(batch.queries, like), _Keys(batch, like)) for batch in batches]
        # Tiles are padded with repeats, so each token takes the first of its answers.
        asked = np.concatenate([outside[:0], *(batch.queries.ravel() for batch in batches)])
        self.inside, self.answer_at = (_index(each, like) for each in np.unique(asked, return_index=True))

    def __call__(
        self, kernel: Kernel, q: Tensor, k: Tensor, v: Tensor, contrast: Contrast | None = None, start: int = 0
    ) -> Tensor:
        """The video's queries begin at `start`. Those of guide and reference frames around them are not steered."""
        video = slice(start, start + self.video_tokens)
        if contrast or not len(self.outside) or len(self.outside_keys.index) < _MANY_KEYS:
            # Every query gets the outside answer, because inside the boxes that is contrast's b.
            out = self.outside_keys.attend(kernel, q, k, v)
        else:
            out, asked = q.new_empty(q.shape), _take(q[:, video], self.outside)
            _put(out[:, video], self.outside, self.outside_keys.attend(kernel, asked, k, v))
        if self.calls:
            routed = self._inside(kernel, q[:, video], k, v)
            if contrast:
                routed = contrast(routed, _take(out[:, video], self.inside))
            _put(out[:, video], self.inside, routed)
        for around in (slice(video.start), slice(video.stop, None)):
            if out[:, around].numel():
                out[:, around] = self.prompt_keys.attend(kernel, q[:, around], k, v)
        return out

    def _inside(self, kernel: Kernel, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        answers = [keys.attend(kernel, _take(q, queries), k, v) for queries, keys in self.calls]
        return _take(torch.cat(answers, dim=1) if len(answers) > 1 else answers[0], self.answer_at)


def _repeated_group(
    attended: np.ndarray, queries: np.ndarray, counts: np.ndarray, scale: np.ndarray | None = None
) -> Group:
    keys = np.repeat(np.arange(len(counts)), counts * attended)
    return Group(queries, keys, None if scale is None else scale[keys])


def _folded_group(
    attended: np.ndarray, queries: np.ndarray, counts: np.ndarray, scale: np.ndarray | None = None
) -> Group:
    """Weightless repeats fill the last block of keys, so that groups of about one length share a call."""
    counts = counts * attended
    distinct = np.flatnonzero(counts)
    weights = np.pad(counts[distinct], (0, -len(distinct) % _KEY_BLOCK)) / 16  # 1 to 512 lie mid-range in fp16
    keys = np.resize(distinct, len(weights))
    return Group(queries, keys, weights if scale is None else weights * scale[keys], weights)


def _index(positions: np.ndarray, like: Tensor) -> Tensor:
    return torch.from_numpy(positions.ravel()).to(like.device)


def _take(tokens: Tensor, index: Tensor) -> Tensor:
    return tokens.index_select(1, index)


def _put(tokens: Tensor, index: Tensor, rows: Tensor) -> None:
    """A scatter works out an address for each element, so it moves rows faster as 8-byte words."""
    tokens.view(torch.int64)[:, index] = rows.view(torch.int64)
