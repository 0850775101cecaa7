"""Picks the stretch of a video in which most happens, and tells a moving camera from moving things."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from ..graphvid.records import ClipFormat
from .footage import UnusableVideo, steady_frames

LEAST_SHARE = 0.75  # of a clip's frames. The last frame is repeated for the rest.
_TILE, _TILES = 8, 144  # pixels a side, and about how many make the small picture in which flow is measured
_TEXTURE = 2e-4  # a tile with a weaker corner than this cannot be followed
_LEAST_SPREAD = 0.85  # of the columns. If fewer can be followed, it is the objects that are, against a plain wall.
_CUT = 18.0  # grey levels that flow does not explain


class _Change(NamedTuple):
    """From one frame to the next. Distances are shares of the frame's longer side."""

    motion: float
    camera: float
    cut: bool


@dataclass(frozen=True)
class Window:
    frames: np.ndarray  # [F, height, width, 3] bytes
    start: float  # seconds
    aspect: float  # of the video before it was cropped
    padded: int


def best_window(path: Path, size: ClipFormat, camera_limit: float, starts: Sequence[bool] | None = None) -> Window:
    """`starts` says on which frames it may begin, if not on any. One pass, holding two clips at most."""
    frames: deque[np.ndarray] = deque(maxlen=size.frames)
    changes: deque[_Change] = deque(maxlen=size.frames - 1)
    best: tuple[tuple[bool, bool, float], float, int, list[np.ndarray]] | None = None
    earlier, aspect = None, 1.0

    def consider(first: int) -> None:
        nonlocal best
        motion, camera, cuts = np.mean(changes, axis=0)
        merit = (not cuts, camera * size.fps <= camera_limit, motion)
        if best is None or merit > best[0]:
            best = merit, camera * size.fps, first, list(frames)

    for number, (frame, aspect) in enumerate(steady_frames(path, size)):  # noqa: B007
        small, first = _small(frame), number + 1 - size.frames
        if starts is not None and first >= len(starts):
            break
        if earlier is not None:
            changes.append(_change(earlier, small))
        frames.append(frame)
        earlier = small
        if first >= 0 and (starts is None or starts[first]):
            consider(first)
    if len(frames) < LEAST_SHARE * size.frames:
        raise UnusableVideo(f"it is {len(frames)} frames long at {size.fps:g} fps, and a clip has {size.frames}")
    if len(frames) < size.frames:
        consider(0)
    assert best is not None, "`starts` allows the first frame"
    (uncut, steady, _), camera, first, kept = best
    if not uncut:
        raise UnusableVideo(f"it has no {size.frames} frames without a cut")
    if not steady:
        raise UnusableVideo(f"the camera moves {camera:.3f} of the frame a second, and the limit is {camera_limit:g}")
    padded = size.frames - len(kept)
    return Window(np.stack(kept + kept[-1:] * padded), first / size.fps, aspect, padded)


def _small(frame: np.ndarray) -> np.ndarray:
    aspect = frame.shape[1] / frame.shape[0]
    sides = [_TILE * max(round(math.sqrt(_TILES * shape)), 2) for shape in (aspect, 1 / aspect)]
    return cv2.resize(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY), sides, interpolation=cv2.INTER_AREA)


def _change(earlier: np.ndarray, later: np.ndarray) -> _Change:
    """The camera's speed is that of the slowest quarter of the picture: a pan or a zoom moves all of it."""
    height, width = earlier.shape
    flow = cv2.calcOpticalFlowFarneback(earlier, later, np.zeros((height, width, 2), "f"), 0.5, 3, 9, 3, 5, 1.1, 0)
    speed = np.linalg.norm(flow, axis=2) / max(height, width)

    def tiles(values: np.ndarray) -> np.ndarray:
        return values.reshape(-1, _TILE, width // _TILE, _TILE).swapaxes(1, 2).reshape(-1, _TILE * _TILE)

    corners = tiles(cv2.cornerMinEigenVal(earlier, 3))
    textured = corners.max(1) > _TEXTURE
    at_corners = np.take_along_axis(tiles(speed), corners.argmax(1)[:, None], 1)[textured]
    spread = textured.reshape(-1, width // _TILE).any(0).mean()
    camera = np.quantile(at_corners, 0.25) if spread >= _LEAST_SPREAD else 0.0
    places = (np.indices((height, width))[::-1].transpose(1, 2, 0) + flow).astype("f")
    followed = cv2.remap(later, places[..., 0], places[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return _Change(float(speed.mean()), float(camera), bool(cv2.absdiff(earlier, followed).mean() > _CUT))
