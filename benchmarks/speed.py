"""What steering costs. `ratio` is our time over the baseline's: the median of interleaved runs."""

import argparse
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import torch

from harness import oracles
from harness.inprocess import boot, run_node
from stagewright.scene import Scene, validate_scene
from stagewright.steering.attention import GroupedAttention, Reweight
from stagewright.steering.grid import LatentGrid

GPU = torch.cuda.is_available()
DTYPE = torch.bfloat16 if GPU else torch.float32
COVERAGE = 0.35
# All inside every window, so that each timed step routes, contrasts and carries.
SIGMAS = torch.tensor([1.0, 0.99, 0.98, 0.97])
Timer = Callable[[], float]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--runs", type=int, default=5, help="interleaved runs of each side")
    parser.add_argument("--only", default="", help="time only the cases whose names start with this")


def crossing_scene(objects: int, rng: np.random.Generator) -> Scene:
    """Lanes of boxes that cover 35% of the frame and travel a third of it or more."""
    lanes = min(objects, 5)
    per_lane, height = objects // lanes, 0.9 / lanes
    width = COVERAGE / objects / height
    colours, nouns = ("red", "brown", "grey", "green", "blue", "white"), ("dog", "ball", "cat", "bird", "car")
    labels = rng.permutation([f"{colour} {noun}" for colour in colours for noun in nouns])[:objects].tolist()
    items = []
    for index, label in enumerate(labels):
        lane, place = divmod(index, per_lane)
        left, top = place * 0.6 / per_lane, (lane + 0.05) / lanes
        ends = [left, left + rng.uniform(0.34, 0.4)][:: 1 if lane % 2 else -1]
        keys = [{"t": t, "box": [x, top, x + width, top + height]} for t, x in enumerate(ends)]
        items.append({"id": label, "label": label, "keys": keys})
    return validate_scene({"prompt": ", ".join(f"a {label}" for label in labels), "objects": items})


def now() -> float:
    if GPU:
        torch.cuda.synchronize()
    return time.perf_counter()


def duration(work: Callable[[], object]) -> float:
    start = now()
    work()
    return now() - start


def race(ours: Timer, baseline: Timer, runs: int) -> dict[str, Any]:
    """Each side goes first in turn, so that a drifting clock speed favours neither."""
    pairs = []
    for run in range(runs):
        seconds = {timer: timer() for timer in ((ours, baseline) if run % 2 else (baseline, ours))}
        pairs.append((seconds[ours], seconds[baseline]))
    return {
        "method": "default",
        "ratio": statistics.median(mine / other for mine, other in pairs),
        "seconds": statistics.median(mine for mine, _ in pairs),
        "baseline_seconds": statistics.median(other for _, other in pairs),
    }


def step_seconds(model: Any, positive: Any, negative: Any, latent: torch.Tensor, cfg: float, seed: int) -> float:
    """A step of the stock Euler sampler. The first is left out: it loads the model and plans the groups."""
    import comfy.sample
    import comfy.samplers

    marks: list[float] = []
    noise, sampler = comfy.sample.prepare_noise(latent, seed), comfy.samplers.sampler_object("euler")
    with torch.inference_mode():
        comfy.sample.sample_custom(
            *(model, noise, cfg, sampler, SIGMAS, positive, negative, latent),
            callback=lambda *_: marks.append(now()),
            disable_pbar=True,
            seed=seed,
        )
    return (marks[-1] - marks[0]) / (len(marks) - 1)


def load_family(name: str) -> tuple[Any, Any, torch.Tensor, str]:
    """Wan 1.3B or LTX-Video 2B at its true width: whole on a GPU, and one layer of a short clip on a CPU."""
    from harness import random_models

    if name == "wan":
        layers, frames = (30, 81) if GPU else (1, 9)
        model = random_models.wan(
            "WAN21_T2V", DTYPE, dim=1536, num_heads=12, ffn_dim=8960, text_dim=4096, num_layers=layers
        )
        clip, latent = random_models.wan_clip(4096), torch.zeros(1, 16, frames // 4 + 1, 60, 104)
        return model, clip, latent, f"832x480x{frames}, {layers} of 30 layers"
    layers, frames = (28, 97) if GPU else (1, 41)
    heads = {"num_attention_heads": 32, "attention_head_dim": 64, "cross_attention_dim": 2048}
    model = random_models.ltx(DTYPE, **heads, caption_channels=4096, num_layers=layers)
    latent = torch.zeros(1, 128, frames // 8 + 1, 16, 24)
    return model, random_models.ltx_clip(4096), latent, f"768x512x{frames}, {layers} of 28 layers"


def step_rows(family: str, arguments: argparse.Namespace) -> Iterator[dict[str, Any]]:
    variants = {f"step/{family}": (3, 5.0), f"step/{family}/cfg-1": (3, 1.0), f"step/{family}/30-objects": (30, 5.0)}
    cases = {case: variant for case, variant in variants.items() if case.startswith(arguments.only)}
    if not cases:
        return
    model, clip, latent, size = load_family(family)
    negative = run_node("CLIPTextEncode", clip=clip, text="")[0]
    for case, (objects, cfg) in cases.items():
        drawn = crossing_scene(objects, np.random.default_rng(arguments.seed))
        scene = run_node("StagewrightSceneBuilder", scene_json=drawn.to_json())[0]
        steered, positive = run_node("StagewrightAttention", model=model, clip=clip, scene=scene).args
        steered = run_node("StagewrightNoiseFlow", model=steered, scene=scene)[0]
        step = partial(step_seconds, positive=positive, negative=negative, latent=latent, cfg=cfg, seed=arguments.seed)
        yield {"case": case, **race(partial(step, steered), partial(step, model), arguments.runs), "size": size}


def reweight_row(arguments: argparse.Namespace) -> dict[str, Any]:
    """One of Wan 1.3B's text attentions, against eq. 8 with the map materialised."""
    from comfy.ldm.modules.attention import optimized_attention

    grid = LatentGrid(crossing_scene(3, np.random.default_rng(arguments.seed)), 21 if GPU else 4, 60, 104, 4)
    covers, words = grid.cells((2, 2)).reshape(3, -1), np.arange(512) // 2 == np.arange(3)[:, None]
    q, k, v = (
        torch.randn(1, n, 1536, dtype=DTYPE, device="cuda" if GPU else "cpu") for n in (covers.shape[1], 512, 512)
    )
    grouped = GroupedAttention(Reweight(2, 0), covers, words, np.ones(512, bool), v)
    alpha = oracles.word_factors(torch.from_numpy(covers), torch.from_numpy(words), 2, 0).to(q)
    ours = partial(duration, lambda: grouped(partial(optimized_attention, heads=12), q, k, v))
    literal = partial(duration, lambda: oracles.reweight(q, k, v, 12, alpha))
    return {"case": "reweight", **race(ours, literal, 3 * arguments.runs), "size": f"{q.shape[1]} x 512 tokens"}


def run(arguments: argparse.Namespace) -> Iterator[dict[str, Any]]:
    boot()
    for family in ("wan", "ltx"):
        yield from step_rows(family, arguments)
    if "reweight".startswith(arguments.only):
        yield reweight_row(arguments)
