"""The steering benchmark on any checkpoint: prompts, the director's plans, and a real detector."""

import argparse
import sys
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from torch import Tensor
from tqdm import tqdm

from stagewright.director import Brief, direct, open_llm
from stagewright.director.profiles import default_path
from stagewright.errors import StagewrightError
from stagewright.scene import Scene
from stagewright.steering.contact_sheet import contact_sheet

from .camera import METHODS, Camera, load_camera, sandbox_camera
from .detectors import DETR, Colours, Detector, Transformers
from .measures import examine, judged_frames, movement, obedience
from .prompts import read_prompts

_SANDBOX = "sandbox"
_SETTINGS = {"width": int, "height": int, "length": int, "steps": int, "cfg": float}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("on a checkpoint (docs/pretrained.md)").add_argument
    add("--checkpoint", help=f"a Wan or LTX-Video text-to-video model's safetensors file, or {_SANDBOX}")
    add("--text-encoder", type=Path, help="UMT5-XXL for Wan, T5-XXL for LTX-Video")
    add("--vae", type=Path, help="the VAE, if the checkpoint does not hold one")
    add("--prompts", type=Path, help="one prompt a line, or the text of the MOVi paper (a short list of ours)")
    add("--repeats", type=int, default=1, help="videos a prompt and method, each with its own seed (%(default)s)")
    add("--llm", default="smollm2-360m", help="plans the scenes: a built-in model or a profile (%(default)s)")
    add("--detector", help=f"one of transformers' object detectors, by name or folder ({DETR})")
    add("--threshold", type=float, default=0.7, help="the detector's least confidence (%(default)s)")
    add("--negative", default="", help="the negative prompt")
    add("--videos", type=Path, help="a folder in which to keep each scene and video")
    for name, kind in _SETTINGS.items():
        add(f"--{name}", type=kind, help="replaces the value in the model's stock template")


def run(arguments: argparse.Namespace) -> Iterator[dict[str, Any]]:
    methods = [method for method in METHODS if method in (arguments.methods or METHODS)]
    if not methods or arguments.repeats < 1:
        raise StagewrightError(
            f"Nothing to film: give --repeats of 1 or more, and --methods among {', '.join(METHODS)}."
        )
    on_sandbox = arguments.checkpoint == _SANDBOX
    source = arguments.prompts or Path(__file__).with_name("sandbox_prompts.txt" if on_sandbox else "prompts.txt")
    prompts = read_prompts(source)[: arguments.scenes]
    camera = _camera(arguments)
    by_colour = on_sandbox and not arguments.detector
    detector = Colours() if by_colour else Transformers(arguments.detector or DETR, arguments.threshold)
    scenes = _plan(prompts, arguments.llm, arguments.seed, detector)
    figures: dict[str, list[dict[str, float]]] = {method: [] for method in methods}
    sheets, rng = [], np.random.default_rng(arguments.seed)
    for number, scene in enumerate(tqdm(scenes * arguments.repeats, "filming", disable=None)):
        seed, clips = int(rng.integers(2**32)), []
        for method in methods:
            video = camera.film(scene, method, seed, arguments.negative)
            frames = judged_frames(len(video), camera.settings.fps)
            clips.append(video[frames])
            if arguments.videos:
                _keep(arguments.videos / f"{number:03}_{seed}", scene, method, video, camera.settings.fps)
        verdict = examine(scene, len(video), frames, clips, detector)
        for index, method in enumerate(methods):
            figures[method].append(obedience(verdict, index) | movement(clips[index]))
        if arguments.picture and number < len(scenes):
            sheets.append(np.array(contact_sheet(verdict, clips, methods)))
    unscored = sum(detector.class_of(item.label) is None for scene in scenes for item in scene.objects)
    for method, videos in figures.items():
        yield {"case": Path(arguments.checkpoint).stem, "method": method, **_summarise(videos), "unscored": unscored}
    if arguments.picture:
        Image.fromarray(np.concatenate(sheets)).save(arguments.picture)


def _camera(arguments: argparse.Namespace) -> Camera:
    if arguments.checkpoint == _SANDBOX:
        camera = sandbox_camera()
    else:
        camera = load_camera(Path(arguments.checkpoint), arguments.text_encoder, arguments.vae)
    given = {name: value for name in _SETTINGS if (value := getattr(arguments, name)) is not None}
    settings = replace(camera.settings, **given)
    if settings.length < 9 or min(settings.width, settings.height) < 64 or settings.steps < 1:
        raise StagewrightError("--length must be 9 or more, --width and --height 64 or more, and --steps 1 or more.")
    return replace(camera, settings=settings)


def _plan(prompts: Sequence[str], llm_name: str, seed: int, detector: Detector) -> list[Scene]:
    """All of them before anything is filmed, so that a prompt that cannot be scored wastes no hours."""
    scenes = []
    with open_llm(llm_name, default_path()) as llm:
        for prompt in prompts:
            scene = direct(Brief(prompt, seed=seed), lambda: nullcontext(llm))
            classes = [(item.label, detector.class_of(item.label)) for item in scene.objects]
            listed = ", ".join(f"{label} ({name or 'not scored'})" for label, name in classes)
            if not any(name for _, name in classes):
                raise StagewrightError(
                    f"The detector knows no object of {prompt!r}: {listed}. Name its classes, or change --detector."
                )
            print(f"{prompt} -> {listed}", file=sys.stderr)
            scenes.append(scene)
    return scenes


def _summarise(videos: Sequence[dict[str, float]]) -> dict[str, float]:
    means = {name: float(np.mean([video[name] for video in videos])) for name in videos[0]}
    error = 1.96 * np.std([video["accuracy"] for video in videos]) / np.sqrt(len(videos))
    return {**means, "accuracy_error": float(error), "videos": len(videos)}


def _keep(folder: Path, scene: Scene, method: str, video: Tensor, fps: float) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "scene.json").write_text(scene.to_json(), encoding="utf-8")
    first, *rest = map(Image.fromarray, (video * 255).round().byte().cpu().numpy())
    first.save(folder / f"{method}.webp", save_all=True, append_images=rest, duration=round(1000 / fps), method=0)
