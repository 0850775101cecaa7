"""Hooks noise flow and carry into a sampling run."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from comfy.patcher_extension import WrappersMP
from torch import Tensor

from ..scene import Scene
from ..steering.carry import Carry
from ..steering.noise import LowPass, reinitialise
from ..steering.tuning import Tuning
from .families import tuning_of
from .run import Run, patch_model, skipped_hooks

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
        self.level: float | None = None
        self.held: tuple[Tensor, Tensor] | None = None  # the given latent and its denoise mask

    def wrappers(self) -> dict[str, Callable[..., Any]]:
        if not self.pending:
            return {}
        carrying = {WrappersMP.APPLY_MODEL: self._note_level, WrappersMP.PREDICT_NOISE: self._predict}
        return {WrappersMP.SAMPLER_SAMPLE: self._sample, **(carrying if self.settings.tuning else {})}

    def check_fired(self) -> None:
        if self.pending:
            raise skipped_hooks(NODE, "the sampler's noise")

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
        video = self.run.timeline(noise)
        keep_variance = settings.tuning is not None
        video.copy_(reinitialise(video.cpu(), self.run.grid, settings.low_pass, settings.strength, keep_variance))
        if settings.tuning:
            self.carry = Carry(self.run.grid, self.run.free_cells(video, mask), settings.tuning)
            self.held = None if mask is None else (self.run.timeline(latent), self.run.timeline(mask))
        return executor(guider, sigmas, extra, callback, noise, latent, mask, *args)

    def _note_level(self, executor: Any, x: Tensor, sigma: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        # Reading sigma waits for the GPU. Here that is nearly free, since the models begin with a wait of their own.
        self.level = self.run.level(float(sigma[0]))
        return executor(x, sigma, *args, **kwargs)

    def _predict(self, executor: Any, x: Tensor, sigma: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        self.level = None  # another pack may answer without calling the model
        clean = executor(x, sigma, *args, **kwargs)
        if self.carry and (self.level or self.run.level(float(sigma[0]))) > self.carry.above:
            clean = clean.clone()
            video = self.run.timeline(clean)
            # The prediction for a held picture is meaningless. Carry reads what the sampler will put in its place.
            seen = video if self.held is None else self.held[0].lerp(video, self.held[1])
            video.add_(self.carry(seen) - seen)
        return clean
