"""Which object each pixel of a picture belongs to: from wired masks where they show it, and else from its box."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt
from scipy.optimize import linear_sum_assignment

from ..formats.overlap import iou

NOBODY = -1
# The least and most pixels that GrabCut sees. Its time grows faster than their number, and in too few its liking for
# short outlines drops heads and limbs.
_GRABCUT_AREAS = 96**2, 220**2
_LEAST_FIT = 0.2  # a mask whose outline fits a box less well than this shows something else
# Each try gives the size of a core that is taken to be the object, and the least share of the box's sides that the
# result must span. The first has no core, for a ring or an arch; one that spans too little has found only a part.
_TRIES = ((0.0, 0.8), (0.4, 0.5))
Region = tuple[slice, slice]


def region_of(box_px: np.ndarray, margin: float = 0) -> Region:
    """The rows and columns of a box inside the picture, with a share of its sides added all round."""
    low, high = box_px[:2], box_px[2:]
    extra = np.ceil(margin * (high - low)).astype(int)
    (left, top), (right, bottom) = (low - extra).clip(min=0), high + extra
    return np.s_[top:bottom, left:right]


def outline_fits(masks: Sequence[np.ndarray], boxes_px: np.ndarray) -> np.ndarray:
    """[N, M]: the IoU of each box with the bounds of what each mask shows in and around it."""
    fits = np.zeros((len(boxes_px), len(masks)))
    for row, box in zip(fits, boxes_px, strict=True):
        rows, columns = around = region_of(box, 0.25)
        for index, mask in enumerate(masks):
            if mask[region_of(box)].any():
                x, y, width, height = cv2.boundingRect(mask[around].view(np.uint8))
                low = np.array([x + columns.start, y + rows.start])
                row[index] = iou(np.concatenate([low, low + np.array([width, height])]), box)
    return fits


class Cutter:
    """`picture` is [H, W, 3] bytes, and `boxes_px` [N, 4] whole pixels inside it, empty for an absent object.

    Smaller boxes choose first, whatever their depth: a picture shows what is in front, and a large box would swallow
    a small object that lies within it.
    """

    def __init__(self, picture: np.ndarray, boxes_px: np.ndarray) -> None:
        self.picture, self.boxes = picture, boxes_px
        self.areas = (boxes_px[:, 2:] - boxes_px[:, :2]).prod(1)
        self.order = [int(index) for index in np.argsort(self.areas, kind="stable") if self.areas[index]]
        self.owner = np.full(picture.shape[:2], NOBODY, np.int16)

    def cut_by_masks(self, masks: Sequence[np.ndarray]) -> list[int]:
        """Each mask is [H, W] bool and shows any number of objects. Gives the objects that were found."""
        fits = outline_fits(masks, self.boxes)
        choice = fits.argmax(1)
        for index, own in zip(*linear_sum_assignment(fits, maximize=True), strict=True):
            if fits[index, own] > 0.8 * fits[index].max():  # objects in nearly the same box still get one each
                choice[index] = own
        waiting = [index for index in self.order if fits[index, choice[index]] >= _LEAST_FIT]
        found = []
        for place, index in enumerate(waiting):
            rivals = [other for other in waiting[place + 1 :] if choice[other] == choice[index]]
            if self._take_share(index, masks[choice[index]], rivals):
                found.append(index)
        for chosen in np.unique(choice[found]):
            self._take_overhang(masks[chosen], [index for index in found if choice[index] == chosen])
        return found

    def cut_by_box(self, index: int) -> bool:
        """Whether the object could be told from its ground. If not, it takes its whole box."""
        box = self.boxes[index]
        around = region_of(box, 0.15)
        inside, free = self._inside(around, [index]), self.owner[around] == NOBODY
        # Boxes are drawn by hand, so an object may stand a little outside its own.
        labels = np.where(
            inside, cv2.GC_PR_FGD, np.where(self._inside(around, [index], 0.04), cv2.GC_PR_BGD, cv2.GC_BGD)
        )
        for core, least_span in _TRIES:
            seeded = np.where(_core(inside, core), cv2.GC_FGD, labels)
            figure = _main_parts(_grabcut(self.picture[around], np.where(free, seeded, cv2.GC_BGD)) & free)
            if (cv2.boundingRect(figure.view(np.uint8))[2:] >= least_span * (box[2:] - box[:2])).all():
                self.owner[around][figure] = index
                return True
        self.owner[around][inside & free] = index
        return False

    def _inside(self, around: Region, objects: list[int], margin: float = 0) -> np.ndarray:
        """The pixels of `around` that lie in any of these objects' boxes."""
        inside = np.zeros(self.owner.shape, bool)
        for index in objects:
            inside[region_of(self.boxes[index], margin)] = True
        return inside[around]

    def _take_share(self, index: int, mask: np.ndarray, rivals: list[int]) -> bool:
        """Takes the mask within the object's box. Where a rival's box has the same pixels, their colours decide."""
        around = region_of(self.boxes[index], 0.15)
        shown = mask[around] & (self.owner[around] == NOBODY)
        mine, theirs = shown & self._inside(around, [index]), shown & self._inside(around, rivals)
        if (mine & theirs).any():
            labels = np.where(mine, np.where(theirs, cv2.GC_PR_FGD, cv2.GC_FGD), cv2.GC_BGD)
            mine &= ~theirs | _grabcut(self.picture[around], labels)
        self.owner[around][mine] = index
        return bool(mine.any())

    def _take_overhang(self, mask: np.ndarray, objects: list[int]) -> None:
        """What is joined to an object just outside its box, such as a tail, goes with the nearest one."""
        x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
        bounds = np.s_[y : y + height, x : x + width]
        mask, owner = mask[bounds], self.owner[bounds]
        taken = np.isin(owner, objects)
        parts = cv2.connectedComponents(mask.view(np.uint8))[1]
        overhang = np.isin(parts, np.unique(parts[taken])) & (owner == NOBODY) & self._inside(bounds, objects, 0.5)
        if overhang.any():
            rows, columns = distance_transform_edt(~taken, return_distances=False, return_indices=True)
            owner[overhang] = owner[rows[overhang], columns[overhang]]


