"""LTX-2 and 2.3. The audio has its own tokens and its own attention to the text, and neither patch touches them."""

from typing import Any

import comfy.model_base
from torch import Tensor

from .base import Options, Spotter, Tokens
from .ltx import LtxVideo


class Ltx2(LtxVideo):
    name = "LTX-2"
    extends_prompt = True  # the connector fills it to 1,024 tokens with registers

    @staticmethod
    def matches(model: Any) -> bool:
        return type(model) is comfy.model_base.LTXAV

    def spotter(self, x: Tensor, text_length: int, extra_conds: Options) -> Spotter:
        video_width = self.model.diffusion_model.inner_dim
        sequence = asked = 0

        def spot(q: Tensor, k: Tensor, mask: Tensor | None, options: Options) -> Tokens | None:
            nonlocal sequence, asked
            if q.shape[2] != video_width:
                return None  # every call that involves the audio has the audio's width
            # The video attends to itself, in parts if it has a guide, and then to the text. The text has no mask, so
            # where both are equally long only that order tells them apart.
            sequence = sequence or k.shape[1]
            is_second = asked // sequence % 2 == 1
            asked += q.shape[1]
            is_text = k.shape[1] == text_length and q.shape[1] == sequence and (is_second or sequence != text_length)
            return Tokens((1, 1)) if is_text else None

        return spot
