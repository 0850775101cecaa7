"""Boxes between an object's keys."""

from collections.abc import Callable, Sequence

import numpy as np

from .document import Ease, Key

EASES: dict[Ease, Callable[[np.ndarray], np.ndarray]] = {
    "linear": lambda u: u,
    "in": lambda u: u * u,
    "out": lambda u: u * (2 - u),
    "in_out": lambda u: u * u * (3 - 2 * u),
    "hold": lambda u: np.floor(u + 1e-9),
}


def interpolate(keys: Sequence[Key], times: np.ndarray) -> np.ndarray:
    """[F] times -> [F, 4] boxes. The first and last keys hold before and after them."""
    boxes = np.array([key.box for key in keys])
    position = np.interp(times, [key.t for key in keys], np.arange(len(keys)))
    before = position.astype(int)
    after = np.minimum(before + 1, len(keys) - 1)
    share = position - before
    eases = np.array([key.ease for key in keys])[before]
    for name in {key.ease for key in keys}:
        share = np.where(eases == name, EASES[name](share), share)
    return boxes[before] + (boxes[after] - boxes[before]) * share[:, None]
