"""CogVideoX 1.0 and 1.5. Text and video share one attention, and in 1.5 a token spans two latent frames."""

import math
from dataclasses import replace
from typing import Any

import comfy.model_base
from torch import Tensor

from .base import Family, Options, Spotter, Tokens, as_flow_level
from .wan import Wan


class CogVideoX(Family):
    name = "CogVideoX"
    # Routing for the first fifth of the schedule, as Motion Factorization steers this model's attention. Contrast and
    # carry for the first tenth.
    tuning = replace(Wan.tuning, route_above=0.88, contrast_above=0.95, carry_above=0.95)

    @staticmethod
    def matches(model: Any) -> bool:
        return type(model) is comfy.model_base.CogVideoX

    def noise_level(self, sigma: float) -> float:
        return as_flow_level(sigma, self.model)

    def spotter(self, x: Tensor, text_length: int, extra_conds: Options) -> Spotter:
        network = self.model.diffusion_model
        depth, side = network.patch_size_t or 1, network.patch_size
        video = math.prod(math.ceil(size / step) for size, step in zip(x.shape[2:], (depth, side, side), strict=True))
        tokens = Tokens((side, side), depth=depth, prompt=range(text_length))
        return lambda q, k, mask, options: tokens if q.shape[1] == k.shape[1] == text_length + video else None

    def given_frames(self, cond: Options, video: Tensor) -> list[int]:
        pictures = cond.get("concat_latent_image")
        return [] if pictures is None else list(range(min(pictures.shape[2], video.shape[2])))
