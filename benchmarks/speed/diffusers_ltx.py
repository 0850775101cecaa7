"""GraphVid's baseline: the same weights in diffusers' LTX-Video, with the LoRA left unmerged in peft's layers."""

from collections.abc import Callable
from dataclasses import replace
from itertools import cycle
from typing import Any

import comfy.sample
import torch
from diffusers import LTXVideoTransformer3DModel
from peft import LoraConfig, set_peft_model_state_dict
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from stagewright.graphvid.adapter import LORA_PREFIX, Adapter
from stagewright.host.graphvid.conditioning import MARKS
from stagewright.training.trainee import LORA_TARGETS, Backbone

from .measuring import DEVICE, DTYPE
from .models import SIGMAS

_RENAMED = {"patchify_proj": "proj_in", "adaln_single": "time_embed", "q_norm": "norm_q", "k_norm": "norm_k"}


def _network_like(ours: Any) -> Any:
    sizes = ("num_attention_heads", "attention_head_dim", "cross_attention_dim", "caption_channels", "num_layers")
    with torch.device("meta"):
        network: Any = LTXVideoTransformer3DModel(**{name: getattr(ours, name) for name in sizes})
    weights = {
        ".".join(_RENAMED.get(part, part) for part in name.split(".")): tensor.to(DEVICE, DTYPE, copy=True)
        for name, tensor in ours.state_dict().items()
    }
    network.load_state_dict(weights, assign=True)
    return network.requires_grad_(False)


def _velocity(network: Any, latent: Tensor, sigma: Tensor, context: Tensor, mask: Tensor, fps: float) -> Tensor:
    """As `Backbone.velocity`. A timestep for each token is how diffusers' pipeline holds the first frame."""
    frames, height, width = latent.shape[2:]
    timestep = 1000 * sigma.repeat_interleave(height * width, dim=1)
    tokens = network(latent.flatten(2).mT, context, timestep, mask, frames, height, width, (8 / fps, 32, 32)).sample
    return tokens.mT.reshape(latent.shape)


def backbone_like(ours: Backbone) -> Backbone:
    """For our own trainer, which then differs only in the model: with no `blocks`, it leaves diffusers' as they are."""
    network = _network_like(ours.module)
    network.enable_gradient_checkpointing()
    return replace(ours, module=network, blocks=(), velocity=lambda *inputs: _velocity(network, *inputs))


def _padded(sides: list[Tensor]) -> Tensor:
    """One batch, at no less than the 128 tokens to which diffusers' pipeline pads."""
    return pad_sequence([*sides, sides[0].new_zeros(128, *sides[0].shape[1:])], batch_first=True)[:-1].to(DEVICE)


def sampling_step(
    model: Any, adapter: Adapter, positive: Any, negative: Any, latent: dict[str, Tensor], cfg: float, seed: int
) -> Callable[[], Tensor]:
    """As `stepping`. `model` is the plain one. The rest is GraphVid Apply's, so both sides read the same tokens."""
    network, sizes = _network_like(model.model.diffusion_model), adapter.card.sizes
    network.add_adapter(LoraConfig(r=sizes.rank, lora_alpha=int(sizes.alpha), target_modules=LORA_TARGETS))
    lora = {name.removeprefix(LORA_PREFIX): tensor for name, tensor in adapter.lora().items() if ".lora_" in name}
    set_peft_model_state_dict(network, lora)
    contexts, options = zip(positive[0], negative[0], strict=True)
    context = _padded([each[0] for each in contexts]).to(DTYPE)
    mask = _padded([side["attention_mask"][0] for side in options])
    start, free = latent["samples"], latent["noise_mask"]
    x, free = torch.lerp(start, comfy.sample.prepare_noise(start, seed), free).to(DEVICE), free.to(DEVICE)
    marks = torch.cat([side["model_conds"][MARKS].cond for side in options]).to(DEVICE) * (1 - free)
    levels = cycle(SIGMAS[:-1].to(DEVICE))

    @torch.inference_mode()
    def step() -> Tensor:
        sigma = next(levels) * free
        inputs = (x + marks).to(DTYPE), sigma.view(1, -1).expand(2, -1), context, mask, options[0]["frame_rate"]
        told, untold = _velocity(network, *inputs).float()
        return x - sigma * torch.lerp(untold, told, cfg)

    return step
