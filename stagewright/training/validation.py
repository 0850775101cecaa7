"""How the adapter does on clips that it is not trained on."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor

from ..graphvid.schedule import sampling_sigmas
from .dataset import Example
from .objective import Draw, flow_losses, noise_like
from .trainee import Condition, Trainee

_LOGITS = (-1.0, 0.0, 1.0, 3.0)  # fixed, like the noise, so that the figure moves only when the adapter does
_STEPS = 12


@torch.no_grad()
def validation_loss(trainee: Trainee, examples: Sequence[Example], fps: float) -> float:
    losses = [
        flow_losses(trainee, [Draw(example.latent, Condition(example.prompt, example.graph), logit, seed)], fps)
        for seed, example in enumerate(examples)
        for logit in _LOGITS
    ]
    return torch.cat(losses).mean().item()


@torch.no_grad()
def generate(trainee: Trainee, example: Example, fps: float) -> Tensor:
    """[C, T, H, W] from the example's first frame, prompt and graph, by Euler steps without guidance."""
    truth = example.latent[None].to(trainee.backbone.device).float()
    conditions = [Condition(example.prompt, example.graph)]
    latent = noise_like(truth, [0])
    latent[:, :, 0] = truth[:, :, 0]
    for sigma, lower in pairwise(sampling_sigmas(_STEPS, latent).to(latent.device)):
        latent[:, :, 1:] += (lower - sigma) * trainee.velocity(latent, sigma[None], conditions, fps)[:, :, 1:]
    return latent[0].cpu()
