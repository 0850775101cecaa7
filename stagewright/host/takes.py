"""Drafts of a shot from several seeds, and the finished take of one. Both run the stock KSampler's own function.

A draft is the start of its take: the sampler runs on the whole schedule and is stopped. The winner is sampled again
from the beginning, because samplers and patches hold state that a resumed run would not have.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import comfy.model_management
import nodes
import numpy as np
import torch
from comfy.patcher_extension import WrappersMP
from torch import Tensor

from ..errors import StagewrightError
from .families import FAMILIES

DRAFT_SHARE = 0.3  # of the steps, unless the artist says how many
Latent = dict[str, Any]


@dataclass(frozen=True)
class Sampling:
    """KSampler's inputs, less the seed."""

    model: Any
    positive: Any
    negative: Any
    latent: Latent
    steps: int
    cfg: float
    sampler_name: str
    scheduler: str
    denoise: float

    def take(self, seed: int, model: Any = None) -> Latent:
        return nodes.common_ksampler(**{**vars(self), "model": model or self.model}, seed=seed)[0]


@dataclass(frozen=True)
class Drafts:
    sampling: Sampling
    steps: int
    seeds: list[int]
    latents: list[Latent]  # each take's predicted clean video
    length: int  # of the video, in frames
    frames: list[int]  # that were decoded
    images: Tensor  # [takes * frames, H, W, C]

    def finish(self, take: int) -> Latent:
        return self.latents[take] if self.steps == self.sampling.steps else self.sampling.take(self.seeds[take])


def draft_takes(
    sampling: Sampling, vae: Any, seed: int, takes: int, steps: int, frames: int, say: Callable[[str], None]
) -> Drafts:
    """One take at a time, and all of them before any is decoded, so that the model and the VAE swap places once."""
    start = _video_of(sampling.latent)
    if start.ndim == 5 and len(start) > 1:
        raise StagewrightError(
            f"latent_image is a batch of {len(start)} videos. Set its batch_size to 1, and use takes."
        )
    steps = min(steps or max(round(DRAFT_SHARE * sampling.steps), 1), sampling.steps)
    seeds, latents = [(seed + take) % 2**64 for take in range(takes)], []
    for take, own_seed in enumerate(seeds):
        comfy.model_management.throw_exception_if_processing_interrupted()
        say(f"Drafting take {take + 1} of {takes}: {steps} of {sampling.steps} steps")
        latents.append(sampling.take(own_seed, _stopping(sampling, steps, take, takes)))
    say("Decoding the drafts")
    clips = [_some_frames(vae, _timeline(sampling, _video_of(latent)), frames) for latent in latents]
    length, images = clips[0][0], torch.cat([images for _, images in clips])
    chosen = _spread(length, frames).tolist()
    say(f"Seeds {seeds[0]} to {seeds[-1]}, {steps} of {sampling.steps} steps, {len(chosen)} frames of each")
    return Drafts(sampling, steps, seeds, latents, length, chosen, images)


class _Drafted(Exception):
    """Carries the predicted clean video out of the sampler's loop."""


def _stopping(sampling: Sampling, steps: int, take: int, takes: int) -> Any:
    """The model, such that any sampler gives its predicted clean video after so many steps."""

    def sample(executor: Any, guider: Any, sigmas: Tensor, extra: Any, callback: Any, *args: Any) -> Tensor:
        def watch(step: int, clean: Tensor, x: Tensor, total: int) -> None:
            callback(take * steps + step, clean, x, takes * steps)  # one progress bar for all takes
            if steps < sampling.steps and step + 1 >= steps:
                raise _Drafted(clean)

        try:
            return executor(guider, sigmas, extra, watch, *args)
        except _Drafted as drafted:
            return drafted.args[0]

    model = sampling.model.clone()
    model.add_wrapper_with_key(WrappersMP.SAMPLER_SAMPLE, "Draft Takes", sample)
    return model


def _video_of(latent: Latent) -> Tensor:
    samples = latent["samples"]
    return samples.unbind()[0] if samples.is_nested else samples  # the rest is sound


def _timeline(sampling: Sampling, samples: Tensor) -> Tensor:
    """[1, C, T, H, W], without reference and guide frames. An image model's frames are its batch."""
    model, conds = sampling.model.model, [cond for _, cond in sampling.positive]
    family = next((family(model, conds) for family in FAMILIES if family.matches(model)), None)
    if family is None:  # it cannot be steered, but its takes can be judged
        return samples if samples.ndim == 5 else samples.transpose(0, 1)[None]
    video = family.as_video(samples)
    return video[:, :, : video.shape[2] - max(family.guide_frames(cond, video) for cond in conds)]


def _spread(length: int, count: int) -> np.ndarray:
    return np.unique(np.linspace(0, length - 1, count).round().astype(int))


def _some_frames(vae: Any, video: Tensor, count: int) -> tuple[int, Tensor]:
    """The video's length, and so many evenly spread frames of it. Only the stretches that hold them are decoded."""
    comfy.model_management.throw_exception_if_processing_interrupted()
    stride = vae.temporal_compression_decode() or 1
    length = (video.shape[2] - 1) * stride + 1
    frames = _spread(length, count)
    holders = -(-frames // stride)
    if stride == 1:
        return length, torch.cat([_decode(vae, video[:, :, holder : holder + 1]) for holder in holders])
    # A causal VAE reads the first latent frame that it is given as a still, so each stretch starts one early.
    needed = np.unique([(holders - 1).clip(min=0), holders])
    parts = []
    for stretch in np.split(needed, np.flatnonzero(np.diff(needed) > 1) + 1):
        first, last = stretch[0], stretch[-1]
        decoded = _decode(vae, video[:, :, first : last + 1])
        if len(decoded) != (last - first) * stride + 1:  # this VAE groups frames in another way
            whole = _decode(vae, video)
            return len(whole), whole[_spread(len(whole), count).tolist()]
        parts.append(decoded[(frames[(first <= holders) & (holders <= last)] - first * stride).tolist()])
    return length, torch.cat(parts)


def _decode(vae: Any, video: Tensor) -> Tensor:
    decoded = vae.decode(video)
    return decoded.reshape(-1, *decoded.shape[-3:])
