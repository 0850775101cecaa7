"""SD1.5 and SDXL UNets with the batch as frames, as AnimateDiff uses them."""

import itertools
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import comfy.ldm.modules.attention
import comfy.supported_models
from torch import Tensor

from .base import Family, Options, Spotter, Tokens, as_flow_level
from .wan import Wan


class UNet(Family):
    name = "SD1.5 and SDXL"
    # Routing for about the first quarter of the schedule, as LVD guides; contrast for FreeTraj's first eighth.
    tuning = replace(Wan.tuning, route_above=0.85, contrast_above=0.94)
    frames_are_rows = True

    @staticmethod
    def matches(model: Any) -> bool:
        return isinstance(model.model_config, comfy.supported_models.SD15 | comfy.supported_models.SDXL)

    def as_video(self, latent: Tensor) -> Tensor:
        return latent.transpose(0, 1)[None]

    def noise_level(self, sigma: float) -> float:
        return as_flow_level(sigma, self.model)

    def spotter(self, x: Tensor, text_length: int, extra_conds: Options) -> Spotter:
        turns = itertools.cycle([False, True])

        def spot(q: Tensor, k: Tensor, mask: Tensor | None, options: Options) -> Tokens | None:
            if "activations_shape" not in options or k.shape[1] != text_length:
                return None
            rows, _, height, width = options["activations_shape"]
            if q.shape[:2] != (rows, height * width):
                return None  # a motion module's attention along time
            if height * width == text_length and not next(turns):
                return None  # self-attention comes first, and at 7 x 11 it is as long as the text
            return Tokens((x.shape[2] / height, x.shape[3] / width))

        return spot

    def cover_bypasses(self, options: dict[str, Any], steer: Callable[..., Tensor]) -> None:
        """IP-Adapter and its like replace the text attention and add their own term. Ours is added in the same way."""

        def with_steering(patch: Callable[..., Tensor], q: Tensor, k: Tensor, v: Tensor, extra: Options) -> Tensor:
            kernel, heads = comfy.ldm.modules.attention.optimized_attention, extra["n_heads"]
            steered = steer(kernel, q, k, v, heads, transformer_options=extra, _inside_attn_wrapper=True)
            return patch(q, k, v, {**extra, **unsteered}) + steered - kernel(q, k, v, heads)

        unsteered = {"optimized_attention_override": options["optimized_attention_override"]}
        replaced = options.get("patches_replace", {})
        if "attn2" in replaced:
            covered = {block: partial(with_steering, patch) for block, patch in replaced["attn2"].items()}
            options["patches_replace"] = {**replaced, "attn2": covered}
