"""`right`: the share of videos in which every shape does what it was told, and the bystander stays."""

import argparse
import json
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import folder_paths
import numpy as np
import torch
from torch import Tensor

from harness.inprocess import run_node
from sandbox import detector
from sandbox.codec import shrink
from sandbox.ltx import codec, scenes, world

ABLATIONS = Path(__file__).with_name("ablations")
ADAPTERS = {
    "graph": "sandbox_shapes",
    "no-marks": "sandbox_no_marks",
    "no-edges": "sandbox_no_edges",
    "text-only": "sandbox_text_only",
}
CASES = {
    "relations": ("truth", "graph", "no-edges", "text-only"),
    "twins": ("graph", "no-marks", "text-only"),
    "reworded": ("graph", "text-only"),
    "arrows": ("graph",),
}
# Model-written. Neither the model nor an adapter was trained on any of these.
REWORDINGS = {
    "push": ("nudges", "thrusts", "is pushing", "pushes on"),
    "pull": ("tugs", "hauls", "is pulling", "pulls on"),
    "lift": ("hoists", "elevates", "is lifting", "raises up"),
    "hold": ("grasps", "clutches", "is holding", "holds on to"),
}
SAMPLING = {"steps": 4, "cfg": 1.0}  # the template's
TOLERANCE = 3.0  # pixels. Any two verbs end at least 7 apart.
_UNSEEN = 1_000_000  # training takes its seeds from below this


def is_right(video: Tensor, episode: world.Episodes) -> bool:
    """`video` [F, H, W, 3] in world pixels. Each shape is in its place when they touch, and again at the end."""
    moments = [world.FRAMES // 2, world.FRAMES - 1]
    targets, colours = world.paths(episode)[0][:, moments].numpy(), episode.colour[0].numpy()
    for moment, painted in enumerate(detector.paint(video[moments].numpy())):
        for colour in set(colours[colours >= 0]):
            wanted = targets[colours == colour, moment]
            found = detector.largest_blobs(painted == colour, len(wanted) + 1)
            if len(found) != len(wanted):
                return False
            offsets = (wanted[:, None] - found).reshape(len(wanted), -1, 2, 2).mean(2)
            if (np.linalg.norm(offsets, axis=2).min(1) > TOLERANCE).any():
                return False
    return True


def shots(case: str, count: int, seed: int) -> tuple[world.Episodes, list[str]]:
    seed = _UNSEEN + seed * len(CASES) + list(CASES).index(case)
    generator = torch.Generator().manual_seed(seed)
    episodes = world.random_episodes(count, generator, twins=float(case == "twins"), solos=float(case == "arrows"))
    wordings = REWORDINGS if case == "reworded" else world.WORDINGS
    return episodes, scenes.word_actions(episodes, random.Random(seed), wordings)


def videos(method: str, episodes: world.Episodes, verbs: list[str], models: Any, seed: int) -> Iterator[Tensor]:
    """In world pixels. Only `text-only` has a prompt, so the others can know the action from the graph alone."""
    model, clip, vae = models
    prompts = scenes.captions(episodes, verbs) if method == "text-only" else [""] * len(verbs)
    for number, document in enumerate(scenes.scenes(episodes, verbs, prompts)):
        truth = codec.enlarge(world.film(episodes[[number]])[0], "nearest")
        if method == "truth":
            latent = run_node("VAEEncode", pixels=truth, vae=vae)[0]
        else:
            scene = run_node("StagewrightSceneBuilder", scene_json=json.dumps(document))[0]
            inputs = {"model": model, "clip": clip, "vae": vae, "image": truth[:1], "scene": scene, **SAMPLING}
            adapter = f"{ADAPTERS[method]}.safetensors"
            latent = run_node("StagewrightGraphVidSampler", adapter=adapter, seed=seed + number, **inputs)[0]
        yield shrink(run_node("VAEDecode", samples=latent, vae=vae)[0])


def share_right(case: str, method: str, models: Any, count: int, seed: int) -> float:
    episodes, verbs = shots(case, count, seed)
    made = videos(method, episodes, verbs, models, seed * count)
    return sum(is_right(video, episodes[[number]]) for number, video in enumerate(made)) / count


def rows(arguments: argparse.Namespace) -> Iterator[dict[str, Any]]:
    folder_paths.add_model_folder_path("graphvid", str(ABLATIONS))
    models = run_node("StagewrightSandboxLtxLoader").args
    for case, methods in CASES.items():
        for method in methods:
            if f"{case}/{method}".startswith(arguments.only):
                right = share_right(case, method, models, arguments.layouts, arguments.seed)
                yield {"case": case, "method": method, "right": right, "videos": arguments.layouts}
