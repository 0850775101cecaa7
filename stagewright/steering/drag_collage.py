"""A picture taken apart: a cut-out for each object, and the ground with their holes filled."""

from dataclasses import dataclass
from enum import Enum

import cv2
import numpy as np
from torch import Tensor

from ..errors import StagewrightError
from ..scene import Motion, Scene, solve
from ..scene.stage import TICKS
from .drag_cut import NOBODY, Cutter, outline_fits, region_of

_LONGEST_PX = 2048  # a larger picture is shrunk first: no video model samples above it
GAP_MARGIN = 0.25  # of a box's sides: how far an object that the picture's edge cuts off may go on
_GAP_CELLS = 48
_RIM = 0.08  # of an object's size: its soft edge and contact shadow, which would stay behind as a ghost


class Source(Enum):
    MASK = "Cut by a mask"
    OUTLINE = "Cut along its outline"
    BOX = "Cut as a whole box, for want of a clear outline; wire a mask to do better"
    ABSENT = "Not in the picture, so left to the prompt and Attention Reweight Patch"


@dataclass(frozen=True)
class Piece:
    source: Source
    alpha: np.ndarray  # [h, w] float32, which is empty for an absent object
    corner_px: tuple[int, int]  # of `alpha` in the picture
    gap: np.ndarray  # over the box and its margin, 1 where the picture cannot show the object


@dataclass(frozen=True)
class Collage:
    scene: Scene
    picture: np.ndarray  # [H, W, 3] bytes
    ground: np.ndarray  # the same
    pieces: list[Piece]

    def report(self) -> str:
        names: dict[Source, list[str]] = {source: [] for source in Source}
        for item, piece in zip(self.scene.objects, self.pieces, strict=True):
            names[piece.source].append(item.id)
        return "\n".join(f"{source.value}: {', '.join(ids)}." for source, ids in names.items() if ids)


def motion_on(picture: np.ndarray, scene: Scene, frames: int) -> tuple[Motion, np.ndarray]:
    """The motion, and its boxes [N, F, 4] in the picture's pixels."""
    height, width = picture.shape[:2]
    motion = solve(scene, frames).cropped(width / height)
    return motion, motion.boxes * [width, height, width, height]


def resized(array: np.ndarray, width: int, height: int) -> np.ndarray:
    shrinks = width * height < array.shape[0] * array.shape[1]
    return cv2.resize(array, (width, height), interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)


