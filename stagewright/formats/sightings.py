"""What a detector saw in each frame of a batch, with no guess at who is who from frame to frame."""

from typing import Any, NamedTuple

import numpy as np

from .detections import find_blobs, has_area
from .lists import read_row
from .records import is_series
from .tracks import Track, UnreadableError, in_pixels, naming


class Sighting(NamedTuple):
    """One frame's detections."""

    boxes: np.ndarray  # [K, 4] shares of the frame
    labels: tuple[str, ...]  # empty where the detector gives none


def read_sightings(detections: Any, frames: int, size: tuple[int, int]) -> list[Sighting]:
    """From core BOUNDING_BOX (a list for each frame) or MASK ([F, H, W]). `size` is the frames' width and height."""
    with naming("detections"):
        if hasattr(detections, "shape"):
            return _read_masks(detections, frames)
        return _read_boxes(detections, frames, size)


def _read_boxes(detections: Any, frames: int, size: tuple[int, int]) -> list[Sighting]:
    rows = detections if is_series(detections) and detections and all(map(is_series, detections)) else [detections]
    if len(rows) != frames:
        raise UnreadableError(
            f"has boxes for {len(rows)} of {frames} frames. Give the detector the frames that are being judged, "
            "all of them, and use one that lists its boxes frame by frame."
        )
    records = [[record for record in read_row(row) if record and has_area(record)] for row in rows]
    if any(record.is_point for row in records for record in row):
        raise UnreadableError("holds points, which have no size to compare. Wire boxes or masks.")
    boxes = [np.array([record.box for record in row]).reshape(-1, 4) for row in records]
    scale = np.tile(size, 2) if in_pixels([Track(np.concatenate(boxes), np.zeros(0))]) else 1
    return [
        Sighting((found / scale).clip(0, 1), tuple(record.label for record in row))
        for found, row in zip(boxes, records, strict=True)
    ]


def _read_masks(masks: Any, frames: int) -> list[Sighting]:
    """A mask is taken to cover its whole frame, at any resolution. Each blob in it is an object."""
    stack = masks[None] if len(masks.shape) == 2 else masks
    if len(stack.shape) != 3 or len(stack) != frames:
        raise UnreadableError(
            f"has the shape {list(masks.shape)}, and there are {frames} frames to judge. Wire one mask a frame, with "
            "all objects in it (on SAM3 Detect, turn individual_masks off), or wire the detector's boxes."
        )
    height, width = stack.shape[1:]
    found = (find_blobs(mask) / [width, height, width, height] for mask in stack)
    return [Sighting(boxes, ("",) * len(boxes)) for boxes in found]
