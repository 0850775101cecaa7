"""A private copy of a MODEL, and the switches that ComfyUI needs thrown before it can be trained."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import comfy.model_management
import torch
from comfy.ldm.modules.attention import attention_pytorch
from torch import Tensor

from ...errors import StagewrightError
from ...training.trainee import Backbone
from .models import describe_model


@contextmanager
def trainable(model: Any, precision: str) -> Iterator[Backbone]:
    """The copy is read again from the model's file, with the LoRAs that `model` carries merged in."""
    base, device = describe_model(model), model.load_device
    if model.cached_patcher_init is None or model.model.model_config.quant_config:
        raise StagewrightError(
            "model is quantised or comes from a loader that cannot read it a second time, so it cannot be trained on. "
            "Load the 16-bit file with Load Checkpoint. The adapter will work on the quantised model too."
        )
    if precision == "auto":
        precision = "bf16" if device.type == "cuda" and comfy.model_management.should_use_bf16(device) else "fp32"
    dtype = torch.bfloat16 if precision == "bf16" else torch.float32
    comfy.model_management.unload_all_models()
    was_training = comfy.model_management.in_training
    # Nodes run in inference mode, and only with `in_training` does the model use a RoPE that has a gradient.
    with torch.inference_mode(False), torch.enable_grad():
        network = _copy(model).to(device, dtype)
        options = {"wrappers": model.wrappers, "optimized_attention_override": _differentiable_attention}

        def velocity(latent: Tensor, sigma: Tensor, context: Tensor, mask: Tensor, fps: float) -> Tensor:
            per_token = sigma.repeat_interleave(latent.shape[3] * latent.shape[4], dim=1)
            return network(latent, per_token, context, mask.long(), frame_rate=fps, transformer_options=options)

        name = Path(str(model.cached_patcher_init[1][0])).name
        comfy.model_management.in_training = True
        try:
            yield Backbone(name, base, network, network.transformer_blocks, device, dtype, velocity)
        finally:
            comfy.model_management.in_training = was_training
            network.zero_grad()
            network.to("meta")  # frees the memory now, though a traceback or a cycle may still hold the module


def _copy(model: Any) -> Any:
    load, arguments, *output = model.cached_patcher_init
    loaded = load(*arguments, disable_dynamic=True)
    twin = loaded[output[0]] if output else loaded
    # A loader may put it straight on the GPU. ComfyUI must let go of it, or it could unload it in mid-training.
    comfy.model_management.unload_all_models()
    twin.patches = dict(model.patches)
    with torch.no_grad():
        for key in twin.patches:
            twin.patch_weight_to_device(key, twin.offload_device)
    twin.backup.clear()
    return twin.model.diffusion_model


def _differentiable_attention(_chosen: Any, *args: Any, **kwargs: Any) -> Tensor:
    """Whatever ComfyUI was started with: Sage and the split kernels have no backward pass."""
    return attention_pytorch(*args, **kwargs)
