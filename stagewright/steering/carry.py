"""Carry: noise flow applied to the predicted video, where a flow model does respond.

Each object's coarse look is averaged over its boxes in all frames and blended back along its path, so an object that
has formed in some frames is carried into the rest. A look that is still faint is strengthened, and a full one is not.
A narrow gap between twins, which share their words and so tend to merge, is pushed back towards the ground.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import max_pool2d

from .grid import LatentGrid
from .tuning import Tuning
from .words import subject

_WEIGHTS_AT_ONCE = 2**23  # objects go in batches: few kernel launches, and at most this many numbers at a time
_GAP_REACH = 2  # cells


class Carry:
    """Built once a run. `free` [B or 1, 1, T, H, W] is False on conditioned cells, which are read but not written."""

    def __init__(self, grid: LatentGrid, free: Tensor, tuning: Tuning) -> None:
        self.tuning, self.above = tuning, tuning.carry_above
        cells = torch.from_numpy(grid.unhidden(grid.cells())).to(free.device)
        rows = _bin_weights(grid.boxes[..., 1::2], grid.height, tuning.carry_bins).to(free.device)
        columns = _bin_weights(grid.boxes[..., 0::2], grid.width, tuning.carry_bins).to(free.device)
        at_once = max(1, _WEIGHTS_AT_ONCE // (cells[0].numel() * tuning.carry_bins**2))
        batches = (part.transpose(0, 1).split(at_once, dim=1) for part in (cells, rows, columns))
        self.batches = list(zip(*batches, strict=True))
        gaps = _twins_gaps(cells, [subject(item.label) for item in grid.scene.objects])
        self.parting = -tuning.carry_apart * gaps.flatten(1)[:, None]
        self.blend = tuning.carry_blend * free / cells.sum(0).clamp(min=1)

    def __call__(self, clean: Tensor) -> Tensor:
        """[B, C, T, H, W] -> the same."""
        figure = clean.flatten(0, 1).flatten(2).transpose(0, 1)  # [T, B C, H W]
        figure = figure - figure.median(-1, keepdim=True).values
        change = figure * self.parting
        for cells, rows, columns in self.batches:
            weights = rows[..., None, :, None] * cells[:, :, None, None] * columns[:, :, None, :, None]
            weights = weights.flatten(4).flatten(1, 3)  # [T, N P P, H W], for P bins a side
            area = weights.sum(2)[:, None]
            total = figure @ weights.mT  # [T, B C, N P P]
            look = total.sum(0) / area.sum(0).clamp(min=1e-6)
            by_object = len(clean), clean.shape[1], cells.shape[1], -1
            look = self._strengthened(look.view(by_object), area.sum(0).view(by_object[2:])).view(look.shape)
            change.baddbmm_(look - total / area.clamp(min=1e-6), weights)
        return torch.addcmul(clean, change.transpose(0, 1).reshape(clean.shape), self.blend)

    def _strengthened(self, look: Tensor, area: Tensor) -> Tensor:
        """`look` [B, C, N, P P] and `area` [N, P P] -> each look, raised towards a full one's root mean square."""
        share = area / area.sum(1, keepdim=True).clamp(min=1e-6)
        appeared = (look.square().mean(1, keepdim=True) * share).sum(3, keepdim=True).sqrt() / self.tuning.carry_full
        return look * appeared.reciprocal().clamp(1, self.tuning.carry_gain)


def _twins_gaps(cells: Tensor, subjects: list[str]) -> Tensor:
    """[N, T, H, W] -> [T, H, W] bool: cells under no box, but near two objects that have one label."""
    gaps = torch.zeros_like(cells[0])
    for name in {name for name in subjects if subjects.count(name) > 1}:
        twins = (own.float() for own, other in zip(cells, subjects, strict=True) if other == name)
        gaps |= sum(max_pool2d(own, 2 * _GAP_REACH + 1, stride=1, padding=_GAP_REACH) for own in twins) > 1
    return gaps & ~cells.any(0)


def _bin_weights(edges: np.ndarray, size: int, bins: int) -> Tensor:
    """[N, T, 2] box edges in cells -> [N, T, bins, size]: linear weights between bin centres, summing to 1 a cell."""
    low, high = edges[..., :1], edges[..., 1:]
    position = ((np.arange(size) + 0.5 - low) / np.maximum(high - low, 1e-6) * bins - 0.5).clip(0, bins - 1)
    return torch.from_numpy((1 - abs(position[:, :, None] - np.arange(bins)[:, None])).clip(min=0)).float()
