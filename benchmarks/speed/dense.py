"""Our routing as other packs would do it: an additive mask over every video token and word, made once a run."""

import math
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from harness import oracles
from stagewright.host.families import tuning_of
from stagewright.host.prompt import WORDS_KEY
from stagewright.steering.grid import LatentGrid

from .measuring import DEVICE, DTYPE
from .models import Rig


def with_dense_mask(rig: Rig, scene: Any, positive: Any) -> Any:
    """The rig's plain model. Its video must not have as many tokens as its text."""
    bias, masks = _bias(rig, scene, positive), {}
    video, text = bias.shape

    def attend(backend: Any, q: Tensor, k: Tensor, v: Tensor, heads: int, mask: Any = None, **kwargs: Any) -> Tensor:
        sides = tuple(kwargs["transformer_options"]["cond_or_uncond"])
        joint = q.shape[-2] == k.shape[-2] == video + text
        if 0 in sides and (joint or (q.shape[-2], k.shape[-2]) == (video, text)):
            if sides not in masks:
                whole = F.pad(bias, (0, video, text, 0)) if joint else bias  # there, the text comes first
                rows = torch.stack([torch.zeros_like(whole) if side else whole for side in sides])[:, None]
                masks[sides] = rows if mask is None else rows.add_(mask.view(len(mask), 1, 1, -1))
            mask = masks[sides]
        return backend(q, k, v, heads, mask=mask, **kwargs)

    model = rig.model.clone()
    model.model_options["transformer_options"]["optimized_attention_override"] = attend
    return model


def _bias(rig: Rig, scene: Any, positive: Any) -> Tensor:
    """[S, L]."""
    stride = rig.model.get_model_object("latent_format").temporal_downscale_ratio
    frames, height, width = rig.latent["samples"].shape[2:]
    grid = LatentGrid(scene, frames, height, width, stride)
    patch = getattr(rig.model.model.diffusion_model, "patch_size", (1, 1, 1))[1:]
    covers = torch.from_numpy(grid.unhidden(grid.cells(patch))).flatten(1)
    context, options = positive[0]
    positions = [options[WORDS_KEY].positions[item.label] for item in scene.objects]
    words = torch.tensor([[token in own for token in range(context.shape[1])] for own in positions])
    factors = oracles.word_factors(covers, words, round(math.exp(tuning_of(rig.model).boost)), 0)
    factors[~covers.any(0)[:, None] & words.any(0)] = 0
    return factors.log().to(DEVICE, DTYPE)
