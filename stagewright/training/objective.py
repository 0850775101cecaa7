"""The flow-matching loss. All that is random follows from the seed and a count, so any process can resume anywhere."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ..graphvid.schedule import shifted
from .dataset import Dataset
from .settings import Recipe
from .trainee import Condition, Trainee

_PROMPT_DROPOUT = 0.1  # the graph is shown alone, as a scene with no prompt is
_ORDER, _DRAW = 0, 1  # streams of the seed


@dataclass(frozen=True)
class Draw:
    """One showing of one clip."""

    latent: Tensor
    condition: Condition
    logit: float  # of sigma, before the shift
    noise_seed: int


@functools.lru_cache(maxsize=4)
def _shuffled(count: int, seed: int, epoch: int) -> np.ndarray:
    return np.random.default_rng([seed, _ORDER, epoch]).permutation(count)


def draw(dataset: Dataset, clips: Sequence[int], recipe: Recipe, count: int) -> Draw:
    """The showing that comes after `count` others."""
    epoch, place = divmod(count, len(clips))
    example = dataset[clips[_shuffled(len(clips), recipe.seed, epoch)[place]]]
    rng = np.random.default_rng([recipe.seed, _DRAW, count])
    dropped, unprompted, pure = rng.random(3) < (recipe.dropout, _PROMPT_DROPOUT, recipe.pure_noise)
    blank = dropped or (unprompted and recipe.ablation != "no-graph")
    condition = Condition(dataset.blank_prompt if blank else example.prompt, example.graph, not dropped)
    return Draw(example.latent, condition, np.inf if pure else rng.normal(), int(rng.integers(2**63)))


def noise_like(latents: Tensor, seeds: Sequence[int]) -> Tensor:
    noise, generator = torch.empty_like(latents), torch.Generator(latents.device)
    for row, seed in zip(noise, seeds, strict=True):
        row.normal_(generator=generator.manual_seed(seed))
    return noise


def flow_losses(trainee: Trainee, draws: Sequence[Draw], fps: float) -> Tensor:
    """[B]: each clip's mean squared error of velocity. The first frame is given clean, and has no loss."""
    device = trainee.backbone.device
    clean = torch.stack([item.latent for item in draws]).to(device).float()
    noise = noise_like(clean, [item.noise_seed for item in draws])
    sigma = shifted(torch.tensor([item.logit for item in draws], dtype=torch.float32, device=device), clean)
    noisy = torch.lerp(clean, noise, sigma.view(-1, 1, 1, 1, 1))
    noisy[:, :, 0] = clean[:, :, 0]
    predicted = trainee.velocity(noisy, sigma, [item.condition for item in draws], fps)
    return (predicted - (noise - clean))[:, :, 1:].square().flatten(1).mean(1)
