"""A detector's boxes or a segmenter's masks, as a scene's objects."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..scene import Scene
from .linking import link_frames
from .lists import read_row
from .overlap import area, shared_area
from .records import Record, is_series
from .tracks import Layout, Track, UnreadableError, build_scene, in_pixels, naming

_SOURCE = "detections"
_SPECK = 0.02  # a blob with less than this share of the largest one's area is noise
_SHORTEST_CLIP = 5  # masks


def scene_from_detections(detections: Any, size: tuple[int, int] | None) -> Scene:
    """From core BOUNDING_BOX (a box, a list, or a list for each frame) or MASK ([N, H, W] or [H, W]).

    `size` is the picture's width and height.
    """
    with naming(_SOURCE):
        layout = _read_masks(detections, size) if hasattr(detections, "shape") else _read_boxes(detections)
        if not layout.tracks:
            raise UnreadableError("is empty: nothing was found. Lower the detector's threshold, or paint the mask.")
        if in_pixels(layout.tracks) and not (layout.canvas or size):
            raise UnreadableError(
                "holds boxes in pixels, which do not say the size of their picture. Wire that picture to image."
            )
        return build_scene(replace(layout, tracks=_send_surroundings_back(layout.tracks)), size, _SOURCE)


def _read_boxes(boxes: Any) -> Layout:
    frames = boxes if is_series(boxes) and all(map(is_series, boxes)) else [boxes]
    rows = [[record for record in read_row(frame) if record and has_area(record)] for frame in frames]
    return Layout(link_frames(dict(enumerate(rows))))


def has_area(record: Record) -> bool:
    """Detectors clip boxes to the picture, which can leave nothing."""
    x0, y0, x1, y1 = record.box
    if x1 < x0 or y1 < y0:
        raise UnreadableError(f"has the inverted box {list(record.box)}. Have its node write x0, y0, x1, y1.")
    return record.is_point or (x0 < x1 and y0 < y1)


def _read_masks(masks: Any, size: tuple[int, int] | None) -> Layout:
    """A mask is taken to cover the whole picture, at any resolution."""
    if len(masks.shape) not in (2, 3):
        raise UnreadableError(f"has the shape {list(masks.shape)}. Wire a MASK, [masks, height, width], or boxes.")
    height, width = masks.shape[-2:]
    stack = masks if len(masks.shape) == 3 else [masks]
    blobs = [find_blobs(mask) / [width, height, width, height] for mask in stack]
    outlines = np.array([[*boxes[:, :2].min(axis=0), *boxes[:, 2:].max(axis=0)] for boxes in blobs if len(boxes)])
    frames = blobs if len(blobs) == 1 or _is_clip(outlines) else [outlines]
    rows = [[Record(tuple(box), scored=True) for box in boxes.tolist()] for boxes in frames]
    return Layout(link_frames(dict(enumerate(rows))), size or (width, height))


def find_blobs(mask: Any) -> np.ndarray:
    """[H, W] -> [N, 4] pixel boxes, left to right."""
    from scipy import ndimage  # slow to import

    inside = (mask.float().cpu().numpy() if hasattr(mask, "cpu") else mask) > 0.5
    rows, columns = np.flatnonzero(inside.any(axis=1)), np.flatnonzero(inside.any(axis=0))
    if not len(rows):
        return np.zeros((0, 4))
    window = inside[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    numbers, count = ndimage.label(window, structure=np.ones((3, 3)))
    origin = np.tile([columns[0], rows[0]], 2)
    if count == 1:
        return origin + np.array([[0, 0, *window.shape[::-1]]])
    areas, places = np.bincount(numbers[window])[1:], ndimage.find_objects(numbers)
    kept = (places[index] for index in np.flatnonzero(areas >= _SPECK * areas.max()))
    return origin + np.array(sorted((x.start, y.start, x.stop, y.stop) for y, x in kept))


def _is_clip(outlines: np.ndarray) -> bool:
    """A video tracker's masks are frames, not objects: each covers much the same place as the one before."""
    if len(outlines) < _SHORTEST_CLIP:
        return False
    before, after = outlines[:-1], outlines[1:]
    return bool(np.median(shared_area(before, after) / np.maximum(area(before), area(after))) > 0.6)


def _send_surroundings_back(tracks: Sequence[Track]) -> list[Track]:
    """Detectors list by confidence, which could put a table in front of the cup on it."""
    boxes = np.array([track.boxes[np.isfinite(track.boxes[:, 0])][0] for track in tracks])
    areas = area(boxes)
    surrounds = (shared_area(boxes[:, None], boxes) > 0.9 * areas) & (areas[:, None] > areas)
    return [replace(track, depth=depth) for track, depth in zip(tracks, surrounds.sum(axis=1).tolist(), strict=True)]
