"""What steering may spoil in a sandbox video. Each measure is a list of verdicts, one for each thing it could judge."""

from collections import Counter

import numpy as np
from scipy import ndimage

from .captions import Cast
from .detector import Score, box_pixels, largest_blobs, paint
from .world import COLOURS, LIGHTEST_GROUND, SPIN

MEASURES = ("stray", "swapped", "boxy", "frozen", "imprint")
_FEWEST_FRAMES = 3  # for any verdict
_POSE_LAG = 4  # frames between the poses that are compared
_FROZEN_BELOW = np.sin(_POSE_LAG * SPIN[0] / 2)  # half of what the slowest wheel's pose changes in that time
_DRAWN_OFFSET = 0.045  # what `_pose` measures on the world's own wheels, before this scales it to 1
# The share of its bounding box that a shape fills. The world's triangles, circles and squares fill 0.56, 0.79 and 1,
# and the unsteered model's 0.53, 0.73 and 0.91. These limits part both sets.
_ROUND_ABOVE, _SQUARE_ABOVE = 0.65, 0.84
_IMPRINT_ABOVE = 0.035  # half of the mottle's contrast


def damage(video: np.ndarray, cast: Cast, targets: np.ndarray, score: Score) -> dict[str, list[bool]]:
    """`video` [F, H, W, 3] in world pixels; `targets` [N, F, 4] in shares of the frame."""
    painted = paint(video)
    white = ((video.min(-1) - LIGHTEST_GROUND) / (1 - LIGHTEST_GROUND)).clip(0, 1)
    verdicts: dict[str, list[bool]] = {name: [] for name in MEASURES}
    verdicts["stray"].append(_has_strays(painted, cast))
    verdicts["imprint"].append(_ground_change(video, (painted >= 0) | (white > 0), targets) > _IMPRINT_ABOVE)
    for (colour, shape), found, boxes in zip(cast, score.found, score.boxes, strict=True):
        own = painted == list(COLOURS).index(colour)
        views = _clear_views(found, boxes, (painted >= 0) & ~own)
        if len(views) < _FEWEST_FRAMES:
            continue
        drawn = _shape([own[view] for view in views.values()], [white[view] for view in views.values()])
        if others := {other for _, other in cast} - {shape}:
            verdicts["swapped"].append(drawn in others)
        if shape != "square":
            verdicts["boxy"].append(drawn == "square")
        poses = {frame: _pose(white[view]) for frame, view in views.items()}
        changes = [abs(poses[frame + _POSE_LAG] - pose) for frame, pose in poses.items() if frame + _POSE_LAG in poses]
        if shape == "wheel" and len(changes) >= _FEWEST_FRAMES:
            verdicts["frozen"].append(bool(np.mean(changes) < _FROZEN_BELOW))
    return verdicts


def _has_strays(painted: np.ndarray, cast: Cast) -> bool:
    """More blobs of some colour than the cast has: a doubled object, or one that nobody asked for."""
    wanted = Counter(list(COLOURS).index(colour) for colour, _ in cast)

    def too_many(frame: np.ndarray) -> bool:
        colours = np.unique(frame[frame >= 0])
        return any(len(largest_blobs(frame == colour, wanted[colour] + 1)) > wanted[colour] for colour in colours)

    return sum(map(too_many, painted)) >= _FEWEST_FRAMES


def _clear_views(found: np.ndarray, boxes: np.ndarray, others: np.ndarray) -> dict[int, tuple[int, slice, slice]]:
    """By frame, where an object is seen whole: it touches neither the frame's edge nor another colour."""
    views = {}
    for frame in np.flatnonzero(found).tolist():
        x0, y0, x1, y1 = boxes[frame]
        inside = x0 > 0 and y0 > 0 and y1 < others.shape[1] and x1 < others.shape[2]
        if inside and others[frame, y0 - 1 : y1 + 1, x0 - 1 : x1 + 1].sum() <= 2:
            views[frame] = frame, slice(y0, y1), slice(x0, x1)
    return views


def _shape(coloured: list[np.ndarray], whites: list[np.ndarray]) -> str:
    if np.median([white.mean() for white in whites]) > 0.05:
        return "wheel"
    fill = np.median([mask.mean() for mask in coloured])
    return "square" if fill > _SQUARE_ABOVE else "circle" if fill > _ROUND_ABOVE else "triangle"


def _pose(white: np.ndarray) -> complex:
    """Which way the white in a box lies from its centre. About 1 in size on a wheel, and 0 if the white is smeared."""
    place = np.linspace(-1, 1, white.shape[1]) + 1j * np.linspace(-1, 1, white.shape[0])[:, None]
    return complex((white * place).mean() / _DRAWN_OFFSET)


def _ground_change(video: np.ndarray, objects: np.ndarray, targets: np.ndarray) -> float:
    """How far the ground in and next to a box is from the same spot with no box near, as a root mean square."""
    height, width = objects.shape[1:]
    ground = ~ndimage.binary_dilation(objects, np.ones((1, 3, 3)))
    boxed = box_pixels(targets * [width, height, width, height] + [-2, -2, 2, 2], height, width).any(0)
    away = ground & ~boxed
    usual = (video * away[..., None]).sum(0) / away.sum(0).clip(min=1)[..., None]
    judged = ground & boxed & away.any(0)
    return float(np.sqrt(np.square(video - usual)[judged].mean())) if judged.any() else 0.0
