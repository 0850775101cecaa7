"""Sorts video tokens into groups by the subjects over them, and packs the groups into few kernel calls.

A call a group would leave a GPU waiting on launches as soon as a scene has many objects.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from torch import Tensor


@dataclass(frozen=True)
class Group:
    """Positions of video tokens and of the text tokens that they attend to. A batch of tiles has a row a tile."""

    queries: np.ndarray
    keys: np.ndarray
    value_scale: np.ndarray | None  # one a key
    weights: np.ndarray | None = None  # one a key, where keys are folded


def merge_twins(cells: np.ndarray, subjects: Sequence[str]) -> dict[str, np.ndarray]:
    """[N, ...] bool -> each distinct subject's cells. Objects with one label share their words, so also a group."""
    merged: dict[str, np.ndarray] = {}
    for name, own in zip(subjects, cells, strict=True):
        merged[name] = merged[name] | own if name in merged else own
    return merged


def key_counts(context: Tensor, first: int = 0) -> np.ndarray:
    """[B, L, D] -> [L]. Where the text ends in equal tokens, from `first` on, one counts for all and the rest for 0."""
    differs = (context != context[:, -1:]).any(2).any(0).cpu().numpy()
    start = max(first, np.flatnonzero(differs).max(initial=-1) + 1)
    counts = (np.arange(len(differs)) < start).astype(np.int64)
    counts[start : start + 1] = len(differs) - start
    return counts


def query_groups(covers: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """[N, S] bool -> for each distinct set of subjects over a token: that set, [N] bool, and its tokens."""
    covered = np.flatnonzero(covers.any(0))
    bits = np.ascontiguousarray(np.packbits(covers[:, covered], axis=0).T)
    _, group_of, sizes = np.unique(bits.view(f"V{bits.shape[1]}")[:, 0], return_inverse=True, return_counts=True)
    by_group = covered[np.argsort(group_of, kind="stable")]
    for end, size in zip(np.cumsum(sizes), sizes, strict=True):
        yield covers[:, by_group[end - 1]], by_group[end - size : end]


def tile(groups: Sequence[Group], most_keys: int) -> Iterator[Group]:
    """Cuts groups that have equally many keys into tiles of one size, padded with repeats, and stacks those."""
    for key_count, same in groupby(sorted(groups, key=lambda group: len(group.keys)), lambda group: len(group.keys)):
        alike = list(same)
        sizes = np.array([len(group.queries) for group in alike])
        # A tile costs its queries, padding included, and its own copy of the keys.
        size = min(np.unique(sizes), key=lambda size: np.ceil(sizes / size).sum() * (size + key_count))
        tiles = [
            (np.resize(group.queries[at : at + size], size), group)
            for group in alike
            for at in range(0, len(group.queries), size)
        ]
        step = max(1, most_keys // key_count)
        for batch in (tiles[at : at + step] for at in range(0, len(tiles), step)):
            yield Group(
                np.stack([queries for queries, _ in batch]),
                np.stack([group.keys for _, group in batch]),
                _stacked([group.value_scale for _, group in batch]),
                _stacked([group.weights for _, group in batch]),
            )


def _stacked(factors: Sequence[np.ndarray | None]) -> np.ndarray | None:
    given = [row for row in factors if row is not None]
    return np.stack(given) if given else None
