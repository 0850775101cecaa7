"""MiniMax H3. Text, keyframes, references, audio and video share one attention, in that order."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import comfy.model_base
import numpy as np
from comfy.ldm.minimax.model import FRAME_PER_TOKEN
from torch import Tensor

from ...scene import Motion, Scene, solve
from ...steering.grid import LatentGrid
from .base import Family, Options, Spotter, Tokens
from .wan import Wan


class MiniMaxH3(Family):
    name = "MiniMax H3"
    # Wan's windows, which are for a shift of 3, cut to the same share of the steps at this model's shift of 12.
    tuning = replace(Wan.tuning, route_above=0.89, contrast_above=0.973, carry_above=0.987)

    @staticmethod
    def matches(model: Any) -> bool:
        return type(model) is comfy.model_base.MiniMaxH3

    def spotter(self, x: Tensor, text_length: int, extra_conds: Options) -> Spotter:
        sequence = extra_conds["minimax_payload"]["layout"].seq_len
        tokens = Tokens(self.model.diffusion_model.patch_size[1:], prompt=range(text_length))
        return lambda q, k, mask, options: tokens if q.shape[2] == k.shape[2] == sequence else None

    def given_frames(self, cond: Options, video: Tensor) -> list[int]:
        return [video.shape[2] - 1 if frame else 0 for frame in _keyframes(cond)]

    def grid(self, scene: Scene, frames: int, height: int, width: int, stride: int) -> LatentGrid:
        stretched = any(0 in _keyframes(cond) for cond in self.conds)
        return _ClipGrid(scene, frames, height, width, stride, stretched)


def _keyframes(cond: Options) -> list[int]:
    """Video frames. ComfyUI allows only the first and the last."""
    return [keyframe["resolved_frame_index"] for keyframe in cond.get("minimax_keyframes", ())]


@dataclass(frozen=True)
class _ClipGrid(LatentGrid):
    """H3 encodes clips of 17 frames, and each begins with a latent frame that spans one video frame."""

    stretched: bool  # H3's node stretches a first frame to the video, where other models' nodes crop it

    @cached_property
    def _spans(self) -> np.ndarray:
        lengths = np.resize(FRAME_PER_TOKEN, self.frames)[:, None]
        return lengths.cumsum(0) - 1 - np.minimum(np.arange(self.stride), lengths - 1)

    @cached_property
    def motion(self) -> Motion:
        motion = solve(self.scene, int(self._spans.max()) + 1)
        return motion if self.stretched else motion.cropped(self.width / self.height)
