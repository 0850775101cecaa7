"""The sandbox's stand-in for a VAE: no weights, only pixels folded into the geometry of Wan 2.2 5B's latent.

48 channels hold 4 frames of 2 x 2 world pixels in RGB, and a world pixel is shown 8 pixels wide. So a latent cell
spans 16 pixels and 4 frames, the first frame stands alone, and the stock latent nodes fit as they are.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

ZOOM, CELL, STRIDE = 8, 2, 4
CHANNELS = STRIDE * CELL * CELL * 3


def fold(video: Tensor) -> Tensor:
    """[B, 4k+1, H, W, 3] in 0..1 -> [B, 48, k+1, H/2, W/2] in -1..1."""
    video = torch.cat([video[:, :1].expand(-1, STRIDE - 1, -1, -1, -1), video], dim=1)
    stacked = video.movedim(-1, 2).unflatten(1, (-1, STRIDE)).flatten(2, 3)
    return F.pixel_unshuffle(stacked, CELL).transpose(1, 2) * 2 - 1


def unfold(latent: Tensor) -> Tensor:
    """The inverse of `fold`."""
    stacked = F.pixel_shuffle(latent.transpose(1, 2), CELL)
    video = stacked.unflatten(2, (STRIDE, 3)).flatten(1, 2).movedim(2, -1)
    return (video[:, STRIDE - 1 :] + 1) / 2


def shrink(frames: Tensor) -> Tensor:
    """[F, H, W, 3] as shown -> world pixels."""
    return F.avg_pool2d(frames[..., :3].movedim(-1, 1), ZOOM).movedim(1, -1)


def _enlarging(side: int) -> Tensor:
    """[side * ZOOM, side]: bicubic enlargement along one axis. Two such products are quicker than torch's kernel."""
    return F.interpolate(torch.eye(side)[None, None], scale_factor=(ZOOM, 1), mode="bicubic")[0, 0]


class Codec:
    """What the stock nodes ask of a VAE."""

    latent_channels = CHANNELS

    def encode(self, pixels: Tensor) -> Tensor:
        small = shrink(pixels[: (len(pixels) - 1) // STRIDE * STRIDE + 1])
        return fold(small[None, :, : small.shape[1] // CELL * CELL, : small.shape[2] // CELL * CELL])

    def decode(self, samples: Tensor) -> Tensor:
        video = unfold(samples.float()).movedim(-1, 2)
        down, across = (_enlarging(side).to(video) for side in video.shape[3:])
        return (down @ (video @ across.T)).clamp_(0, 1).movedim(2, -1)

    def encode_tiled(self, pixels: Tensor, **_: int) -> Tensor:
        return self.encode(pixels)

    def decode_tiled(self, samples: Tensor, **_: int) -> Tensor:
        return self.decode(samples)

    def spacial_compression_decode(self) -> int:
        return ZOOM * CELL

    def temporal_compression_decode(self) -> int:
        return STRIDE
