"""The one place where a scene's frames and boxes meet a latent's cells."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..scene import Motion, Scene, solve

_THINNEST = 1e-6  # keeps the area of a speck, or of a sliver at the frame's edge, above zero


@dataclass(frozen=True)
class LatentGrid:
    """A scene on a causal latent: latent frame 0 is video frame 0, and each later one spans `stride` frames."""

    scene: Scene
    frames: int
    height: int
    width: int
    stride: int

    @cached_property
    def motion(self) -> Motion:
        return solve(self.scene, (self.frames - 1) * self.stride + 1).cropped(self.width / self.height)

    @cached_property
    def _spans(self) -> np.ndarray:
        """[T, stride]: the video frames in each latent frame."""
        return (np.arange(self.frames)[:, None] * self.stride - np.arange(self.stride)).clip(min=0)

    @cached_property
    def _shown(self) -> np.ndarray:
        """[N, T, stride] bool: visible, and at least partly on screen."""
        boxes = self.motion.boxes
        return (self.motion.visible & (boxes[..., :2] < 1).all(-1) & (boxes[..., 2:] > 0).all(-1))[:, self._spans]

    @cached_property
    def boxes(self) -> np.ndarray:
        """[N, T, 4] in cells: each box swept over the frames that a latent frame spans."""
        spanned = self.motion.boxes[:, self._spans]
        swept = np.concatenate([spanned[..., :2].min(2), spanned[..., 2:].max(2)], axis=-1)
        return swept * [self.width, self.height, self.width, self.height]

    @cached_property
    def back_to_front(self) -> np.ndarray:
        """[N, T]: object indices."""
        return self.motion.back_to_front()[:, self._spans[:, self.stride // 2]]

    def cells(self, patch: tuple[float, float] = (1, 1)) -> np.ndarray:
        """[N, T, H / patch, W / patch] bool, rounded up: the cells, or tokens, that each box sweeps.

        A cell counts if the box, over the frames spanned, covers it at least half as much as its best-covered cell.
        So a box smaller than a cell still has one, and a fast box does not make its object as large as its whole sweep.
        """
        boxes = self.motion.boxes[:, self._spans]
        rows = _coverage(boxes[..., 1], boxes[..., 3], self.height / patch[0]) * self._shown[..., None]
        covered = rows.swapaxes(2, 3) @ _coverage(boxes[..., 0], boxes[..., 2], self.width / patch[1])
        return covered > 0.499 * covered.max((2, 3), keepdims=True)

    def unhidden(self, cells: np.ndarray) -> np.ndarray:
        """`cells` less those under a nearer box. An object that would keep under a quarter of them keeps all."""
        own, taken, frames = cells.copy(), np.zeros(cells.shape[1:], bool), np.arange(self.frames)
        for objects in self.back_to_front[::-1]:
            whole = cells[objects, frames]
            clear = whole & ~taken
            enough = 4 * clear.sum((1, 2)) >= whole.sum((1, 2))
            own[objects[enough], frames[enough]] = clear[enough]
            taken |= whole
        return own


def _coverage(low: np.ndarray, high: np.ndarray, extent: float) -> np.ndarray:
    """[...] edges as shares -> [..., ceil(extent)]: the share of each cell between them, along one axis."""
    start = np.arange(np.ceil(extent - 1e-6))
    end = np.minimum(start + 1, extent)  # at an odd size, half of the last token is padding
    low = low[..., None].clip(0, 1 - _THINNEST) * extent
    high = np.maximum(high[..., None] * extent, low + _THINNEST)
    return ((np.minimum(high, end) - np.maximum(low, start)).clip(min=0) / (end - start)).astype(np.float32)
