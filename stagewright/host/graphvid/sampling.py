"""ComfyUI's own sampling, with its progress bar, previews and Cancel, on LTX-Video's noise levels."""

import comfy.sample
import comfy.samplers
import comfy.utils
import latent_preview
from torch import Tensor

from ...graphvid.schedule import sampling_sigmas
from .applying import Applied


def sample(applied: Applied, seed: int, steps: int, cfg: float, sampler_name: str) -> dict[str, Tensor]:
    start = applied.latent["samples"]
    samples = comfy.sample.sample_custom(
        applied.model,
        comfy.sample.prepare_noise(start, seed),
        cfg,
        comfy.samplers.sampler_object(sampler_name),
        sampling_sigmas(steps, start),
        applied.positive,
        applied.negative,
        start,
        noise_mask=applied.latent["noise_mask"],
        callback=latent_preview.prepare_callback(applied.model, steps),
        disable_pbar=not comfy.utils.PROGRESS_BAR_ENABLED,
        seed=seed,
    )
    return {**applied.latent, "samples": samples}
