"""Drag: early sampling follows a clip of dragged cut-outs, after Time-to-Move.

A step of a flow model adds its predicted video to x / sigma in proportion to the change in 1 / sigma. So predicting
the clip down to some level is the same as starting from the clip noised to that level, and a step that crosses the
level takes the clip for its share of that change. The clip then weighs the same at 4 steps as at 50.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from .drag_clip import Frame
from .drag_collage import resized
from .grid import LatentGrid
from .tuning import Tuning


@dataclass(frozen=True)
class Windows:
    frame_above: float
    objects_above: float  # the lower of the two

    @classmethod
    def of(cls, tuning: Tuning, strength: float) -> "Windows":
        """A strength multiplies the clip's weight against the noise, (1 - level) / level."""
        levels = tuning.drag_above, min(tuning.hold_above, tuning.drag_above)
        return cls(*(1 / (1 + strength * (1 / level - 1)) for level in levels))


@dataclass(frozen=True)
class Guide:
    """The clip as the sampler sees it."""

    latent: Tensor  # [1, C, T, H, W]
    objects: Tensor  # [T, H, W] bool: the cells that a cut-out touches
    known: Tensor  # [T, H, W] bool: False where the model must add what the picture does not show


def encode_guide(frames: Iterable[Frame], grid: LatentGrid, zoom: int, encode: Callable[[Tensor], Tensor]) -> Guide:
    """`zoom` is the pixels in a cell's side. Masks are kept only as cells, and the clip in half precision."""
    length = (grid.frames - 1) * grid.stride + 1
    clip = torch.empty(length, grid.height * zoom, grid.width * zoom, 3, dtype=torch.float16)
    objects, gaps = np.zeros((2, grid.frames, grid.height, grid.width), bool)
    for number, frame in enumerate(frames):
        clip[number].copy_(torch.from_numpy(frame.colours)).div_(255)
        latent_frame = -(-number // grid.stride)
        objects[latent_frame] |= resized(frame.mask, grid.width, grid.height) > 0
        gaps[latent_frame] |= resized(frame.gaps, grid.width, grid.height) > 0.1
    return Guide(encode(clip).float().cpu(), torch.from_numpy(objects), torch.from_numpy(~gaps))


def share_above(above: float, level: float, next_level: float) -> float:
    """How much of a step's signal comes while the noise is above a level."""
    if level <= above:
        return 0.0
    if next_level >= above:
        return 1.0
    return next_level * (level - above) / (above * (level - next_level))


class Drag:
    """Built once a run. `free` [B or 1, 1, T, H, W] is False on conditioned cells, which are never written."""

    def __init__(self, guide: Guide, free: Tensor, windows: Windows) -> None:
        self.windows = windows
        self.latent, self.objects = guide.latent.to(free.device), guide.objects.to(free.device)
        self.steered = free & guide.known.to(free.device)

    def blend(self, clean: Tensor, level: float, next_level: float) -> Tensor:
        """[B, C, T, H, W]: the model's prediction, with the clip's share of the step to `next_level`."""
        # A step that starts in the frame's window takes the whole frame. With few steps, the ground would otherwise
        # come from a prediction that has never seen the clip, and that has the objects somewhere else.
        cells = self.steered if level > self.windows.frame_above else self.steered & self.objects
        return torch.lerp(clean, self.latent, cells * share_above(self.windows.objects_above, level, next_level))
