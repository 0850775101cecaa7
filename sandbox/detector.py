"""Finds the world's objects in a video by colour, and scores them against their target boxes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.optimize import linear_sum_assignment

from .world import COLOURS

_PALETTE = np.array(list(COLOURS.values()), np.float32)
_CHROMA = _PALETTE - _PALETTE.mean(1, keepdims=True)
MIN_AREA = 16  # pixels; the world's smallest triangle has 18, and its usual one 55
_CLEAR_SHARE = 2 / 3  # of its box, on screen and behind nothing, from which an object has to show


@dataclass(frozen=True)
class Score:
    iou: np.ndarray  # [N] mean over the frames in which the object should show, 0 for a miss
    present: np.ndarray  # [N] bool: found in all of those frames
    found: np.ndarray  # [N, F] bool
    boxes: np.ndarray  # [N, F, 4] in whole pixels, where found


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


def box_pixels(boxes: np.ndarray, height: int, width: int) -> np.ndarray:
    """[..., 4] in pixels -> [..., H, W] bool."""
    x0, y0, x1, y1 = np.moveaxis(boxes, -1, 0)[..., None, None]
    x, y = np.arange(width) + 0.5, np.arange(height)[:, None] + 0.5
    return (x0 <= x) & (x < x1) & (y0 <= y) & (y < y1)


def _should_show(targets: np.ndarray, visible: np.ndarray, height: int, width: int) -> np.ndarray:
    """[N, F] bool. A later object is in front of an earlier one."""
    inside = box_pixels(targets, height, width) & visible[..., None, None]
    in_front = np.cumsum(inside[::-1], axis=0)[::-1] - inside
    clear = (inside & (in_front == 0)).sum((2, 3))
    return clear >= np.maximum(_CLEAR_SHARE * (targets[..., 2:] - targets[..., :2]).prod(-1), 3 * MIN_AREA)


def score(video: np.ndarray, colours: Sequence[str], targets: np.ndarray, visible: np.ndarray) -> Score:
    """`video` [F, H, W, 3] in world pixels; `targets` [N, F, 4] in shares of the frame; `visible` [N, F] bool."""
    size = np.tile(video.shape[2:0:-1], 2)
    should_show = _should_show(targets * size, visible, *video.shape[1:3])
    targets = targets.clip(0, 1) * size
    ious, found, boxes = np.zeros(visible.shape), np.zeros(visible.shape, bool), np.zeros(targets.shape, int)
    for frame, painted in enumerate(paint(video)):
        for colour in set(colours):
            alike = np.array(colours) == colour
            objects = np.flatnonzero(alike & should_show[:, frame])
            blobs = largest_blobs(painted == list(COLOURS).index(colour), alike.sum())
            overlaps = iou(targets[objects, frame, None], blobs)
            for row, blob in zip(*linear_sum_assignment(overlaps, maximize=True), strict=True):
                place = objects[row], frame
                ious[place], found[place], boxes[place] = overlaps[row, blob], True, blobs[blob]
    return Score(ious.sum(1) / should_show.sum(1).clip(min=1), (found == should_show).all(1), found, boxes)
