"""The frozen model with what is trained around it: a peft LoRA inside, and the graph encoder in front."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import cast

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from ..graphvid.adapter import ENCODER_PREFIX, LORA_PREFIX
from ..graphvid.card import Base, Sizes
from ..graphvid.features import Features
from .residuals import make_differentiable
from .shortcuts import fuse_lora, skip_when_recomputing

LORA_TARGETS = ["to_q", "to_k", "to_v", "to_out.0"]
_LAST_LAYER = "ff.net.2"  # of a block
_LENGTH_STEP = 16  # attention kernels are planned anew for each length of context


@dataclass(frozen=True)
class Backbone:
    """A copy of the model that training may alter."""

    name: str
    base: Base
    module: nn.Module
    blocks: Sequence[nn.Module]
    device: torch.device
    dtype: torch.dtype
    # Latent [B, C, T, H, W], sigma [B, T], context [B, L, D], its mask [B, L] and fps -> noise minus clean.
    velocity: Callable[[Tensor, Tensor, Tensor, Tensor, float], Tensor]


@dataclass(frozen=True)
class Condition:
    prompt: Tensor  # [L, D]
    graph: Features
    graph_shown: bool = True


def _prepare_block(block: nn.Module, checkpointing: bool) -> None:
    for layer in block.modules():
        if hasattr(layer, "lora_A"):
            fuse_lora(layer)
    if checkpointing:
        skip_when_recomputing(block.get_submodule(_LAST_LAYER))
    make_differentiable(block, checkpointing)


class Trainee:
    def __init__(self, backbone: Backbone, sizes: Sizes, checkpointing: bool, seed: int) -> None:
        from peft import LoraConfig, inject_adapter_in_model

        from ..graphvid.encoder import GraphEncoder

        self.backbone, self.sizes = backbone, sizes
        config = LoraConfig(r=sizes.rank, lora_alpha=cast(int, sizes.alpha), target_modules=LORA_TARGETS)
        with torch.random.fork_rng(devices=[]):  # every process starts from the same weights
            torch.default_generator.manual_seed(seed)
            inject_adapter_in_model(config, backbone.module.requires_grad_(False))
            self.encoder = None if sizes.ablation == "no-graph" else GraphEncoder(sizes).to(backbone.device)
        # By their names in the adapter file.
        self.parameters: dict[str, Tensor] = {}
        for name, parameter in backbone.module.named_parameters():
            if parameter.requires_grad:
                parameter.data = parameter.data.float()  # peft gives them the frozen model's precision
                self.parameters[LORA_PREFIX + name.replace(".default.", ".")] = parameter
        if self.encoder:
            self.parameters |= dict(self.encoder.named_parameters(ENCODER_PREFIX.rstrip(".")))
        for block in backbone.blocks:
            _prepare_block(block, checkpointing)

    def tensors(self) -> dict[str, Tensor]:
        """The adapter file's. Without an alpha tensor, ComfyUI would take alpha to equal the rank."""
        layers = [name.removesuffix("lora_A.weight") for name in self.parameters if name.endswith("lora_A.weight")]
        alphas = {layer + "alpha": torch.tensor(self.sizes.alpha) for layer in layers}
        return {**(self.encoder.state_dict(prefix=ENCODER_PREFIX) if self.encoder else {}), **self.parameters, **alphas}

    def load(self, tensors: Mapping[str, Tensor]) -> None:
        """What `tensors` lacks stays as it is."""
        for name, tensor in self.tensors().items():
            tensor.detach().copy_(tensors.get(name, tensor.detach()))

    def velocity(self, latent: Tensor, sigma: Tensor, conditions: Sequence[Condition], fps: float) -> Tensor:
        """`sigma` [B] is the noise level of all frames but the first, which is clean."""
        prompts, device, dtype = [condition.prompt for condition in conditions], latent.device, self.backbone.dtype
        context = pad_sequence(prompts, batch_first=True).to(device).float()
        mask = (torch.arange(context.shape[1]) < torch.tensor([[len(prompt)] for prompt in prompts])).to(device)
        if self.encoder:
            graph = self.encoder([condition.graph for condition in conditions], *latent.shape[3:])
            shown = torch.tensor([[condition.graph_shown] for condition in conditions], device=device)
            # Cross-attention has no positions, so padding may lie between the prompt and the graph.
            context, mask = torch.cat([context, graph.tokens], dim=1), torch.cat([mask, graph.mask & shown], dim=1)
            latent = torch.cat([latent[:, :, :1] + graph.marks * shown.view(-1, 1, 1, 1, 1), latent[:, :, 1:]], dim=2)
        spare = -mask.shape[1] % _LENGTH_STEP
        context, mask = F.pad(context, (0, 0, 0, spare)).to(dtype), F.pad(mask, (0, spare))
        levels = F.pad(sigma[:, None].expand(-1, latent.shape[2] - 1), (1, 0))
        with torch.autocast(device.type, torch.bfloat16, enabled=dtype == torch.bfloat16):
            return self.backbone.velocity(latent.to(dtype), levels, context, mask, fps).float()
