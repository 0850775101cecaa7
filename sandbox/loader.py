"""The node that loads the sandbox. Everything after it is a stock node or one of ours, with no special case."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

import comfy.latent_formats
import comfy.sd
import torch
from comfy.patcher_extension import WrappersMP
from comfy_api.latest import io
from torch import Tensor

from . import codec, text
from .sockets import model_outputs, text_encoder_folder

WEIGHTS = Path(__file__).with_name("wan.safetensors")
# Tuned on this toy, and so attached to its MODEL alone. The fields are those of stagewright.steering.tuning.
TUNING = {
    "route_above": 0.3,
    "boost": 1.6,
    "contrast_above": 0.8,
    "contrast": 1.2,
    "contrast_limit": 3.0,
    "carry_above": 0.65,
    "carry_blend": 1.0,
    "carry_gain": 4.0,
    "carry_full": 0.7,
    "carry_bins": 3,
    "carry_apart": 3.0,
    "drag_above": 0.78,
    "hold_above": 0.78,
    "drag_blur": 1.0,
}


class _FoldedPixels(comfy.latent_formats.LatentFormat):
    latent_channels = codec.CHANNELS
    latent_dimensions = 3
    spacial_downscale_ratio = codec.ZOOM * codec.CELL
    temporal_downscale_ratio = codec.STRIDE
    latent_rgb_factors: ClassVar = (
        torch.eye(3).repeat_interleave(codec.CELL**2, 0).repeat(codec.STRIDE, 1) / 16
    ).tolist()


def _velocity(forward: Callable[..., Tensor], x: Tensor, timestep: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    """The network predicts the clean video, and Wan's samplers expect noise minus clean."""
    sigma = timestep.reshape(len(x), 1, -1, 1, 1) / 1000
    return (x - forward(x, timestep, *args, **kwargs)) / sigma.clamp(min=1e-4)


def load_model(weights: Path) -> Any:
    model = comfy.sd.load_diffusion_model(str(weights), model_options={"dtype": torch.float32})
    model.model.latent_format = _FoldedPixels()
    model.model.model_sampling.set_parameters(shift=3.0)  # Wan's 8 leaves too few steps for detail this small
    model.add_wrapper_with_key(WrappersMP.DIFFUSION_MODEL, "stagewright_sandbox", _velocity)
    model.model_options["stagewright_tuning"] = dict(TUNING)
    return model


class SandboxLoader(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="StagewrightSandboxLoader",
            display_name="Sandbox Model Loader",
            category="Stagewright",
            description="A miniature video model of coloured shapes that runs on any CPU. Sample it at 384 x 256, "
            "17 frames. Its text encoder, flan-t5-small (308 MB), is downloaded on first use.",
            outputs=model_outputs(),
            hidden=[io.Hidden.unique_id],
        )

    @classmethod
    def execute(cls) -> io.NodeOutput:
        clip = text.load_clip(text_encoder_folder(cls.hidden.unique_id))
        return io.NodeOutput(load_model(WEIGHTS), clip, codec.Codec())
