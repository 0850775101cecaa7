"""Objects as areas: core BOUNDING_BOX, masks, and VACE's control video. Frames are drawn in place, one at a time."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .framing import Framed

_LINE_PX = 3  # what VACE's own layout tool draws
_MISSING = 0.5  # the grey that tells VACE to fill a pixel in


def bounding_boxes(framed: Framed) -> list[list[dict[str, Any]]]:
    """A list for each frame, clipped to it, as ComfyUI's detectors write them."""
    objects = [framed.motion.scene.objects[index] for index in framed.chosen]
    return [
        [
            {"x": x0, "y": y0, "width": x1 - x0, "height": y1 - y0, "label": item.label, "id": item.id}
            for item, (x0, y0, x1, y1) in zip(objects, boxes, strict=True)
            if x1
        ]
        for boxes in framed.whole_boxes()[framed.chosen].swapaxes(0, 1).tolist()
    ]


def draw_masks(framed: Framed, groups: Sequence[Sequence[int]], masks: Sequence[np.ndarray]) -> Iterator[None]:
    """Marks each group of objects, less the boxes in front, on its zeroed [F, H, W] mask. Yields after each frame."""
    boxes = framed.whole_boxes()
    for frame, order in enumerate(framed.motion.back_to_front().T):
        for group, mask in zip(groups, masks, strict=True):
            _mark(mask[frame], boxes[order, frame], np.isin(order, group))
        yield


def draw_layout(framed: Framed, video: np.ndarray) -> Iterator[None]:
    """VACE's layout task on [F, H, W, 3]: black outlines on white. Yields after each frame."""
    # Clipped beyond the frame's edge, so that an object half outside is not given an edge that it does not have.
    reach = np.rint(framed.boxes_px).astype(int).clip(-_LINE_PX, np.tile([framed.width, framed.height], 2) + _LINE_PX)
    for frame, picture in enumerate(video):
        picture.fill(1)
        for index in framed.chosen:
            if framed.motion.visible[index, frame]:
                x0, y0, x1, y1 = reach[index, frame].tolist()
                sides = [x0, y0, x1, y0 + _LINE_PX], [x0, y1 - _LINE_PX, x1, y1]
                for side in (*sides, [x0, y0, x0 + _LINE_PX, y1], [x1 - _LINE_PX, y0, x1, y1]):
                    picture[_area(np.clip(side, [x0, y0] * 2, [x1, y1] * 2).clip(0))] = 0
        yield


def cut_out(picture: np.ndarray, mask: np.ndarray) -> None:
    """VACE's inpainting task: [H, W, 3] goes grey under its [H, W] mask."""
    picture[mask > 0] = _MISSING


def _mark(mask: np.ndarray, boxes: np.ndarray, wanted: np.ndarray) -> None:
    """Boxes from back to front. Only pixels near the wanted ones are touched, so the rest take up no memory."""
    shown = boxes[wanted & (boxes[:, 2] > 0)]
    if len(shown):
        boxes = boxes.clip(np.tile(shown[:, :2].min(axis=0), 2), np.tile(shown[:, 2:].max(axis=0), 2))
        for index in np.flatnonzero((boxes[:, 2:] > boxes[:, :2]).all(axis=1)):
            mask[_area(boxes[index])] = wanted[index]


def _area(box: np.ndarray) -> tuple[slice, slice]:
    return slice(box[1], box[3]), slice(box[0], box[2])
