"""HunyuanVideo 1.0 and 1.5: text-to-video and image-to-video. Text and video share one attention."""

import math
from dataclasses import replace
from typing import Any

import comfy.model_base
from torch import Tensor

from .base import Family, Options, Spotter, Tokens
from .wan import Wan


class HunyuanVideo(Family):
    name = "HunyuanVideo 1.0 and 1.5"
    # Wan's windows, which are for a shift of 3, cut to the same share of the steps at this model's shift of 7.
    tuning = replace(Wan.tuning, route_above=0.82, contrast_above=0.955, carry_above=0.978)

    @staticmethod
    def matches(model: Any) -> bool:
        # Not 1.5's upscaler, which is given its layout, nor HunyuanImage.
        models = comfy.model_base
        return type(model) in (
            models.HunyuanVideo,
            models.HunyuanVideoI2V,
            models.HunyuanVideoSkyreelsI2V,
            models.HunyuanVideo15,
        )

    def spotter(self, x: Tensor, text_length: int, extra_conds: Options) -> Spotter:
        patch = self.model.diffusion_model.patch_size
        # The sequence is 1.5's picture and byT5 tokens, the prompt, a reference picture, the video.
        pictures = [x, *([extra_conds["ref_latent"]] if "ref_latent" in extra_conds else [])]
        after_prompt = sum(math.prod(picture.shape[2:]) for picture in pictures) // math.prod(patch)

        def spot(q: Tensor, k: Tensor, mask: Tensor | None, options: Options) -> Tokens | None:
            end = k.shape[2] - after_prompt
            if end < text_length or q.shape != k.shape:
                return None  # the token refiner, which sees only the text
            return Tokens((patch[1], patch[2]), prompt=range(end - text_length, end))

        return spot
