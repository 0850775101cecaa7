"""Trains the miniature itself, which knows pictures and captions and has never seen a graph or a box.

Rectified flow with x-prediction on ComfyUI's own LTXV class. Only scripts/train_ltx_sandbox.py imports this.
"""

import json
import random
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
from comfy.ldm.lightricks.model import LTXVModel
from safetensors.torch import save_file
from torch import Tensor

from stagewright.training.residuals import make_differentiable

from ..fitting import TEXT_GAIN, fit, seeded_generator
from ..world import uniform
from . import codec, scenes, world

CONFIG: dict[str, Any] = {
    "num_attention_heads": 5,
    "attention_head_dim": 32,
    "cross_attention_dim": 160,
    "num_layers": 6,
    "caption_channels": 512,
}
STAGES, TOKENS = 16, 16
NEUTRAL_SHARE, PURE_NOISE_SHARE = 0.15, 0.35


@dataclass(frozen=True)
class Pool:
    episodes: world.Episodes
    boxes: Tensor  # [B, 3, F, 4]
    caption: Tensor  # [B] row of `context`
    context: Tensor  # [rows, L, D]
    mask: Tensor  # [rows, L]


def make_pool(clip: Any, count: int, generator: torch.Generator) -> Pool:
    rng, device = random.Random(generator.initial_seed()), generator.device
    episodes = world.random_episodes(count, generator, twins=0.1, solos=0.2)
    captions = scenes.captions(episodes, scenes.word_actions(episodes, rng))
    captions = [rng.choice(scenes.NEUTRAL_PROMPTS) if rng.random() < NEUTRAL_SHARE else text for text in captions]
    rows = {text: row for row, text in enumerate(dict.fromkeys(captions))}
    tokens = [clip.tokenize(text, min_length=TOKENS)["t5"][0][:TOKENS] for text in rows]
    with torch.no_grad():
        parts = [clip.encode_from_tokens({"t5": tokens[i : i + 256]}) for i in range(0, len(tokens), 256)]
    context = torch.cat(parts, dim=1).view(len(rows), TOKENS, -1).to(device) * TEXT_GAIN
    caption = torch.tensor([rows[text] for text in captions], device=device)
    return Pool(episodes, world.paths(episodes), caption, context, context.any(2).long())


def new_model() -> LTXVModel:
    model = LTXVModel(**CONFIG, operations=torch.nn, dtype=torch.float32)
    # RoPE's pairs run t, y, x, t, y, x after two that it leaves alone.
    spatial = torch.tensor([pair >= 2 and (pair - 2) % 3 > 0 for pair in range(model.inner_dim // 2)])
    with torch.no_grad():
        for name, parameter in model.named_parameters():
            if name.endswith("scale_shift_table") or name.startswith(("proj_out", "adaln_single.linear")):
                parameter.zero_()
        for block in model.transformer_blocks:
            block.scale_shift_table[[2, 5]] = 0.5
            # Equal q and k biases start every token out attending to its own place in the other frames.
            for projection in (block.attn1.to_q, block.attn1.to_k):
                projection.bias[::2] = 1.5 * spatial
            make_differentiable(block, checkpointing=False)
    return model


def _hold_positions(model: LTXVModel, latent: Tensor) -> None:
    """Works out the tokens' positions once. Doing so copies from the CPU, which a CUDA graph cannot hold."""
    _, places, shape = model._process_input(latent, None, None)
    rope = model._prepare_positional_embeddings(places, world.FPS, torch.bfloat16 if latent.is_cuda else latent.dtype)
    model._process_input = lambda x, *_, **__: (model.patchify_proj(x.flatten(2).transpose(1, 2)), None, shape)
    model._prepare_positional_embeddings = lambda *_: rope


def _clean_clips(pool: Pool, rows: Tensor) -> Tensor:
    episodes = pool.episodes[rows]
    return codec.fold(world.render(episodes.colour, episodes.shape, pool.boxes[rows], episodes.ground))


def flow_loss(model: LTXVModel, pool: Pool, batch: int, generator: torch.Generator) -> Tensor:
    device = generator.device
    rows = torch.randint(len(pool.caption), (batch,), generator=generator, device=device)
    clean = _clean_clips(pool, rows)
    sigma = torch.sigmoid(0.9 + 1.4 * torch.randn(batch, generator=generator, device=device))
    sigma = torch.where(uniform(0, 1, batch, generator=generator) < PURE_NOISE_SHARE, 1.0, sigma)
    level = sigma.view(-1, 1, 1, 1, 1) * (torch.arange(clean.shape[2], device=device) > 0).view(-1, 1, 1)
    noisy = torch.lerp(clean, torch.randn(clean.shape, generator=generator, device=device), level)
    with torch.autocast(device.type, torch.bfloat16, enabled=device.type == "cuda", cache_enabled=False):
        noisy = noisy.bfloat16() if noisy.is_cuda else noisy
        caption = pool.caption[rows]
        predicted = model(noisy, level.expand_as(clean[:, :1]).flatten(1), pool.context[caption], pool.mask[caption])
    return ((predicted.float() - clean).square() / level.clamp(min=0.35).square())[:, :, 1:].mean()


def save(model: LTXVModel, path: Path, **facts: object) -> None:
    weights = {name: tensor.detach().cpu() for name, tensor in model.state_dict().items()}
    weights["caption_projection.linear_1.weight"] = weights["caption_projection.linear_1.weight"] * TEXT_GAIN
    metadata = {"config": json.dumps({"transformer": CONFIG}), "training": json.dumps(facts)}
    save_file({name: tensor.half() for name, tensor in weights.items()}, path, metadata)


def pretrain(clip: Any, path: Path, steps: int, batch: int, episodes: int, seed: int) -> None:
    generator = seeded_generator(seed)
    pool, model = make_pool(clip, episodes, generator), new_model().to(generator.device)
    with torch.no_grad():
        _hold_positions(model, _clean_clips(pool, torch.zeros(batch, dtype=torch.long, device=generator.device)))

    def checkpoint(done: int) -> None:
        save(model, path, steps=done, batch=batch, episodes=episodes, seed=seed)

    rate_shares = [min((stage + 1) / 2, 1, 2 * (1 - (stage + 0.5) / STAGES)) for stage in range(STAGES)]
    fit(
        model,
        model.transformer_blocks,
        partial(flow_loss, model, pool, batch, generator),
        steps,
        rate_shares,
        checkpoint,
    )
