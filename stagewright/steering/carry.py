"""Carry: noise flow applied to the predicted video, where a flow model does respond.

Each object's coarse look is averaged over its boxes in all frames and blended back along its path, so an object that
has formed in some frames is carried into the rest.
"""

import numpy as np
import torch
from torch import Tensor

from .grid import LatentGrid
from .tuning import Tuning


class Carry:
    """Built once a run. `free` [B or 1, 1, T, H, W] is False on conditioned cells, which are read but not written."""

    def __init__(self, grid: LatentGrid, free: Tensor, tuning: Tuning) -> None:
        self.free, self.above, self.blend, self.gain = free, tuning.carry_above, tuning.carry_blend, tuning.carry_gain
        self.cells = torch.from_numpy(grid.unhidden(grid.cells())).to(free.device)
        self.rows = _bin_weights(grid.boxes[..., 1::2], grid.height, tuning.carry_bins).to(free.device)
        self.columns = _bin_weights(grid.boxes[..., 0::2], grid.width, tuning.carry_bins).to(free.device)
        self.share = 1 / self.cells.sum(0).clamp(min=1)

    def __call__(self, clean: Tensor) -> Tensor:
        """[B, C, T, H, W] -> the same."""
        figure = clean - clean.flatten(3).median(-1).values[..., None, None]
        change = torch.zeros_like(clean)
        for cells, rows, columns in zip(self.cells, self.rows, self.columns, strict=True):
            area = rows @ cells.float() @ columns.mT  # [T, P, P]
            total = rows @ (figure * cells) @ columns.mT  # [B, C, T, P, P]
            mean_look = total.sum(2, keepdim=True) / area.sum(0).clamp(min=1e-6)
            wanted = self.gain * mean_look - total / area.clamp(min=1e-6)
            change.addcmul_(rows.mT @ wanted @ columns, cells)
        return torch.where(self.free, torch.addcmul(clean, change, self.share, value=self.blend), clean)


def _bin_weights(edges: np.ndarray, size: int, bins: int) -> Tensor:
    """[N, T, 2] box edges in cells -> [N, T, bins, size]: linear weights between bin centres, summing to 1 a cell."""
    low, high = edges[..., :1], edges[..., 1:]
    position = ((np.arange(size) + 0.5 - low) / np.maximum(high - low, 1e-6) * bins - 0.5).clip(0, bins - 1)
    return torch.from_numpy((1 - abs(position[:, :, None] - np.arange(bins)[:, None])).clip(min=0)).float()
