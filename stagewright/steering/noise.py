"""Initial noise whose low frequencies travel with each object: MOVi eq. 2-4, 6 and 7."""

import zlib
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from .grid import LatentGrid


@dataclass(frozen=True)
class LowPass:
    """A Butterworth filter, with cut-offs as shares of the Nyquist frequency. The defaults are FreeTraj's."""

    space: float = 0.25
    time: float = 0.1
    order: int = 4

    def gain(self, frames: int, height: int, width: int) -> Tensor:
        """H of eq. 2, [T, H, W // 2 + 1] as rfftn lays it out. From fftfreq, so it is centred at odd sizes too."""
        t = torch.fft.fftfreq(frames)[:, None, None] * 2 / self.time
        y = torch.fft.fftfreq(height)[:, None] * 2 / self.space
        x = torch.fft.rfftfreq(width) * 2 / self.space
        return 1 / (1 + (t**2 + y**2 + x**2) ** self.order)


def flow_noise(background: Tensor, local: Tensor, grid: LatentGrid) -> Tensor:
    """Eq. 6-7. Writes each object's `local` noise [N, H, W, C] over `background` [T, H, W, C] inside its box.

    The local noise is as large as the frame and shifts with the box's centre, so a growing box uncovers more of it.
    Nearer objects are written last.
    """
    cells = grid.cells()
    centres = np.rint((grid.boxes[..., :2] + grid.boxes[..., 2:]) / 2).astype(np.int64)
    shifts = centres - centres[:, :1]
    owner = np.full(cells.shape[1:], -1)
    for objects in grid.back_to_front:
        np.copyto(owner, objects[:, None, None], where=cells[objects, np.arange(grid.frames)])
    t, y, x = np.nonzero(owner >= 0)
    n = owner[t, y, x]
    background[t, y, x] = local[n, (y - shifts[n, t, 1]) % grid.height, (x - shifts[n, t, 0]) % grid.width]
    return background


def mix_bands(flow: Tensor, fresh: Tensor, gain: Tensor, keep_variance: bool) -> Tensor:
    """Eq. 2-4 on [C, T, H, W]: the low band of `flow` with the high band of `fresh`.

    The paper's weights, H and 1 - H, halve the power where H is 0.5. H and sqrt(1 - H^2) keep it, and a last scaling
    takes out what the flow's correlation in time adds to the low band.
    """
    axes, size = (1, 2, 3), fresh.shape[1:]
    if not keep_variance:
        return fresh + torch.fft.irfftn(torch.fft.rfftn(flow - fresh, dim=axes).mul_(gain), size, axes)
    spectrum = torch.fft.rfftn(flow, dim=axes).mul_(gain)
    spectrum += torch.fft.rfftn(fresh, dim=axes).mul_((1 - gain**2).sqrt())
    mixed = torch.fft.irfftn(spectrum, size, axes)
    return mixed.mul_(fresh.square().sum().sqrt() / mixed.square().sum().sqrt())


def reinitialise(noise: Tensor, grid: LatentGrid, low_pass: LowPass, strength: float, keep_variance: bool) -> Tensor:
    """[B, C, T, H, W] on the CPU. The sampler's noise is eq. 3's eta, so a seed keeps its fine detail."""
    gain = (strength * low_pass.gain(*noise.shape[2:])).clamp(max=1)
    videos = []
    for fresh in noise.float():
        # Seeded by the noise itself, so a video is the same wherever it stands in a batch and whatever made its noise.
        generator = torch.Generator().manual_seed(zlib.crc32(fresh[0].contiguous().numpy().data))
        background = torch.randn(*fresh.shape[1:], len(fresh), generator=generator)
        local = torch.randn(len(grid.scene.objects), *background.shape[1:], generator=generator)
        flow = flow_noise(background, local, grid).movedim(-1, 0) * fresh.square().mean().sqrt()
        videos.append(mix_bands(flow, fresh, gain, keep_variance))
    return torch.stack(videos).to(noise.dtype)
