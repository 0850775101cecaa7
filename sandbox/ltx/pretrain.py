"""Trains the miniature itself, which knows pictures and captions and has never seen a graph or a box.

Rectified flow with x-prediction on ComfyUI's own LTXV class. Only scripts/train_ltx_sandbox.py imports this.
"""

import json
import random
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import comfy.model_management
import torch
from comfy.ldm.lightricks.model import LTXVModel
from safetensors.torch import save_file
from torch import Tensor

from stagewright.training.residuals import make_differentiable

from ..train import TEXT_GAIN, replayed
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


def _stepper(model: LTXVModel, loss_of: Callable[[], Tensor], loss: Tensor) -> tuple[Callable[[], None], Any]:
    """One step, which keeps a running mean in `loss`, and each optimiser with its peak learning rate."""
    matrices = [module.weight for module in model.transformer_blocks.modules() if isinstance(module, torch.nn.Linear)]
    rest = [parameter for parameter in model.parameters() if all(parameter is not matrix for matrix in matrices)]
    adam = torch.optim.AdamW(rest, betas=(0.9, 0.99), weight_decay=0.0, fused=True, capturable=loss.is_cuda)
    peaks = [(torch.optim.Muon(matrices, weight_decay=0.01), 0.008), (adam, 0.002)]

    def step() -> None:
        model.zero_grad()
        latest = loss_of()
        latest.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        for optimiser, _ in peaks:
            optimiser.step()
        loss.lerp_(latest.detach(), 0.02)

    return step, peaks


def pretrain(clip: Any, path: Path, steps: int, batch: int, episodes: int, seed: int) -> None:
    """The learning rate changes, and the weights are saved, once a stage."""
    device = comfy.model_management.get_torch_device()
    generator = torch.manual_seed(seed)
    if device.type == "cuda":
        generator = torch.cuda.default_generators[device.index]
    pool, model, loss = make_pool(clip, episodes, generator), new_model().to(device), torch.zeros((), device=device)
    with torch.no_grad():
        _hold_positions(model, _clean_clips(pool, torch.zeros(batch, dtype=torch.long, device=device)))
    step, peaks = _stepper(model, lambda: flow_loss(model, pool, batch, generator), loss)
    comfy.model_management.in_training = True
    done = 0
    for stage in range(STAGES):
        for optimiser, peak in peaks:
            optimiser.param_groups[0]["lr"] = peak * min((stage + 1) / 2, 1, 2 * (1 - (stage + 0.5) / STAGES))
        step()
        again = replayed(step) if device.type == "cuda" else step
        for _ in range(steps // STAGES - 1):
            again()
        done += max(steps // STAGES, 1)
        save(model, path, steps=done, batch=batch, episodes=episodes, seed=seed)
        print(f"step {done}: loss {loss.item():.4f}", flush=True)
