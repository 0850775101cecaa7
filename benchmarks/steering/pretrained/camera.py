"""A text-to-video model, loaded and sampled as ComfyUI's own templates do, with or without the steering nodes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from harness.inprocess import boot, run_node
from stagewright.errors import StagewrightError
from stagewright.host.standalone import load_models
from stagewright.scene import Scene

from ...sandbox_shots import SAMPLING, SIZE

METHODS = {"none": None, "movi": "MOVi", "default": "default"}  # the nodes' method


@dataclass(frozen=True)
class Settings:
    width: int
    height: int
    length: int
    steps: int
    cfg: float
    fps: float


# By ComfyUI's class of model: its text encoder's type, and its stock template's settings for about two seconds.
_MODELS = {
    "WAN21_T2V": ("WAN", Settings(832, 480, 33, steps=30, cfg=6, fps=16)),
    "WAN22_T2V": ("WAN", Settings(1280, 704, 49, steps=20, cfg=5, fps=24)),
    "LTXV": ("LTXV", Settings(768, 512, 49, steps=30, cfg=3, fps=25)),
}


@dataclass(frozen=True)
class Camera:
    model: Any
    clip: Any
    vae: Any
    settings: Settings

    def film(self, scene: Scene, method: str, seed: int, avoid: str) -> Tensor:
        """[F, H, W, 3]."""
        model, settings = self.model, self.settings
        scene = run_node("StagewrightSceneBuilder", scene_json=scene.to_json())[0]
        if METHODS[method]:
            steering = {"scene": scene, "method": METHODS[method]}
            model, positive = run_node("StagewrightAttention", model=model, clip=self.clip, **steering).args
            model = run_node("StagewrightNoiseFlow", model=model, **steering)[0]
        else:
            positive = run_node("CLIPTextEncode", clip=self.clip, text=scene.prompt)[0]
        texts = {"positive": positive, "negative": run_node("CLIPTextEncode", clip=self.clip, text=avoid)[0]}
        latent = {"samples": torch.zeros(self._latent_shape())}
        if _class_of(model) == "LTXV":
            texts = dict(zip(texts, run_node("LTXVConditioning", frame_rate=settings.fps, **texts).args, strict=True))
            sigmas = run_node("LTXVScheduler", steps=settings.steps, latent=latent)[0]
        else:
            sigmas = run_node("BasicScheduler", model=model, scheduler="simple", steps=settings.steps)[0]
        sampling = {"sampler": run_node("KSamplerSelect", sampler_name="euler")[0], "sigmas": sigmas, **texts}
        samples = run_node(
            "SamplerCustom", model=model, noise_seed=seed, cfg=settings.cfg, latent_image=latent, **sampling
        )
        return run_node("VAEDecode", samples=samples[0], vae=self.vae)[0]

    def _latent_shape(self) -> tuple[int, ...]:
        form, size = self.model.get_model_object("latent_format"), self.settings
        frames, cell = (size.length - 1) // form.temporal_downscale_ratio + 1, form.spacial_downscale_ratio
        return 1, form.latent_channels, frames, size.height // cell, size.width // cell


def sandbox_camera() -> Camera:
    sampling: dict[str, Any] = SAMPLING
    model, clip, vae = run_node("StagewrightSandboxLoader").args
    return Camera(model, clip, vae, Settings(**SIZE, steps=sampling["steps"], cfg=sampling["cfg"], fps=8))


def load_camera(checkpoint: Path, text_encoder: Path | None, vae_file: Path | None) -> Camera:
    if text_encoder is None or not text_encoder.is_file():
        raise StagewrightError(
            f"--text-encoder is {text_encoder}. Give the file of UMT5-XXL for Wan, or T5-XXL for LTX."
        )
    boot()
    import comfy.sd

    model, _, vae = load_models(checkpoint, None, vae_file, None)
    if _class_of(model) not in _MODELS:
        raise StagewrightError(
            f"--checkpoint holds a {_class_of(model)}. Give a text-to-video Wan 2.1, Wan 2.2 5B or LTX-Video."
        )
    if vae is None or vae.latent_channels != model.get_model_object("latent_format").latent_channels:
        raise StagewrightError(f"--vae is {vae_file}, and {checkpoint.name} needs its own model's VAE. Give that file.")
    kind, settings = _MODELS[_class_of(model)]
    return Camera(model, comfy.sd.load_clip([str(text_encoder)], clip_type=comfy.sd.CLIPType[kind]), vae, settings)


def _class_of(model: Any) -> str:
    return type(model.model.model_config).__name__
