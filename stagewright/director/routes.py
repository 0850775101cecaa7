"""From an object's named places or waypoints to its keys."""

from collections.abc import Iterable

import numpy as np

from ..scene import Key
from .plan import GRID, PLACES, Travel

MARGIN = 0.02  # between a box at a named place and the frame's edge


def reach(half: np.ndarray) -> np.ndarray:
    """How far from the middle the centre of a box with these half sides may go."""
    return np.maximum(0.5 - half - MARGIN, 0)


def route(travel: Travel, half: np.ndarray, lanes: np.ndarray, spread: float = 0) -> np.ndarray:
    """[C, K, 2] centres, for each of [C, 2] lanes: the column and row, -1..1, to use where a place names none.

    `spread` is how far the lanes pull even the named columns and rows, so that a group does not stand on one spot.
    """
    if travel.waypoints:
        return (
            np.array([(point.x, point.y) for point in travel.waypoints]) / GRID + lanes[:, None] * reach(half) * spread
        )
    cells = np.array([PLACES[place] for place in travel.path] or [(None, None)], dtype=float)
    spots = np.where(np.isnan(cells), lanes[:, None], cells * (1 - spread) + lanes[:, None] * spread)
    return 0.5 + np.where(np.abs(cells) == 2, np.sign(cells) * (0.5 + half), spots * reach(half))


def onward(box: np.ndarray, travel: Travel) -> np.ndarray:
    """[K, 4] boxes that start at this one and keep to its column or row where a place names none."""
    if not travel.path and not travel.waypoints:
        return box[None]
    centre, half = (box[:2] + box[2:]) / 2, (box[2:] - box[:2]) / 2
    centres = route(travel, half, np.zeros((1, 2)))[0]
    if not travel.waypoints:
        for index, place in enumerate(travel.path):
            centre = centres[index] = np.where([cell is None for cell in PLACES[place]], centre, centres[index])
    return np.concatenate([box[None], boxes_around(centres, half)])


def boxes_around(centres: np.ndarray, half: np.ndarray) -> np.ndarray:
    return np.concatenate([centres - half, centres + half], axis=-1)


def keys_at(times: Iterable[float], boxes: np.ndarray) -> tuple[Key, ...]:
    """Keys that a very short period puts at one time become one."""
    timed = {round(t, 6): box for t, box in zip(times, boxes.round(4).tolist(), strict=True)}
    return tuple(Key(t=t, box=box) for t, box in timed.items())
