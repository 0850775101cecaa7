"""Finds the world's objects in a video by colour, and scores them against their target boxes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.optimize import linear_sum_assignment

from .world import COLOURS, SPIN

_PALETTE = np.array(list(COLOURS.values()))
_CHROMA = _PALETTE - _PALETTE.mean(1, keepdims=True)
MIN_AREA = 16  # pixels; the world's smallest triangle has 36
_POSE_LAG = 4  # frames between the poses that are compared
_FROZEN_BELOW = np.sin(_POSE_LAG * SPIN[0] / 2)  # half of what the slowest wheel's pose changes in that time
_DRAWN_OFFSET = 0.045  # what `_pose` measures on the world's own wheels, before this scales it to 1


@dataclass(frozen=True)
class Score:
    iou: np.ndarray  # [N] mean over the frames in which the object should show, 0 for a miss
    present: np.ndarray  # [N] bool: found in all of those frames
    frozen: np.ndarray  # [N] bool: its pose hardly changes, or is smeared away. Only a wheel has one.


def paint(video: np.ndarray) -> np.ndarray:
    """[F, H, W, 3] -> [F, H, W] index into COLOURS, or -1 where a pixel is less than 40% coloured."""
    chroma = video - video.mean(-1, keepdims=True)
    along = chroma @ _CHROMA.T / np.linalg.norm(_CHROMA, axis=1)
    colour = along.argmax(-1)
    return np.where(along.max(-1) > 0.4 * np.linalg.norm(_CHROMA, axis=1)[colour], colour, -1)


def largest_blobs(mask: np.ndarray, count: int) -> np.ndarray:
    """[H, W] bool -> [at most count, 4] pixel boxes. Size alone picks them, so the target cannot help."""
    labels, _ = ndimage.label(mask, np.ones((3, 3)))
    areas, extents = np.bincount(labels.ravel())[1:], ndimage.find_objects(labels)
    chosen = [extents[index] for index in np.argsort(-areas)[:count] if areas[index] >= MIN_AREA]
    return np.array([(x.start, y.start, x.stop, y.stop) for y, x in chosen]).reshape(-1, 4)


def iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    def area(low: np.ndarray, high: np.ndarray) -> np.ndarray:
        return (high - low).clip(min=0).prod(-1)

    shared = area(np.maximum(first[..., :2], second[..., :2]), np.minimum(first[..., 2:], second[..., 2:]))
    return shared / (area(first[..., :2], first[..., 2:]) + area(second[..., :2], second[..., 2:]) - shared)


def _pose(frame: np.ndarray, box: np.ndarray) -> complex:
    """Which way the white in a box lies from its centre. About 1 in size on a wheel, and 0 if the white is smeared."""
    x0, y0, x1, y1 = box
    white = ((frame[y0:y1, x0:x1].min(-1) - 0.6) / 0.4).clip(0, 1)  # no ground is lighter than 0.6
    place = np.linspace(-1, 1, x1 - x0) + 1j * np.linspace(-1, 1, y1 - y0)[:, None]
    return complex((white * place).mean() / _DRAWN_OFFSET)


def score(video: np.ndarray, colours: Sequence[str], targets: np.ndarray, visible: np.ndarray) -> Score:
    """`video` [F, H, W, 3] in world pixels; `targets` [N, F, 4] in shares of the frame; `visible` [N, F] bool."""
    targets = targets.clip(0, 1) * np.tile(video.shape[2:0:-1], 2)
    sides = targets[..., 2:] - targets[..., :2]
    should_show = visible & (sides.prod(-1) >= 2 * MIN_AREA)
    ious, found, poses = np.zeros(visible.shape), np.zeros(visible.shape, bool), np.zeros(visible.shape, complex)
    for frame, painted in enumerate(paint(video)):
        for colour in set(colours):
            objects = np.flatnonzero((np.array(colours) == colour) & should_show[:, frame])
            blobs = largest_blobs(painted == list(COLOURS).index(colour), len(objects))
            overlaps = iou(targets[objects, frame, None], blobs)
            for row, blob in zip(*linear_sum_assignment(overlaps, maximize=True), strict=True):
                place = objects[row], frame
                ious[place], found[place], poses[place] = overlaps[row, blob], True, _pose(video[frame], blobs[blob])
    change = abs(poses[:, _POSE_LAG:] - poses[:, :-_POSE_LAG])
    compared = found[:, _POSE_LAG:] & found[:, :-_POSE_LAG]
    frozen = (change * compared).sum(1) / compared.sum(1).clip(min=1) < _FROZEN_BELOW
    return Score(ious.sum(1) / should_show.sum(1).clip(min=1), (found == should_show).all(1), frozen)
