"""A detector's boxes or a segmenter's masks, as a scene's objects."""

from typing import Any

import numpy as np

from ..scene import Scene
from .linking import link_frames
from .lists import read_row
from .records import Record, is_series
from .tracks import Layout, UnreadableError, build_scene, check_count, in_pixels, naming

_SOURCE = "detections"
_SPECK = 0.02  # a blob with less than this share of the largest one's area is noise


def scene_from_detections(detections: Any, size: tuple[int, int] | None) -> Scene:
    """From core BOUNDING_BOX (a box, a list, or a list for each frame) or MASK ([N, H, W] or [H, W]).

    `size` is the picture's width and height. Where nothing was detected, the scene has no objects.
    """
    with naming(_SOURCE):
        layout = _read_masks(detections, size) if hasattr(detections, "shape") else _read_boxes(detections)
        if in_pixels(layout.tracks) and not (layout.canvas or size):
            raise UnreadableError(
                "holds boxes in pixels, which do not say how large their picture is. Wire that picture to image."
            )
        return build_scene(layout, size, _SOURCE)


def _read_boxes(boxes: Any) -> Layout:
    frames = boxes if is_series(boxes) and all(map(is_series, boxes)) else [boxes]
    rows = [[record for record in read_row(frame) if record and _has_area(record)] for frame in frames]
    return Layout(link_frames(dict(enumerate(rows))))


def _has_area(record: Record) -> bool:
    """Detectors clip boxes to the picture, which can leave nothing."""
    x0, y0, x1, y1 = record.box
    if record.bare and (x1 < x0 or y1 < y0):
        raise UnreadableError(f"has the inverted box {list(record.box)}. Have its node write x0, y0, x1, y1.")
    return record.is_point or (x0 < x1 and y0 < y1)


def _read_masks(masks: Any, size: tuple[int, int] | None) -> Layout:
    """A mask is taken to cover the whole picture, at any resolution."""
    if len(masks.shape) not in (2, 3):
        raise UnreadableError(f"has the shape {list(masks.shape)}. Wire a MASK, [masks, height, width], or boxes.")
    height, width = masks.shape[-2:]
    masks = masks[None] if len(masks.shape) == 2 else masks
    check_count(len(masks))
    boxes = []
    for mask in masks:
        inside = mask > 0.5
        blobs = _blobs(inside.cpu().numpy() if hasattr(inside, "cpu") else inside)
        if len(masks) > 1 and len(blobs):
            blobs = np.hstack([blobs[:, :2].min(axis=0), blobs[:, 2:].max(axis=0)])[None]
        boxes += (blobs / [width, height, width, height]).tolist()
    return Layout(link_frames({0: [Record(tuple(box)) for box in boxes]}), size or (width, height))


def _blobs(inside: np.ndarray) -> np.ndarray:
    """[H, W] bool -> [N, 4] pixel boxes, left to right."""
    from scipy import ndimage  # slow to import

    rows, columns = np.flatnonzero(inside.any(axis=1)), np.flatnonzero(inside.any(axis=0))
    if not len(rows):
        return np.zeros((0, 4))
    window = inside[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    numbers, _ = ndimage.label(window, structure=np.ones((3, 3)))
    areas = np.bincount(numbers[window])[1:]
    places = ndimage.find_objects(numbers)
    kept = (places[index] for index in np.flatnonzero(areas >= _SPECK * areas.max()))
    return np.array(sorted((x.start, y.start, x.stop, y.stop) for y, x in kept)) + [columns[0], rows[0]] * 2
