"""Retrains the sandbox: rectified flow with x-prediction on ComfyUI's own Wan class. Run scripts/train_sandbox.py."""

import copy
import json
import random
from dataclasses import asdict, dataclass
from pathlib import Path

import comfy.sd
import torch
from comfy.ldm.wan.model import WanModel
from safetensors.torch import load_file, save_file
from torch import Tensor

from . import codec, text, world
from .captions import random_caption, random_cast
from .fitting import TEXT_GAIN, fit, seeded_generator
from .schedules import SCHEDULES

CONFIG = {
    "dim": 160,
    "num_heads": 5,
    "num_layers": 6,
    "ffn_dim": 448,
    "text_dim": 512,
    "in_dim": codec.CHANNELS,
    "out_dim": codec.CHANNELS,
}
STAGES = 30
CAPTION_DROPOUT, FIRST_FRAME_SHARE = 0.1, 0.25


@dataclass(frozen=True)
class Captions:
    """Casts with their encoded captions. Row 0 is the empty caption."""

    colour: Tensor  # [rows, N]
    shape: Tensor  # [rows, N]
    context: Tensor  # [rows, L, D]


def encode_captions(clip: comfy.sd.CLIP, count: int, seed: int, device: torch.device) -> Captions:
    rng = random.Random(seed)
    colour, shape = torch.full((2, count, world.MAX_OBJECTS), -1)
    tokens = clip.tokenize("")["t5"]
    while len(tokens) < count:
        cast = random_cast(rng)
        caption = clip.tokenize(random_caption(cast, rng))["t5"][0]
        if len(caption) == text.MIN_TOKENS:
            for slot, (colour_name, shape_name) in enumerate(cast):
                colour[len(tokens), slot] = list(world.COLOURS).index(colour_name)
                shape[len(tokens), slot] = world.SHAPES.index(shape_name)
            tokens.append(caption)
    with torch.no_grad():
        parts = [clip.encode_from_tokens({"t5": tokens[i : i + 256]}).to(device).half() for i in range(0, count, 256)]
    context = torch.cat(parts, dim=1).view(count, text.MIN_TOKENS, -1) * TEXT_GAIN
    return Captions(colour.to(device), shape.to(device), context)


def new_model() -> WanModel:
    model = WanModel(**CONFIG, operations=torch.nn, dtype=torch.float32)
    with torch.no_grad():
        for name, parameter in model.named_parameters():
            if name.endswith("modulation") or name.startswith(("head.head", "time_projection")):
                parameter.zero_()
        for block in model.blocks:
            block.modulation[:, (2, 5)] = 0.5
            # Equal q and k biases on each axis's fastest RoPE pairs start every token out attending to its neighbours.
            for projection in (block.self_attn.q, block.self_attn.k):
                projection.bias.view(CONFIG["num_heads"], -1)[:, (0, 12, 14, 22, 24)] = 1.5
    return model


def load_model(path: Path) -> WanModel:
    model, weights = new_model(), load_file(path)
    weights["text_embedding.0.weight"] = weights["text_embedding.0.weight"].float() / TEXT_GAIN
    model.load_state_dict(weights)
    return model


def plain_attention(_: object, q: Tensor, k: Tensor, v: Tensor, heads: int, *args: object, **kwargs: object) -> Tensor:
    """At 480 tokens, two matrix products and their gradients take a CPU a fraction of the fused kernel's time."""
    q, k, v = (tokens.to(v.dtype).unflatten(2, (heads, -1)).transpose(1, 2) for tokens in (q, k, v))
    return ((q * q.shape[-1] ** -0.5 @ k.mT).softmax(-1).to(v.dtype) @ v).transpose(1, 2).flatten(2)


@dataclass(frozen=True)
class Recipe:
    steps: int
    batch: int
    captions: int
    seed: int = 0
    rate: float = 1.0  # a share of the peak learning rates
    schedule: str = "flow"
    compile: bool = False


def flow_loss(model: WanModel, captions: Captions, recipe: Recipe, generator: torch.Generator) -> Tensor:
    def chance(share: float) -> Tensor:
        return world.uniform(0, 1, batch, generator=generator) < share

    device, batch = generator.device, recipe.batch
    rows = torch.randint(1, len(captions.colour), (batch,), generator=generator, device=device)
    clean = codec.fold(world.render(world.random_clips(captions.colour[rows], captions.shape[rows], generator)))
    sigma = SCHEDULES[recipe.schedule](batch, generator)[:, None].repeat(1, clean.shape[2])
    sigma[:, 0] *= ~chance(FIRST_FRAME_SHARE)
    level = sigma[:, None, :, None, None]
    noisy = torch.lerp(clean, torch.randn(clean.shape, generator=generator, device=device), level)
    with torch.autocast(device.type, torch.bfloat16, cache_enabled=False):
        context = captions.context[rows * ~chance(CAPTION_DROPOUT)].float()
        predicted = model(
            noisy, sigma * 1000, context, transformer_options={"optimized_attention_override": plain_attention}
        )
    return ((predicted.float() - clean).square() * (level > 0) / level.clamp(min=0.25).square()).mean()


def save(model: torch.nn.Module, path: Path, **facts: object) -> None:
    weights = {name: tensor.detach().cpu().clone() for name, tensor in model.state_dict().items()}
    weights["text_embedding.0.weight"] *= TEXT_GAIN
    metadata = {"config": json.dumps({"transformer": CONFIG}), "training": json.dumps(facts)}
    save_file({name: tensor.half() for name, tensor in weights.items()}, path, metadata)


def train(clip: comfy.sd.CLIP, path: Path, recipe: Recipe, start_from: Path | None = None) -> None:
    """What is saved is the running average of the weights."""
    generator = seeded_generator(recipe.seed)
    captions = encode_captions(clip, recipe.captions, recipe.seed, generator.device)
    model = (load_model(start_from) if start_from else new_model()).to(generator.device)
    average = copy.deepcopy(model).requires_grad_(False)
    for block in model.blocks if recipe.compile else ():
        block.compile()

    def loss_of() -> Tensor:
        with generator.device:  # Wan's timestep embedding would otherwise copy from the CPU, which a graph cannot hold
            return flow_loss(model, captions, recipe, generator)

    def update_average() -> None:
        torch._foreach_lerp_(list(average.parameters()), list(model.parameters()), 0.01)

    def checkpoint(done: int) -> None:
        save(average, path, **{**asdict(recipe), "steps": done})

    rate_shares = [recipe.rate * min((stage + 1) / 3, 1, 1.4 * (1 - stage / STAGES)) for stage in range(STAGES)]
    fit(model, model.blocks, loss_of, recipe.steps, rate_shares, checkpoint, update_average)
