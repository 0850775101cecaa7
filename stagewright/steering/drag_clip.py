"""The dragged clip: a collage's cut-outs moved along the scene, one frame at a time."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from .drag_collage import GAP_MARGIN, Collage, Piece, centre_crop, motion_on, resized

_BLUR_CELLS = 32
_CORNERS = np.array([[0, 1, 0, 1], [0, 0, 1, 1], [1, 1, 1, 1]])


@dataclass(frozen=True)
class Frame:
    colours: np.ndarray  # [H, W, 3] bytes
    mask: np.ndarray  # [H, W] float32: the cut-outs
    gaps: np.ndarray  # [H, W] float32: where an object should be, or may be, that the picture does not show


def dragged(collage: Collage, length: int, height: int, width: int, blur: float = 0) -> Iterator[Frame]:
    """The video's frames, after the picture's centre crop. Objects that the crop leaves out may still come in.

    `blur` spreads a cut-out's colours by that share of its size, within its outline, which hides its pose.
    """
    rows, columns = crop = centre_crop(collage.picture.shape, width / height)
    ground = resized(collage.ground[crop], width, height)
    zoom = width / (columns.stop - columns.start), height / (rows.stop - rows.start)
    to_video = _scaled(*zoom) @ _moved(-columns.start, -rows.start)
    motion, boxes = motion_on(collage.picture, collage.scene, length)
    sprites = [
        _Sprite(piece, collage.picture, box, zoom[0], blur)
        for piece, box in zip(collage.pieces, boxes[:, 0], strict=True)
    ]
    for number, order in enumerate(motion.back_to_front().T):
        frame = Frame(ground.copy(), np.zeros((height, width), np.float32), np.zeros((height, width), np.float32))
        for index in order[motion.visible[order, number]]:
            turn = motion.angle[index, number] - motion.angle[index, 0]
            sprites[index].paste(frame, to_video @ _placed(boxes[index, number], turn))
        if number == 0:
            frame.colours[:] = resized(collage.picture[crop], width, height)
        yield frame


class _Sprite:
    """A piece at no more than the video's resolution, so that it does not alias."""

    def __init__(self, piece: Piece, picture: np.ndarray, box_px: np.ndarray, zoom: float, blur: float) -> None:
        self.gap = piece.gap if piece.gap.any() else None
        self.alpha = None
        if piece.alpha.size:
            (x, y), (height, width) = piece.corner_px, piece.alpha.shape
            size = [max(round(side * min(zoom, 1)), 1) for side in (width, height)]
            self.alpha = resized(piece.alpha, *size)
            self.colours = resized(picture[y : y + height, x : x + width], *size)
            if blur:
                self.colours = _blurred(self.colours, self.alpha, blur)
            self.in_box = np.linalg.inv(_placed(box_px)) @ _moved(x, y) @ _scaled(width, height)

    def paste(self, frame: Frame, box: np.ndarray) -> None:
        """`box` maps the unit square to the object's box in the frame."""
        if self.alpha is not None and (warp := _Warp(box @ self.in_box, frame)).covers:
            alpha, region = warp(self.alpha, cv2.BORDER_CONSTANT), warp.region
            behind, colours = 1 - alpha, warp(self.colours, cv2.BORDER_REPLICATE)
            frame.colours[region] = cv2.blendLinear(colours, frame.colours[region], alpha, behind)
            frame.mask[region] = frame.mask[region] * behind + alpha
            frame.gaps[region] *= behind
        if self.gap is not None and (warp := _Warp(box @ _GAP_IN_BOX, frame)).covers:
            gaps = frame.gaps[warp.region]
            np.maximum(gaps, warp(self.gap, cv2.BORDER_CONSTANT), out=gaps)


class _Warp:
    """Draws an array where `place` takes the unit square, and only within the part of the frame that it covers."""

    def __init__(self, place: np.ndarray, frame: Frame) -> None:
        corners, limit = (place @ _CORNERS)[:2], frame.mask.shape[::-1]
        left, top = np.floor(corners.min(1)).clip(0, limit).astype(int).tolist()
        right, bottom = np.ceil(corners.max(1)).clip(0, limit).astype(int).tolist()
        self.region, self.size = np.s_[top:bottom, left:right], (right - left, bottom - top)
        self.covers = min(self.size) > 0
        self.place = _moved(-left - 0.5, -top - 0.5) @ place  # OpenCV's coordinates are those of pixel centres

    def __call__(self, array: np.ndarray, border: int) -> np.ndarray:
        matrix = self.place @ _scaled(1 / array.shape[1], 1 / array.shape[0]) @ _moved(0.5, 0.5)
        return cv2.warpAffine(array, matrix[:2], self.size, borderMode=border)


def _blurred(colours: np.ndarray, alpha: np.ndarray, blur: float) -> np.ndarray:
    """A Gaussian blur that takes in no ground."""
    small = resized(cv2.merge([colours * alpha[..., None], alpha]), _BLUR_CELLS, _BLUR_CELLS)
    spread = cv2.GaussianBlur(small, (0, 0), blur * _BLUR_CELLS, borderType=cv2.BORDER_CONSTANT)
    mean = spread[..., :3] / spread[..., 3:].clip(min=1e-6)
    return resized(np.rint(mean).astype(np.uint8), *alpha.shape[::-1])


def _placed(box: np.ndarray, angle: float = 0) -> np.ndarray:
    """[3, 3]: the unit square to a box, turned clockwise about its centre."""
    cos, sin = np.cos(angle), np.sin(angle)
    turned = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
    return _moved(*(box[:2] + box[2:]) / 2) @ turned @ _scaled(*(box[2:] - box[:2])) @ _moved(-0.5, -0.5)


def _moved(x: float, y: float) -> np.ndarray:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], float)


def _scaled(x: float, y: float) -> np.ndarray:
    return np.array([[x, 0, 0], [0, y, 0], [0, 0, 1]], float)


_GAP_IN_BOX = _placed(np.array([-GAP_MARGIN, -GAP_MARGIN, 1 + GAP_MARGIN, 1 + GAP_MARGIN]))