def _core(box: np.ndarray, size: float) -> np.ndarray:
    """An ellipse in the middle of a box's pixels, with this share of its sides."""
    x, y, width, height = cv2.boundingRect(box.view(np.uint8))
    rows, columns = np.ogrid[: box.shape[0], : box.shape[1]]
    return ((columns + 0.5 - x) / width - 0.5) ** 2 + ((rows + 0.5 - y) / height - 0.5) ** 2 < (size / 2) ** 2


def _grabcut(picture: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """[H, W] of OpenCV's GC_ labels -> [H, W] bool, the figure. Empty unless both sides have pixels."""
    scale = (np.clip(labels.size, *_GRABCUT_AREAS) / labels.size) ** 0.5
    size = [max(round(side * scale), 1) for side in labels.shape[::-1]]
    small = cv2.resize(labels.astype(np.uint8), size, interpolation=cv2.INTER_NEAREST_EXACT)
    if not 0 < np.count_nonzero(small % 2) < small.size:  # the figure's labels are the odd ones
        return np.zeros(labels.shape, bool)
    cv2.setRNGSeed(0)  # its colour models start from k-means
    models = np.zeros((1, 65)), np.zeros((1, 65))
    colours = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
    # One round: each further one eats into the object, and a part left behind does more harm than a fringe of ground.
    cv2.grabCut(colours, small, (0, 0, 0, 0), *models, 1, cv2.GC_INIT_WITH_MASK)
    return cv2.resize((small % 2).astype(np.float32), labels.shape[::-1]) > 0.5


def _main_parts(figure: np.ndarray) -> np.ndarray:
    """Without the specks of ground that happen to have the object's colours."""
    _, parts, stats, _ = cv2.connectedComponentsWithStats(figure.view(np.uint8))
    areas = stats[:, cv2.CC_STAT_AREA]
    return figure & (areas >= 0.1 * areas[1:].max(initial=0))[parts]
