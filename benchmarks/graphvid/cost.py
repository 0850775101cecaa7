"""What GraphVid costs at LTX 2B's true width, with random weights: all 28 layers on a GPU, and one on a CPU."""

import argparse
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import folder_paths
import numpy as np
import torch
from node_helpers import conditioning_set_values

from harness import random_models
from harness.inprocess import run_node
from stagewright.graphvid.graph import graph_of
from stagewright.graphvid.records import ClipFormat
from stagewright.host.graphvid.backbone import trainable
from stagewright.host.graphvid.models import encoders_of
from stagewright.scene import Scene, validate_scene
from stagewright.training.dataset import Dataset, Entry, clip_path, write_example, write_index
from stagewright.training.loop import Run
from stagewright.training.run_folder import ADAPTER
from stagewright.training.settings import Settings

from ..speed import GPU, crossing_scene, duration, load_family, race, step_seconds

SIZE = ClipFormat()
CASES = {"step/ltx": 3, "step/ltx/30-objects": 30}


def chained_scene(objects: int, seed: int) -> Scene:
    """Every object has an arrow and pushes the next, so the graph has three tokens for each."""
    document = crossing_scene(objects, np.random.default_rng(seed)).to_dict()
    ids = [item["id"] for item in document["objects"]]
    relations = [{"source": ids[number - 1], "target": name, "action": "pushes"} for number, name in enumerate(ids)]
    return validate_scene({**document, "relations": relations})


@torch.inference_mode()
def write_dataset(folder: Path, clip: Any, vae: Any, scene: Scene) -> None:
    encoders, graph = encoders_of(clip, vae), graph_of(scene, SIZE.width / SIZE.height)
    video = torch.rand(SIZE.frames, SIZE.height, SIZE.width, 3)
    write_example(clip_path(folder, "noise"), video, scene.prompt, graph, encoders)
    write_index(folder, SIZE, encoders, [Entry(key="noise", source="noise", objects=len(graph.labels), actions=())])


def training_row(model: Any, folder: Path) -> dict[str, Any]:
    with trainable(model, "auto") as backbone:
        run = Run(backbone, Dataset(folder), Settings(batch=1), folder)
        if GPU:
            torch.cuda.reset_peak_memory_stats()
        seconds = min(duration(run.step) for _ in range(2))
        run.adapter().write(folder / ADAPTER)
    peak = {"peak_gib": torch.cuda.max_memory_allocated() / 2**30} if GPU else {}
    return {"case": "train/ltx", "method": "default", "seconds": seconds, **peak}


def rows(arguments: argparse.Namespace) -> Iterator[dict[str, Any]]:
    if not any(f"{case}/default".startswith(arguments.only) for case in ("train/ltx", *CASES)):
        return
    (model, clip, _, _), vae = load_family("ltx"), random_models.ltx_vae()
    # Random weights have no file to be read from again. The seed makes the same ones.
    model.cached_patcher_init = (lambda *_, **__: load_family("ltx")[0], ("random weights",))
    size = f"{SIZE.width}x{SIZE.height}x{SIZE.frames}, {model.model.diffusion_model.num_layers} of 28 layers"
    with tempfile.TemporaryDirectory() as name:
        write_dataset(Path(name), clip, vae, chained_scene(30, arguments.seed))
        yield {**training_row(model, Path(name)), "size": size}
        folder_paths.add_model_folder_path("graphvid", name, is_default=True)
        for case, objects in CASES.items():
            drawn = chained_scene(objects, arguments.seed)
            scene = run_node("StagewrightSceneBuilder", scene_json=drawn.to_json())[0]
            picture = {"vae": vae, "image": torch.rand(1, SIZE.height, SIZE.width, 3)}
            inputs = {"model": model, "clip": clip, "scene": scene, "adapter": ADAPTER, **picture}
            *ours, latent = run_node("StagewrightGraphVidApply", **inputs).args
            stock = [run_node("CLIPTextEncode", clip=clip, text=text)[0] for text in (drawn.prompt, "")]
            step = partial(step_seconds, latent=latent["samples"], cfg=3.0, seed=arguments.seed)
            held = {"denoise_mask": latent["noise_mask"].expand_as(latent["samples"])}  # both start from the picture
            timers = [
                partial(step, patcher, *(conditioning_set_values(side, held) for side in sides))
                for patcher, *sides in (ours, (model, *stock))
            ]
            yield {"case": case, **race(timers[0], timers[1], arguments.runs), "size": size}
