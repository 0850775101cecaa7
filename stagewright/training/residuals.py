"""Makes a block that updates its residual in place differentiable, from outside."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint


def make_differentiable(block: nn.Module, checkpointing: bool) -> None:
    """For a block called as `block(x, context=..., ...)`. Call it on a copy of the model that nothing else uses."""
    stock = block.forward

    def forward(x: Tensor, context: Tensor, **options: Any) -> Tensor:
        run = partial(_run_keeping_residuals, partial(stock, **options))
        if not (checkpointing and torch.is_grad_enabled()):
            return run(x, context)
        # Reentrant, because the other kind works through the same hooks that we need. It follows positional
        # tensors only, and only if one of them wants a gradient.
        return checkpoint(run, x.requires_grad_(), context, use_reentrant=True, preserve_rng_state=False)

    block.forward = forward


def _run_keeping_residuals(block: Callable[..., Tensor], x: Tensor, context: Tensor) -> Tensor:
    """Whenever autograd saves the residual for the backward pass, it gets a copy of the value at that moment."""
    x = x.clone()
    residual = x.untyped_storage().data_ptr()

    def pack(tensor: Tensor) -> tuple[Tensor, int]:
        kept = tensor.detach().clone() if tensor.untyped_storage().data_ptr() == residual else tensor.detach()
        return kept, kept._version

    def unpack(packed: tuple[Tensor, int]) -> Tensor:
        kept, version = packed
        if kept._version != version:  # autograd's own check is off under hooks
            raise RuntimeError("This version of the model overwrites a tensor that its gradient needs.")
        return kept

    with torch.autograd.graph.saved_tensors_hooks(pack, unpack):
        return block(x, context=context)
