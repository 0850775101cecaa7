"""A few numbers by which a model, a VAE or a text encoder is known again, whatever its file is called."""

import math

import torch
from torch import Tensor

from .features import Encoders
from .records import EncoderPrints, Fingerprint

PROBE = "a hand"
_PRINT_LENGTH = 128
# Another precision of the same weights, or a light fine-tune, stays above this. Unrelated weights are near 0.
_SAME_ABOVE = 0.9


def fingerprint(values: Tensor) -> Fingerprint:
    return tuple(float(f"{value:.3g}") for value in values.flatten()[:_PRINT_LENGTH].float().tolist())


def vae_print(encoders: Encoders) -> Fingerprint:
    pattern = torch.arange(64 * 64 * 3).view(1, 64, 64, 3)
    return fingerprint(encoders.video((pattern * pattern % 251 + pattern % 3 * 250) / 750)[:, 0, 0, 0])


def prints_of(encoders: Encoders) -> EncoderPrints:
    return EncoderPrints(vae=vae_print(encoders), clip=fingerprint(encoders.text([PROBE])[0].mean(0)))


def alike(first: Fingerprint, second: Fingerprint) -> bool:
    product = sum(a * b for a, b in zip(first, second, strict=False))
    return len(first) == len(second) and product > _SAME_ABOVE * math.hypot(*first) * math.hypot(*second)


def differing(first: EncoderPrints, second: EncoderPrints) -> list[str]:
    """Of "vae" and "clip"."""
    return [name for name, values in first if not alike(values, getattr(second, name))]
