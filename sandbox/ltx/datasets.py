"""The world as data sets for the `train` command. Only scripts/train_ltx_sandbox.py and the tests import this."""

import random
from collections.abc import Iterable
from pathlib import Path

import torch

from stagewright.graphvid.features import Encoders
from stagewright.graphvid.graph import graph_of
from stagewright.graphvid.records import ClipFormat
from stagewright.scene import validate_scene
from stagewright.training.dataset import Entry, clip_path, write_example, write_index

from ..codec import ZOOM
from . import codec, scenes, world

CLIP_FORMAT = ClipFormat(width=world.WIDTH * ZOOM, height=world.HEIGHT * ZOOM, frames=world.FRAMES, fps=world.FPS)


@torch.inference_mode()
def write_dataset(
    folder: Path, encoders: Encoders, count: int, seeds: Iterable[int], captioned: float, twins: float
) -> None:
    """`count` clips for each seed. `captioned` is the share of prompts that state the action."""
    clips = [entry for seed in seeds for entry in _write_clips(folder, encoders, count, seed, captioned, twins)]
    write_index(folder, CLIP_FORMAT, encoders, clips)


def _write_clips(
    folder: Path, encoders: Encoders, count: int, seed: int, captioned: float, twins: float
) -> list[Entry]:
    rng = random.Random(seed)
    episodes = world.random_episodes(count, torch.Generator().manual_seed(seed), twins, solos=0.2)
    verbs = scenes.word_actions(episodes, rng)
    captions = scenes.captions(episodes, verbs)
    prompts = [caption if rng.random() < captioned else rng.choice(scenes.NEUTRAL_PROMPTS) for caption in captions]
    encoders.text(prompts)  # in a few large passes
    # The clips stay in world pixels: enlarging them for the codec to shrink again would change nothing.
    encoders = Encoders(lambda video: codec.fold(video[None])[0], encoders.text)
    entries = []
    for number, document in enumerate(scenes.scenes(episodes, verbs, prompts)):
        graph, key = graph_of(validate_scene(document), world.WIDTH / world.HEIGHT), f"{seed}-{number}"
        write_example(clip_path(folder, key), world.film(episodes[[number]])[0], prompts[number], graph, encoders)
        entries.append(Entry(key=key, source=key, objects=len(graph.labels), actions=tuple(graph.sentences())))
    return entries
