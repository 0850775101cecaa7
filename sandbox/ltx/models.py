"""The miniature as ComfyUI's MODEL, CLIP and VAE. `--loader sandbox.ltx.models:load` gives them to the commands."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import comfy.latent_formats
import comfy.sd
import torch
from comfy.patcher_extension import WrappersMP
from torch import Tensor

from .. import text
from . import codec

WEIGHTS = Path(__file__).with_name("model.safetensors")
ADAPTERS = Path(__file__).with_name("adapters")


class _Waves(comfy.latent_formats.LTXV):
    def __init__(self) -> None:
        """The preview shows each cell's mean colour, which is its first wave."""
        self.latent_rgb_factors = (2 * torch.eye(codec.CHANNELS, 3) / codec.MEAN_GAIN).tolist()
        self.latent_rgb_factors_bias = [0.0] * 3


def _velocity(forward: Callable[..., Tensor], x: Tensor, timestep: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    """The network predicts the clean video, and LTX's samplers and trainer expect noise minus clean."""
    sigma = timestep.reshape(len(x), 1, -1).clamp(min=1e-4)
    return ((x.float() - forward(x, timestep, *args, **kwargs)).flatten(2) / sigma).view(x.shape)


def load_model(path: Path = WEIGHTS) -> Any:
    model = comfy.sd.load_diffusion_model(str(path), model_options={"dtype": torch.float32})
    model.model.latent_format = _Waves()
    model.add_wrapper_with_key(WrappersMP.DIFFUSION_MODEL, "stagewright_sandbox", _velocity)
    return model


def load_clip(folder: Path | None = None) -> Any:
    clip = text.load_clip(folder)
    clip.cond_stage_model.t5.return_attention_masks = True  # as LTX's own does
    return clip


def load(text_folder: Path | None = None) -> tuple[Any, Any, codec.Codec]:
    return load_model(), load_clip(text_folder), codec.Codec()
