"""How well the sandbox obeys seeded scenes, through the real nodes and the stock KSampler."""

import argparse
import functools
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw
from tqdm import tqdm

from sandbox import detector, world
from stagewright.preview import draw_plan
from stagewright.scene import solve

from ..sandbox_shots import SAMPLING, Shot, Studio, random_shots, true_video

# The paper gives no values. Own words stay at its largest c, 2; these are the rivals' c and the filter's cut-offs.
MOVI_SWEEP = [(0, 0.25, 0.1), (-1, 0.25, 0.1), (-2, 0.25, 0.1), (0, 0.5, 0.5), (-2, 0.5, 0.5), (0, 1.0, 1.0)]
SWEEP_SCENES = 24
Method = Callable[[Shot], np.ndarray]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--scenes", type=int, default=128, help="scenes a case")
    parser.add_argument("--cfg", type=float, default=SAMPLING["cfg"])
    parser.add_argument("--picture", type=Path, help="also save the last case's first videos side by side here")


def measure(method: Method, shots: Sequence[Shot], name: str) -> dict[str, float | None]:
    """`frozen` is the share of the wheels that were found throughout whose pose hardly changes."""
    ious, present, frozen = [], [], []
    for shot in tqdm(shots, name, leave=False, disable=None):
        motion = solve(shot.scene, world.FRAMES)
        score = detector.score(method(shot), [colour for colour, _ in shot.cast], motion.boxes, motion.visible)
        ious.append(score.iou.mean())
        present.append(score.present.all())
        frozen.extend(score.frozen[np.array([shape == "wheel" for _, shape in shot.cast]) & score.present])
    return {
        "iou": float(np.mean(ious)),
        "iou_error": float(1.96 * np.std(ious) / np.sqrt(len(ious))),
        "present": float(np.mean(present)),
        "frozen": float(np.mean(frozen)) if frozen else None,
    }


def save_picture(methods: dict[str, Method], shots: Sequence[Shot], path: Path, zoom: int = 4) -> None:
    """A row a method. Each shot shows its first, middle and last frames under the plan."""
    width, height, margin = world.WIDTH * zoom, world.HEIGHT * zoom, 70
    sheet = Image.new("RGB", (margin + len(shots) * (3 * width + 12), len(methods) * (height + 4)), "white")
    for row, (name, method) in enumerate(methods.items()):
        top = row * (height + 4)
        ImageDraw.Draw(sheet).text((4, top + height // 2), name, "black", anchor="lm", font_size=16)
        for column, shot in enumerate(shots):
            frames = (Image.fromarray((frame * 255).astype(np.uint8)).resize((width, height)) for frame in method(shot))
            for place, frame in enumerate(list(draw_plan(solve(shot.scene, world.FRAMES), frames))[::8]):
                sheet.paste(frame, (margin + column * (3 * width + 12) + place * (width + 1), top))
    sheet.save(path)


def run(arguments: argparse.Namespace) -> Iterator[dict[str, Any]]:
    studio = Studio()
    untuned = studio.model.clone()
    del untuned.model_options["stagewright_tuning"]

    def filming(attention: dict[str, Any] | None, noise: dict[str, Any] | None, model: Any = None) -> Method:
        return functools.cache(lambda shot: studio.film(shot, attention, noise, model, cfg=arguments.cfg))

    for objects in (2, 3):
        case, shots = f"{objects} objects", list(random_shots(objects, arguments.scenes, arguments.seed))
        sweep = {
            f"rivals {rival}, cut-offs {space} and {time}": filming(
                {"method": "MOVi", "rival_scale": rival}, {"method": "MOVi", "cutoff_space": space, "cutoff_time": time}
            )
            for rival, space, time in MOVI_SWEEP
        }
        best = max(sweep, key=lambda name: measure(sweep[name], shots[:SWEEP_SCENES], f"{case}, {name}")["iou"] or 0)
        methods = {
            "truth": true_video,
            "none": filming(None, None),
            "movi": sweep[best],
            "default": filming({}, {}),
            "family": filming({}, {}, untuned),
        }
        for name, method in methods.items():
            row = {"case": case, "method": name, **measure(method, shots, f"{case}, {name}"), "scenes": len(shots)}
            yield {**row, "settings": best} if name == "movi" else row
    if arguments.picture:
        save_picture({name: methods[name] for name in ("none", "movi", "default")}, shots[:2], arguments.picture)
