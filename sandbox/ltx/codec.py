"""The stand-in for LTX's VAE: no weights, only a cosine transform cut down to the geometry of LTX's latent.

A cell spans 8 frames of 4 x 4 world pixels, shown 32 pixels wide. 126 channels hold the 42 smoothest waves of each
colour, which include all 16 still ones, so the first frame is exact. The last two hold the cell's own x and y.
"""

import functools
import itertools
import math

import torch
import torch.nn.functional as F
from torch import Tensor

from ..codec import ZOOM, shrink

CELL, STRIDE, WAVES, CHANNELS = 4, 8, 42, 128
_GAIN = 4 / math.sqrt(STRIDE)
# A cell's first wave, for each unit of its mean colour.
MEAN_GAIN = _GAIN * math.sqrt(STRIDE) * CELL
_PLACE_STEP = 0.4  # from one cell to the next


def _cosine(length: int, frequency: int) -> Tensor:
    return F.normalize(torch.cos(math.pi * frequency * (torch.arange(length) + 0.5) / length), dim=0)


@functools.cache
@torch.inference_mode(False)
def _basis(device: torch.device) -> Tensor:
    """[WAVES, STRIDE, CELL, CELL], orthonormal."""
    every = itertools.product(range(STRIDE), range(CELL), range(CELL))
    kept = sorted(every, key=lambda wave: (wave[0] > 0) * (wave[0] + 2) * (wave[1] + 1) * (wave[2] + 1))[:WAVES]
    waves = [torch.einsum("f,y,x->fyx", _cosine(STRIDE, t), _cosine(CELL, y), _cosine(CELL, x)) for t, y, x in kept]
    return torch.stack(waves).to(device)


def fold(video: Tensor) -> Tensor:
    """[B, 8k+1, H, W, 3] in 0..1 -> [B, 128, k+1, H/4, W/4]."""
    video = torch.cat([video[:, :1].expand(-1, STRIDE - 1, -1, -1, -1), video], dim=1) - 0.5
    cells = video.unflatten(3, (-1, CELL)).unflatten(2, (-1, CELL)).unflatten(1, (-1, STRIDE))
    waves = torch.einsum("btfhywxc,kfyx->bkcthw", cells, _basis(video.device)).flatten(1, 2) * _GAIN
    y, x = ((torch.arange(size, device=video.device) - (size - 1) / 2) * _PLACE_STEP for size in waves.shape[3:])
    return torch.cat([waves, x.expand_as(waves[:, :1]), y[:, None].expand_as(waves[:, :1])], dim=1)


def unfold(latent: Tensor) -> Tensor:
    """As much of the video as `fold` kept."""
    waves = latent[:, : WAVES * 3].unflatten(1, (WAVES, 3)) / _GAIN
    cells = torch.einsum("bkcthw,kfyx->btfhywxc", waves, _basis(latent.device))
    return cells.flatten(5, 6).flatten(3, 4).flatten(1, 2)[:, STRIDE - 1 :] + 0.5


def enlarge(frames: Tensor, mode: str) -> Tensor:
    """[F, H, W, 3] in world pixels -> as shown."""
    return F.interpolate(frames.movedim(-1, 1), scale_factor=ZOOM, mode=mode).movedim(1, -1).clamp(0, 1)


class Codec:
    """What the stock nodes ask of a VAE."""

    latent_channels = CHANNELS

    def encode(self, pixels: Tensor) -> Tensor:
        return fold(shrink(pixels[: (len(pixels) - 1) // STRIDE * STRIDE + 1])[None])

    def decode(self, samples: Tensor) -> Tensor:
        return torch.stack([enlarge(video, "bicubic") for video in unfold(samples.float())])
