"""Wan VACE. Its control blocks attend as Wan's own do, and are steered alike."""

from functools import cached_property
from itertools import takewhile
from typing import Any

import comfy.latent_formats
import comfy.model_base
import torch
from torch import Tensor

from .base import Options
from .wan import Wan


class WanVace(Wan):
    name = "Wan VACE"

    @staticmethod
    def matches(model: Any) -> bool:
        return type(model) is comfy.model_base.WAN21_Vace

    @cached_property
    def reference_frames(self) -> int:
        """WanVaceToVideo puts a reference image before the timeline, and tells only its `trim_latent` output so.

        Such a frame is known by its second 16 channels: they hold the latent format's zero, where any frame of a
        control video holds an encoded picture.
        """
        zero = comfy.latent_formats.Wan21().process_out(torch.zeros(1, 16, 1, 1, 1))[:, :, 0]

        def is_reference(frame: Tensor) -> bool:
            return torch.allclose(frame[:, 16:].float().cpu(), zero, rtol=0.01)  # it may have been rounded to 16 bits

        controls = [control for cond in self.conds for control in cond.get("vace_frames", ())]
        return max((len(list(takewhile(is_reference, control.unbind(2)))) for control in controls), default=0)

    def given_frames(self, cond: Options, video: Tensor) -> list[int]:
        """Those with any part outside the control mask, which VACE is to keep as it is."""
        least = [mask[:, :, -video.shape[2] :].amin((0, 1, 3, 4)) for mask in cond.get("vace_mask", ())]
        return [frame for each in least for frame, value in enumerate(each.tolist()) if value < 1]
