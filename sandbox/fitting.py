"""The loop that trains both miniatures: Muon on the blocks' matrices and AdamW on the rest, in stages."""

from collections.abc import Callable, Sequence
from unittest import mock

import comfy.model_management
import torch
from torch import Tensor, nn

TEXT_GAIN = 10.0  # flan-t5's outputs are small; the gain is folded into the first text layer on saving


def seeded_generator(seed: int) -> torch.Generator:
    """The training device's default generator, which is the one that a CUDA graph advances."""
    device, on_cpu = comfy.model_management.get_torch_device(), torch.manual_seed(seed)
    return torch.cuda.default_generators[device.index] if device.type == "cuda" else on_cpu


def _replayed(step: Callable[[], None]) -> Callable[[], None]:
    """`step` as one CUDA graph. A model this small otherwise spends most of a step launching kernels."""
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    return graph.replay


@mock.patch.object(comfy.model_management, "in_training", True)  # selects the RoPE that has a backward pass
def fit(
    model: nn.Module,
    blocks: nn.Module,
    loss_of: Callable[[], Tensor],
    steps: int,
    rate_shares: Sequence[float],
    save: Callable[[int], None],
    after_step: Callable[[], None] = lambda: None,
) -> None:
    """Each stage runs at its share of the peak learning rates, and then calls `save` with the steps done."""
    matrices = [module.weight for module in blocks.modules() if isinstance(module, nn.Linear)]
    rest = [parameter for parameter in model.parameters() if all(parameter is not matrix for matrix in matrices)]
    mean_loss, stage_steps = matrices[0].new_zeros(()), max(steps // len(rate_shares), 1)
    peaks = {
        torch.optim.Muon(matrices, weight_decay=0.01): 0.008,
        torch.optim.AdamW(rest, betas=(0.9, 0.99), weight_decay=0.0, fused=True, capturable=mean_loss.is_cuda): 0.002,
    }

    def step() -> None:
        model.zero_grad()
        loss = loss_of()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        for optimiser in peaks:
            optimiser.step()
        with torch.no_grad():
            mean_loss.lerp_(loss, 0.01)
            after_step()

    for stage, share in enumerate(rate_shares, start=1):
        for optimiser, peak in peaks.items():
            optimiser.param_groups[0]["lr"] = peak * share
        step()  # a graph needs the optimisers' state and the kernels' workspaces to exist
        repeat = _replayed(step) if mean_loss.is_cuda else step
        for _ in range(stage_steps - 1):
            repeat()
        save(stage * stage_steps)
        print(f"step {stage * stage_steps} of {steps}: loss {mean_loss.item():.4f}", flush=True)