def centre_crop(shape: tuple[int, ...], aspect: float) -> tuple[slice, slice]:
    """The rows and columns that ComfyUI's image-to-video nodes keep of a picture."""
    height, width = shape[:2]
    top = min(round(max(height - width / aspect, 0) / 2), (height - 1) // 2)
    left = min(round(max(width - height * aspect, 0) / 2), (width - 1) // 2)
    return np.s_[top : height - top, left : width - left]


def cut_up(scene: Scene, image: Tensor, masks: Tensor | None = None, background: Tensor | None = None) -> Collage:
    """`image` and `background` are [H, W, C] in 0..1, and `masks` [M, H, W], each of any size."""
    picture = _as_bytes(image)
    height, width = picture.shape[:2]
    motion, tracks = motion_on(picture, scene, TICKS + 1)
    boxes = np.rint(tracks[:, 0]).astype(int).clip(0, [width, height] * 2)
    boxes *= (motion.visible[:, 0] & (boxes[:, 2:] > boxes[:, :2]).all(1))[:, None]
    if not boxes.any():
        raise StagewrightError(
            "scene has no object in the picture at the first frame, so there is nothing to cut out. Put a box on an "
            "object at time 0, or steer with Attention Reweight Patch alone."
        )
    cutter = Cutter(picture, boxes)
    laid = [] if masks is None else _laid_on(picture, masks, boxes)
    sources = dict.fromkeys(cutter.cut_by_masks(laid) if laid else [], Source.MASK)
    for index in cutter.order:
        if index not in sources:
            sources[index] = Source.OUTLINE if cutter.cut_by_box(index) else Source.BOX
    pieces, nearness = [], motion.back_to_front()[:, 0].argsort()
    for index, box in enumerate(tracks[:, 0]):
        hiders = np.flatnonzero((nearness > nearness[index]) | (cutter.areas < cutter.areas[index]))
        pieces.append(_piece(cutter, index, sources.get(index, Source.ABSENT), box, hiders))
    # The ground is never seen under an object that stays as it is, and a fill would spoil what is round it.
    rests = (abs(tracks - tracks[:, :1]) < 0.5).all((1, 2)) & motion.visible.all(1) & (np.ptp(motion.angle, 1) == 0)
    holes = _holes([piece for piece, still in zip(pieces, rests, strict=True) if not still], height, width)
    if background is None:
        fill = _inpainted(picture, holes | (cutter.owner != NOBODY))
    else:
        fill = resized(_as_bytes(background), width, height)
    return Collage(scene, picture, np.where(holes[..., None], fill, picture), pieces)


def _as_bytes(image: Tensor) -> np.ndarray:
    colours = image[..., :3].float().cpu().numpy()
    if (scale := _LONGEST_PX / max(colours.shape)) < 1:
        colours = resized(colours, *(max(round(side * scale), 1) for side in colours.shape[1::-1]))
    return np.ascontiguousarray(np.rint(colours.clip(0, 1) * 255), np.uint8)


def _laid_on(picture: np.ndarray, masks: Tensor, boxes_px: np.ndarray) -> list[np.ndarray]:
    """[H, W] bool each. Masks of another shape were made on a stretched or a cropped copy: the boxes tell which."""

    def lay(region: tuple[slice, slice]) -> list[np.ndarray]:
        laid = np.zeros((len(masks), *picture.shape[:2]), bool)
        for target, mask in zip(laid, masks, strict=True):
            target[region] = resized(mask.float().cpu().numpy(), *target[region].shape[::-1]) > 0.5
        return list(laid)

    whole, crop = (centre_crop(picture.shape, width / height) for height, width in (picture.shape[:2], masks.shape[1:]))
    laid = lay(whole)
    if crop != whole:
        laid = max(laid, lay(crop), key=lambda masks: outline_fits(masks, boxes_px).max(1).sum())
    boxed = np.zeros(picture.shape[:2], bool)
    for box in boxes_px:
        boxed[region_of(box)] = True
    if not boxed.all() and all(mask[~boxed].mean() >= max(mask[boxed].mean(), 0.9) for mask in laid):
        raise StagewrightError(
            "masks is white on the background and not on the objects. Put an Invert Mask node before it."
        )
    return laid


def _piece(cutter: Cutter, index: int, source: Source, box_px: np.ndarray, hiders: np.ndarray) -> Piece:
    own = (cutter.owner == index).view(np.uint8)
    x, y, width, height = cv2.boundingRect(own)
    across = (np.arange(_GAP_CELLS) + 0.5) / _GAP_CELLS * (1 + 2 * GAP_MARGIN) - GAP_MARGIN
    in_box = np.logical_and.outer(*[(across > 0) & (across < 1)] * 2)
    if not width:
        return Piece(Source.ABSENT, np.zeros((0, 0), np.float32), (0, 0), in_box.astype(np.float32))
    places = np.floor(box_px[:2] + across[:, None] * (box_px[2:] - box_px[:2])).astype(int)
    nearest = places.clip(0, np.subtract(own.shape[::-1], 1))
    seen = cutter.owner[np.ix_(nearest[:, 1], nearest[:, 0])]
    past_edge = np.logical_or.outer(*(places != nearest).T[::-1])
    gap = in_box & (past_edge | np.isin(seen, hiders)) | past_edge & (seen == index)
    return Piece(source, own[y : y + height, x : x + width].astype(np.float32), (x, y), gap.astype(np.float32))


def _holes(pieces: list[Piece], height: int, width: int) -> np.ndarray:
    holes = np.zeros((height, width), bool)
    for piece in pieces:
        if piece.alpha.size:
            (x, y), rim = piece.corner_px, round(_RIM * piece.alpha.sum() ** 0.5) + 1
            distance = cv2.distanceTransform((np.pad(piece.alpha, rim) == 0).view(np.uint8), cv2.DIST_L2, 3)
            target = holes[max(y - rim, 0) : y - rim + distance.shape[0], max(x - rim, 0) : x - rim + distance.shape[1]]
            target |= distance[max(rim - y, 0) :, max(rim - x, 0) :][: target.shape[0], : target.shape[1]] <= rim
    return holes


def _inpainted(picture: np.ndarray, holes: np.ndarray) -> np.ndarray:
    """Each pixel takes the mean of the nearest ground, from an image pyramid.

    OpenCV's inpainting draws streaks and creases across a hole this large, which a model would take for things.
    """
    weight = (~holes).astype(np.float32)
    levels = [cv2.pyrDown(cv2.merge([picture * weight[..., None], weight]))]
    while max(levels[-1].shape[:2]) > 1:
        levels.append(cv2.pyrDown(levels[-1]))
    fill = picture.mean((0, 1), keepdims=True, dtype=np.float32)
    for level in reversed(levels):
        doubt = 0.05 * (1 - level[..., 3:]) ** 4  # leans on the coarser level only where this one has seen little
        coarser = resized(fill, *level.shape[1::-1])
        fill = (level[..., :3] + doubt * coarser) / (level[..., 3:] + doubt)
    return resized(np.rint(fill).astype(np.uint8), *holes.shape[::-1])
