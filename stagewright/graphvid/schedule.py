"""LTX-Video's noise levels, which lean further towards noise the more tokens a clip has."""

import torch
from torch import Tensor

# The stock LTXVScheduler's defaults: the shift at 1,024 and at 4,096 tokens, and the last level before 0.
BASE_SHIFT, MAX_SHIFT, TERMINAL = 0.95, 2.05, 0.1


def shifted(logits: Tensor, latent: Tensor) -> Tensor:
    """Sigmas from their unshifted logits, for a latent [..., T, H, W]."""
    tokens = latent.shape[-3:].numel()
    return torch.sigmoid(logits + BASE_SHIFT + (MAX_SHIFT - BASE_SHIFT) * (tokens - 1024) / 3072)


def sampling_sigmas(steps: int, latent: Tensor) -> Tensor:
    """[steps + 1] from 1 to 0."""
    signal = 1 - shifted(torch.linspace(1, 0, steps + 1)[:-1].logit(), latent)
    if steps > 1:
        signal *= (1 - TERMINAL) / signal[-1]
    return torch.cat([1 - signal, torch.zeros(1)])
