"""Few keys from a box in every frame."""

import numpy as np

_ROUNDING = 1e-7
# Splitting at the worst sample finds corners, but peels a shaky track one sample at a time. After this many rounds
# each stretch is halved too, which bounds the work at K log K.
_PATIENCE = 12


def thin(times: np.ndarray, boxes: np.ndarray, tolerance: np.ndarray) -> np.ndarray:
    """The indices to keep, so that straight moves between them miss no box edge by more than its tolerance.

    Douglas-Peucker, measured at equal times so that pauses and changes of speed survive. times [K], boxes [K, 4],
    tolerance [4].
    """
    allowed = tolerance + _ROUNDING
    if (np.abs(boxes - boxes[0]) <= allowed).all():
        return np.array([0])
    kept, samples, rounds = np.array([0, len(times) - 1]), np.arange(len(times)), 0
    while True:
        line = np.stack([np.interp(times, times[kept], edge[kept]) for edge in boxes.T])
        miss = (np.abs(line - boxes.T) / allowed[:, None]).max(axis=0)
        worst = np.maximum.reduceat(miss, kept[:-1])
        failing = worst > 1
        if not failing.any():
            return kept
        stretch = np.append(np.repeat(np.arange(len(worst)), np.diff(kept)), len(worst) - 1)
        splits = np.maximum.reduceat(np.where(miss == worst[stretch], samples, 0), kept[:-1])[failing]
        rounds += 1
        middles = ((kept[:-1] + kept[1:]) // 2)[failing & (rounds > _PATIENCE)]
        kept = np.unique(np.concatenate([kept, splits, middles]))
