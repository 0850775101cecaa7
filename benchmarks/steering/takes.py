"""What Best Take's drafts cost and how well they choose, against finishing all eight takes and picking the best."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from torch import Tensor
from tqdm import tqdm

from harness.inprocess import run_node
from sandbox import codec, detector, world
from stagewright.scene import solve

from ..sandbox_shots import SAMPLING, Shot, Studio, random_shots

TAKES = 8
STRENGTHS = {"default": 1.0, "none": 0.0}  # of both steering nodes


@dataclass(frozen=True)
class _Trial:
    ious: np.ndarray  # [TAKES], finished
    winner: int
    seconds: tuple[float, float]  # of processor time: Best Take's, and all the takes'
    calls: tuple[int, int]  # of the model, likewise


def colour_boxes(images: Tensor, colours: Sequence[str]) -> list[list[dict[str, Any]]]:
    """The sandbox's detector in the form of core's RT-DETR: the largest blobs of each of these colours, labelled."""
    palette = list(world.COLOURS)
    return [
        [
            {"x": x0, "y": y0, "width": x1 - x0, "height": y1 - y0, "label": colour, "score": 1.0}
            for colour, count in Counter(colours).items()
            for x0, y0, x1, y1 in (detector.largest_blobs(frame == palette.index(colour), count) * codec.ZOOM).tolist()
        ]
        for frame in detector.paint(codec.shrink(images).numpy())
    ]


def rows(studio: Studio, scenes: int, seed: int) -> Iterator[dict[str, Any]]:
    """`kept` is the winners' gain in IoU over the mean take, as a share of the best finished takes' gain."""
    shots = list(random_shots(3, scenes, seed))
    for method, strength in STRENGTHS.items():
        trials = [_try(studio, shot, strength) for shot in tqdm(shots, f"takes, {method}", leave=False, disable=None)]
        mean, best, won = np.array([(t.ious.mean(), t.ious.max(), t.ious[t.winner]) for t in trials]).T
        kept = (won - mean).sum() / (best - mean).sum()
        spread = np.std(won - mean - kept * (best - mean)) / (best - mean).mean()
        seconds, calls = np.sum([t.seconds for t in trials], 0), np.sum([t.calls for t in trials], 0)
        figures = {
            "iou": won.mean(),
            "mean_take": mean.mean(),
            "best_take": best.mean(),
            "kept": kept,
            "kept_error": 1.96 * spread / np.sqrt(len(trials)),
            "cost": seconds[0] / seconds[1],
            "calls": calls[0] / calls[1],
        }
        figures = {name: float(value) for name, value in figures.items()}
        yield {"case": f"best of {TAKES}", "method": method, **figures, "scenes": len(shots)}


def _try(studio: Studio, shot: Shot, strength: float) -> _Trial:
    scene = run_node("StagewrightSceneBuilder", scene_json=shot.scene.to_json())[0]
    steering = {"scene": scene, "strength": strength}
    model, positive = run_node("StagewrightAttention", model=studio.model, clip=studio.clip, **steering).args
    model, calls = run_node("StagewrightNoiseFlow", model=model, **steering)[0], 0

    def count(predict: Any, *args: Any) -> Tensor:
        nonlocal calls
        calls += 1
        return predict(*args)

    model.add_wrapper_with_key("predict_noise", "count", count)
    inputs = {"model": model, "positive": positive, "negative": studio.negative, "latent_image": studio.latent}
    colours, motion = [colour for colour, _ in shot.cast], solve(shot.scene, world.FRAMES)

    def decode(latent: Any) -> Tensor:
        return run_node("VAEDecode", samples=latent, vae=studio.vae)[0]

    start = time.process_time()
    videos = [decode(run_node("KSampler", seed=shot.seed + take, **inputs, **SAMPLING)[0]) for take in range(TAKES)]
    middle, all_calls = time.process_time(), calls
    images, drafts = run_node(
        "StagewrightDraftTakes", vae=studio.vae, seed=shot.seed, takes=TAKES, **inputs, **SAMPLING
    ).args
    latent, seed, _ = run_node(
        "StagewrightBestTake", scene=scene, drafts=drafts, detections=colour_boxes(images, colours)
    ).args
    winner, end = decode(latent), time.process_time()
    if not winner.equal(videos[seed - shot.seed]):
        raise RuntimeError(f"Best Take's video is not KSampler's for seed {seed}.")
    scores = (detector.score(codec.shrink(video).numpy(), colours, motion.boxes, motion.visible) for video in videos)
    ious = np.array([score.iou.mean() for score in scores])
    return _Trial(ious, seed - shot.seed, (end - middle, middle - start), (calls - all_calls, all_calls))
