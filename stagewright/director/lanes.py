"""Lanes and timing that keep independent objects apart, wherever the plan leaves a choice."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..scene import Key
from .plan import GRID, PlannedObject
from .routes import MARGIN, boxes_around, keys_at, onward, route

TIMES = np.linspace(0, 1, 13)
_MOST_LANES = 81
# Ways to use the clip for a move, and what each costs beside an overlap.
_TIMINGS = {(0.0, 1.0): 0.0, (0.0, 0.6): 0.05, (0.4, 1.0): 0.05}


@dataclass(frozen=True)
class Options:
    """The C ways to stage one object, each with K keys."""

    times: np.ndarray  # [C, K]
    boxes: np.ndarray  # [C, K, 4]
    tracks: np.ndarray  # [C, T, 4] at TIMES, far away while the object is absent
    costs: np.ndarray  # [C]

    def keys(self, pick: int) -> tuple[Key, ...]:
        return keys_at(self.times[pick], self.boxes[pick])


def all_lanes(half: np.ndarray, home: tuple[float, float], rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """[C, 2] columns and rows, -1..1, fine enough for a box with these half sides, and [C] costs that favour `home`."""
    steps = np.linspace(-1, 1, 2 * min(round(0.4 / half.mean()), 8) + 1)
    lanes = np.array(list(itertools.product(steps, steps)))
    if len(lanes) > _MOST_LANES:  # only in a crowd, where trying them all would take many seconds
        lanes = rng.choice(lanes, _MOST_LANES, replace=False)
    return lanes, np.square(lanes - home) @ (0.01, 0.03) + 0.02 * rng.random(len(lanes))


def options(item: PlannedObject, half: np.ndarray, lanes: np.ndarray, costs: np.ndarray, retime: bool) -> Options:
    """`retime` allows a plain move to take only the early or the late part of the clip."""
    if item.box:
        boxes, costs = onward(np.array([value for _, value in item.box]) / GRID, item)[None], np.zeros(1)
    else:
        cheapest = costs.argsort()
        boxes = boxes_around(route(item, half, lanes[cheapest], spread=0.4 * (item.count > 1)), half)
        boxes, first = np.unique(boxes, axis=0, return_index=True)
        costs = costs[cheapest][first]
    pace = np.linspace(0, 1, boxes.shape[1])
    period = item.moving.span() or item.visible.span()
    timings = _TIMINGS if retime and len(pace) == 2 and not period else {period or (0.0, 1.0): 0.0}
    times = np.array([start * (len(pace) > 1) + (end - start) * pace for start, end in timings])
    weights = np.array([[np.interp(TIMES, row, unit) for unit in np.eye(len(pace))] for row in times])  # [W, K, T]
    first_seen, last_seen = item.visible.span() or (0, 1)
    away = 100.0 * ((first_seen > TIMES) | (last_seen < TIMES))
    tracks = np.einsum("wkt,ckb->wctb", weights, boxes) + away[:, None]
    return Options(
        times.repeat(len(boxes), axis=0),
        np.tile(boxes, (len(times), 1, 1)),
        tracks.reshape(-1, len(TIMES), 4),
        np.add.outer(list(timings.values()), costs).ravel(),
    )


def overlap(tracks: np.ndarray, others: np.ndarray) -> np.ndarray:
    """[C, T, 4] and [N, T, 4] -> [C]: how many times over the others cover each track. A near miss counts a little."""
    mine, theirs = np.moveaxis(tracks, 2, 0)[:, :, None], np.moveaxis(others, 2, 0)[:, None]
    width, height = (np.minimum(mine[2:], theirs[2:]) - np.maximum(mine[:2], theirs[:2]) + MARGIN).clip(min=0)
    return (width * height).sum(axis=(1, 2)) / np.prod(tracks[0, 0, 2:] - tracks[0, 0, :2])


def keep_apart(ways: Sequence[Options], fixed: np.ndarray, rng: np.random.Generator) -> list[int]:
    """Each object in turn takes its cheapest option given the others'. Small casts try again from other starts."""
    best, lowest = [], math.inf
    for _ in range(max(1, 48 // len(ways))):
        picks = [int(rng.integers(len(way.costs))) for way in ways]
        placed = np.array([*(way.tracks[pick] for way, pick in zip(ways, picks, strict=True)), *fixed])
        for _ in range(2):
            total = 0.0
            for index, way in enumerate(ways):
                costs = way.costs + overlap(way.tracks, np.delete(placed, index, axis=0))
                picks[index] = int(costs.argmin())
                placed[index] = way.tracks[picks[index]]
                total += costs[picks[index]]
        if total < lowest:
            best, lowest = picks, total
    return best
