"""Two ways to do less work in a block for the same gradients."""

from typing import Any

import torch
from torch import Tensor, nn


def fuse_lora(layer: Any) -> None:
    """peft's layer scales and adds its update in passes of their own, and takes a 16-bit input through 32 bits."""
    base, down, up, scale = layer.base_layer, layer.lora_A.default, layer.lora_B.default, layer.scaling["default"]

    def forward(x: Tensor) -> Tensor:
        rows = x.flatten(0, -2)
        return torch.addmm(base(rows), down(rows), up.weight.T, alpha=scale).unflatten(0, x.shape[:-1])

    layer.forward = forward


def skip_when_recomputing(layer: Any) -> None:
    """For a checkpointed block's last linear layer, which is frozen: no gradient depends on its output's value.

    Reentrant checkpointing has gradients on only while it recomputes.
    """
    stock = layer.forward
    layer.forward = lambda x: _GradientOnly.apply(x, layer.weight) if torch.is_grad_enabled() else stock(x)


class _GradientOnly(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, weight: nn.Parameter) -> Tensor:
        context.weight = weight
        return weight.new_zeros(()).expand(*x.shape[:-1], len(weight))

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return gradient @ context.weight, None
