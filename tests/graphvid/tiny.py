"""A tiny LTX-Video checkpoint with random weights, read by the stock loader, and a data set for it."""

import functools
import json
import tempfile
from pathlib import Path

import torch
from safetensors.torch import save_file

from harness.inprocess import boot

boot()
import comfy.sd  # noqa: E402

from harness import random_models  # noqa: E402
from stagewright.graphvid.graph import graph_of  # noqa: E402
from stagewright.graphvid.records import ClipFormat  # noqa: E402
from stagewright.host.graphvid.models import encoders_of  # noqa: E402
from stagewright.scene import validate_scene  # noqa: E402
from stagewright.training.dataset import Entry, clip_path, write_example, write_index  # noqa: E402
from stagewright.training.settings import Settings  # noqa: E402

SIZE = ClipFormat(width=96, height=64, frames=17)
SETTINGS = {"width": 16, "rank": 4, "alpha": 1.0, "batch": 4, "learning_rate": 0.02, "steps": 4, "validation_clips": 1}
DOG = {"id": "dog", "label": "brown dog", "keys": [{"t": 0, "box": [0.0, 0.4, 0.4, 1.0]}]}
BALL = {"id": "ball", "label": "red ball", "keys": [{"t": 0, "box": [0.7, 0.1, 0.9, 0.45]}]}
PUSH = {"source": "dog", "target": "ball", "action": "pushes"}
SCENE = {"prompt": "a brown dog and a red ball", "objects": [DOG, BALL], "relations": [PUSH]}
_home = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)

clip = functools.cache(random_models.ltx_clip)
vae = functools.cache(random_models.ltx_vae)


def settings(**changes):
    return Settings(**{**SETTINGS, **changes})


def video(seed):
    return torch.rand(SIZE.frames, SIZE.height, SIZE.width, 3, generator=torch.Generator().manual_seed(seed))


@functools.cache
def checkpoint():
    network, coder = random_models.ltx().model, vae().first_stage_model
    config = {key: value for key, value in network.model_config.unet_config.items() if key != "dtype"}
    weights = network.diffusion_model.state_dict(prefix="model.diffusion_model.") | coder.state_dict(prefix="vae.")
    path = Path(_home.name) / "tiny-ltx.safetensors"
    metadata = {"config": json.dumps({"transformer": config, "vae": coder.config})}
    save_file({name: tensor.contiguous() for name, tensor in weights.items()}, path, metadata)
    return path


def model():
    with torch.inference_mode():  # as in a node
        return comfy.sd.load_checkpoint_guess_config(str(checkpoint()), output_vae=False, output_clip=False)[0]


@torch.inference_mode()
def write_dataset(folder, clips=6, with_edges=1):
    """Clip 0 is `video(0)` with SCENE. Only the first `with_edges` have a relation."""
    encoders, entries = encoders_of(clip(), vae()), []
    for number in range(clips):
        changes = {} if number < with_edges else {"relations": [], "objects": [DOG, BALL][: 1 + number % 2]}
        graph = graph_of(validate_scene(SCENE | changes), 1.5)
        prompt = SCENE["prompt"] + " sits" * number
        write_example(clip_path(folder, str(number)), video(number), prompt, graph, encoders)
        entries.append(Entry(key=str(number), source=f"{number}.mp4", objects=len(graph.labels), actions=()))
    write_index(folder, SIZE, encoders, entries)
    return folder


@functools.cache
def dataset_folder():
    return write_dataset(Path(_home.name) / "data")


def load():
    """For `--loader`."""
    return model(), clip(), vae()
