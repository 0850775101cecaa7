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
        """Those with any part outside the control mask, which VACE is to keep as it is.

        The node samples that mask at one video frame in four, which misses a lone first or last picture. So an end
        also counts if its kept and its free channels differ: where there is no picture, both hold the same grey.
        """
        given, frames = [], video.shape[2]
        for control, mask in zip(cond.get("vace_frames", ()), cond.get("vace_mask", ()), strict=False):
            least = mask[:, :, -frames:].amin((0, 1, 3, 4)).tolist()
            kept, free = control[:, :, -frames:].chunk(2, dim=1)
            given += [frame for frame, value in enumerate(least) if value < 1]
            given += [end for end in (0, kept.shape[2] - 1) if not kept[:, :, end].allclose(free[:, :, end], atol=0.1)]
        return given
