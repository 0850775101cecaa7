"""LTX-Video, 2B and 13B."""

from typing import Any

import comfy.model_base
from torch import Tensor

from .base import Family, Options, Spotter, Tokens
from .wan import Wan


class LtxVideo(Family):
    name = "LTX-Video"
    tuning = Wan.tuning  # nothing is published for LTX; Wan is the nearest flow model that has evidence

    @staticmethod
    def matches(model: Any) -> bool:
        return type(model) is comfy.model_base.LTXV

    def spotter(self, x: Tensor, text_length: int, extra_conds: Options) -> Spotter:
        sequence = 0

        def spot(q: Tensor, k: Tensor, mask: Tensor | None, options: Options) -> Tokens | None:
            # The first call is self-attention, whose keys are the whole sequence. With a guide it is masked too, but
            # then it comes in parts, so only the text is attended by the whole sequence under a mask.
            nonlocal sequence
            sequence = sequence or k.shape[1]
            is_text = mask is not None and q.shape[1] == sequence and k.shape[1] == text_length
            return Tokens((1, 1)) if is_text else None

        return spot

    def guide_frames(self, cond: Options, video: Tensor) -> int:
        guide_tokens = cond.get("keyframe_idxs")
        return 0 if guide_tokens is None else guide_tokens.shape[2] // (video.shape[3] * video.shape[4])
