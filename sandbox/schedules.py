"""The noise levels that the sandbox can be trained on. A level l stands for (1 - l) clean + l noise."""

import torch
from torch import Tensor

from .world import uniform

_PURE_NOISE_SHARE = 0.04


def stable_diffusion_levels(device: torch.device | None = None) -> Tensor:
    """[1000], rising: levels with the signal-to-noise ratios of Stable Diffusion's timesteps. None is pure noise."""
    betas = torch.linspace(0.00085**0.5, 0.012**0.5, 1000, device=device) ** 2
    sigma = (1 / (1 - betas).cumprod(0) - 1).sqrt()
    return sigma / (1 + sigma)


def _draw_flow(batch: int, generator: torch.Generator) -> Tensor:
    level = torch.sigmoid(1.1 + 1.4 * torch.randn(batch, generator=generator, device=generator.device))
    return torch.where(uniform(0, 1, batch, generator=generator) < _PURE_NOISE_SHARE, 1.0, level)


def _draw_stable_diffusion(batch: int, generator: torch.Generator) -> Tensor:
    levels = stable_diffusion_levels(generator.device)
    return levels[torch.randint(len(levels), (batch,), generator=generator, device=generator.device)]


SCHEDULES = {"flow": _draw_flow, "stable-diffusion": _draw_stable_diffusion}
