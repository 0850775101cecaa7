"""Hooks noise flow and carry into a sampling run."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from comfy.patcher_extension import WrappersMP
from torch import Tensor

from ..errors import StagewrightError
from ..scene import Scene
from ..steering.carry import Carry
from ..steering.noise import LowPass, reinitialise
from ..steering.tuning import Tuning
from .families import tuning_of
from .run import Run, patch_model

NODE = "Noise Flow Reinit"


@dataclass(frozen=True)
class _Settings:
    low_pass: LowPass
    strength: float
    tuning: Tuning | None  # None is the paper's method: its mixing weights, and no carry


def patch_noise(model: Any, scene: Scene, strength: float, low_pass: LowPass, as_paper: bool) -> Any:
    settings = _Settings(low_pass, strength, None if as_paper else tuning_of(model).at_strength(strength))
    return patch_model(model, NODE, scene, partial(_NoiseHooks, settings) if strength else None)


class _NoiseHooks:
    def __init__(self, settings: _Settings, run: Run) -> None:
        self.settings, self.run = settings, run
        # A later stage, such as Wan 2.2's second, continues from a noisy latent and is given zeros.
        self.pending = bool(run.noise.any())
        self.carry: Carry | None = None

    def wrappers(self) -> dict[str, Callable[..., Any]]:
        return (
            {WrappersMP.SAMPLER_SAMPLE: self._sample, WrappersMP.PREDICT_NOISE: self._predict} if self.pending else {}
        )

    def check_fired(self) -> None:
        if self.pending:
            raise StagewrightError(
                f"{NODE} never saw the sampler's noise, so the video is not steered. A custom sampler or guider "
                "skips ComfyUI's hooks: use a stock one."
            )

    def _timeline(self, latent: Tensor) -> Tensor:
        return self.run.family.as_video(latent)[:, :, : self.run.grid.frames]

    def _sample(
        self,
        executor: Any,
        guider: Any,
        sigmas: Tensor,
        extra: Any,
        callback: Any,
        noise: Tensor,
        latent: Tensor,
        mask: Tensor | None,
        *args: Any,
    ) -> Tensor:
        self.pending = False
        settings, noise = self.settings, noise.clone()
        video = self._timeline(noise)
        keep_variance = settings.tuning is not None
        video.copy_(reinitialise(video.cpu(), self.run.grid, settings.low_pass, settings.strength, keep_variance))
        if settings.tuning:
            self.carry = Carry(self.run.grid, self._free_cells(video, mask), settings.tuning)
        return executor(guider, sigmas, extra, callback, noise, latent, mask, *args)

    def _free_cells(self, video: Tensor, denoise_mask: Tensor | None) -> Tensor:
        """[B, 1, T, H, W] bool. LTX and Wan 5B hold a picture by a denoise mask; Wan 14B marks its frames instead."""
        free = torch.ones_like(video[:, :1], dtype=torch.bool)
        if denoise_mask is not None:
            free &= self._timeline(denoise_mask)[:, :1] == 1
        for cond in self.run.conds:
            if (marks := cond.get("concat_mask")) is not None and marks.ndim == 5:
                unmarked = marks.amin((0, 1, 3, 4))[: free.shape[2]].to(free.device) == 1
                free[:, :, : len(unmarked)] &= unmarked[:, None, None]
        return free

    def _predict(self, executor: Any, x: Tensor, sigma: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        # Read before the forward pass is queued: after it, reading sigma would wait for the GPU.
        level = self.run.family.noise_level(float(sigma[0]))
        clean = executor(x, sigma, *args, **kwargs)
        if self.carry and level > self.carry.above:
            clean = clean.clone()
            self._timeline(clean).copy_(self.carry(self._timeline(clean)))
        return clean
