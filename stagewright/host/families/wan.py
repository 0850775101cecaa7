"""Wan 2.1 and 2.2: text-to-video and image-to-video, 1.3B to 14B."""

import itertools
from typing import Any

import comfy.model_base
from torch import Tensor

from ...steering.tuning import Tuning
from .base import Family, Options, Spotter, Tokens


class Wan(Family):
    name = "Wan 2.1 and 2.2"
    # Routing as published for Wan 2.1: DiTraj's window and NUMINA's bias. Contrast and carry have no such evidence,
    # so they are short and weak.
    tuning = Tuning(
        route_above=0.67,
        boost=1.4,
        contrast_above=0.9,
        contrast=0.5,
        contrast_limit=1.25,
        carry_above=0.95,
        carry_blend=0.3,
        carry_gain=1.0,
        carry_bins=2,
    )

    @staticmethod
    def matches(model: Any) -> bool:
        # Not their subclasses, which add reference frames or attention calls of their own.
        return type(model) in (comfy.model_base.WAN21, comfy.model_base.WAN22)

    def spotter(self, x: Tensor, text_length: int, extra_conds: Options) -> Spotter:
        network = self.model.diffusion_model
        # A block attends to the video, to the picture's CLIP tokens, and to the text. Where two are equally long,
        # their order decides. Given no CLIP tokens, the picture's branch reads the text as well.
        reads_text = [False, *(["clip_fea" not in extra_conds] if network.model_type == "i2v" else []), True]
        turns = itertools.cycle(reads_text)
        picture_length = extra_conds["clip_fea"].shape[1] if "clip_fea" in extra_conds else None
        has_reference = network.ref_conv is not None and "reference_latent" in extra_conds

        def spot(q: Tensor, k: Tensor, mask: Tensor | None, options: Options) -> Tokens | None:
            _, height, width = options["grid_sizes"]
            lengths_tell = text_length not in (q.shape[1], picture_length)
            if (lengths_tell or next(turns)) and k.shape[1] == text_length:
                return Tokens(network.patch_size[1:], start=height * width * has_reference)
            return None

        return spot
