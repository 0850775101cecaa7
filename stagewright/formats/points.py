"""Objects as moving points, for Wan-Move, ATI, LTX's motion tracks and KJNodes. docs/export.md has the formats."""

import json
from dataclasses import dataclass

import numpy as np

from ..errors import StagewrightError
from .framing import Framed

ATI_SAMPLES = 121  # whatever the clip's length
DEFAULT_POINTS, MAX_POINTS = 5, 16  # an object
MAX_SAMPLES = 2**20  # objects x points x frames
# Where a point may sit on its object, as x + iy in half-sizes of the box. A box's rim is mostly background.
_SPOTS = np.concatenate([[0], np.outer([0.6, 0.4, 0.2], np.exp(2j * np.pi * np.arange(16) / 16)).ravel()])
# The JSON formats cannot hide a point, so it waits this many frame sizes away. ATI averages four samples into one, and
# that mean must be off screen too.
_WINGS = -5


@dataclass(frozen=True)
class Points:
    """P points for each chosen object, in the scene's order."""

    framed: Framed
    paths: np.ndarray  # [N, P, F, 2] pixels
    hidden: np.ndarray  # [N, P, F] absent, or behind a nearer object's box

    @property
    def carried(self) -> np.ndarray:
        """[N, P, F]: in view now and in the first frame.

        Wan-Move and ATI copy the picture from where a point starts. For one that starts out of view, they would drag
        a piece of the frame's edge, or of another object, along its path.
        """
        in_view = ~self.hidden & _on_screen(self.framed, self.paths)
        return in_view & in_view[..., :1]

    def warning(self) -> str:
        """Names the objects that Wan-Move and ATI cannot move."""
        objects, moved = self.framed.motion.scene.objects, self.carried.any(axis=(1, 2))
        names = [objects[index].id for index in np.array(self.framed.chosen)[~moved]]
        if not names:
            return ""
        return (
            f"Wan-Move and ATI move only what the first frame shows, and it does not show {', '.join(names[:20])}. "
            "Start each on screen and not behind another object's box, or steer with Attention Reweight Patch."
        )


def place_points(framed: Framed, count: int) -> Points:
    """Points keep their place on the object, so they spread as it grows and circle as it turns."""
    if not 1 <= count <= MAX_POINTS:
        raise StagewrightError(f"points is {count}. Use 1 to {MAX_POINTS}.")
    if len(framed.chosen) * count * framed.length > MAX_SAMPLES:
        raise StagewrightError(
            f"{len(framed.chosen)} objects with {count} points over {framed.length:,} frames are past the limit of "
            f"{MAX_SAMPLES:,} positions. Lower points or the length, or name fewer objects."
        )
    paths, hidden = [], []
    for index in framed.chosen:
        starts = _follow(framed, index, _SPOTS, slice(1))
        in_view = (_on_screen(framed, starts) & ~_hidden(framed, index, starts))[:, 0]
        paths.append(_follow(framed, index, _spread(_SPOTS[in_view] if in_view.any() else _SPOTS, count)))
        hidden.append(_hidden(framed, index, paths[-1]))
    return Points(framed, np.array(paths), np.array(hidden))


def core_tracks(points: Points) -> dict[str, np.ndarray]:
    """ComfyUI's TRACKS: track_path [F, N x P, 2] and track_visibility [F, N x P]."""
    return {
        "track_path": np.concatenate(points.paths).swapaxes(0, 1).astype(np.float32, order="C"),
        "track_visibility": np.concatenate(points.carried).T.copy(),
    }


def ati_json(points: Points) -> str:
    """From a scene framed at ATI_SAMPLES."""
    kept = points.carried[..., 0]
    return _json(points.framed, points.paths[kept], points.hidden[kept])


def ltx_json(points: Points) -> str:
    return _json(points.framed, np.concatenate(points.paths), np.concatenate(points.hidden))


def kjnodes_json(framed: Framed) -> str:
    """Centres, never hidden by another object, because these nodes draw a whole shape on each point.

    One path is written flat, as the Spline Editor writes it: several of KJNodes' readers take nothing else.
    """
    centres = np.concatenate([_follow(framed, index, _SPOTS[:1]) for index in framed.chosen])
    text = _json(framed, centres, ~framed.motion.visible[framed.chosen])
    return text[1:-1] if len(centres) == 1 else text


def _follow(framed: Framed, index: int, spots: np.ndarray, frames: slice = slice(None)) -> np.ndarray:
    """[P] spots -> [P, F, 2]. They turn on the ellipse inside the box, which stays upright."""
    boxes, turned = framed.boxes_px[index, frames], np.outer(spots, np.exp(1j * framed.motion.angle[index, frames]))
    centres, halves = (boxes[:, 2:] + boxes[:, :2]) / 2, (boxes[:, 2:] - boxes[:, :2]) / 2
    return centres + halves * np.stack([turned.real, turned.imag], axis=-1)


def _spread(spots: np.ndarray, count: int) -> np.ndarray:
    """The most central spot, then each time the one least crowded by those taken."""
    taken, crowding = [spots[np.abs(spots).argmin()]], np.zeros(len(spots))
    while len(taken) < count:
        crowding += 1 / (np.abs(spots - taken[-1]) ** 2 + 1e-6)
        taken.append(spots[crowding.round(6).argmin()])  # rounded, so that ties break alike on every machine
    return np.array(taken)


def _on_screen(framed: Framed, paths: np.ndarray) -> np.ndarray:
    x, y = paths[..., 0], paths[..., 1]
    return (x >= 0) & (x < framed.width) & (y >= 0) & (y < framed.height)


def _hidden(framed: Framed, index: int, paths: np.ndarray) -> np.ndarray:
    """One object's [P, K, 2] points in the first K frames -> [P, K]."""
    length = paths.shape[1]
    boxes, nearness = framed.boxes_px[:, :length], framed.nearness[:, :length]
    overlap = (boxes[..., :2] < boxes[index, :, 2:]) & (boxes[..., 2:] > boxes[index, :, :2])
    in_front = (nearness > nearness[index]) & overlap.all(axis=-1)
    hidden = np.tile(nearness[index] < 0, (len(paths), 1))
    for other in np.flatnonzero(in_front.any(axis=1)):
        hidden |= in_front[other] & ((paths >= boxes[other, :, :2]) & (paths < boxes[other, :, 2:])).all(axis=-1)
    return hidden


def _json(framed: Framed, paths: np.ndarray, hidden: np.ndarray) -> str:
    """[P, F, 2] -> a list of paths of {x, y}, in whole pixels as the editors write them."""
    places = np.where(hidden[..., None], [_WINGS * framed.width, _WINGS * framed.height], np.rint(paths).astype(int))
    return json.dumps([[{"x": x, "y": y} for x, y in path] for path in places.tolist()])
