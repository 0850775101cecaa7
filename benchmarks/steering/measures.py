"""A method's obedience and damage over some shots, and a picture of its videos."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from tqdm import tqdm

from sandbox import detector, world
from sandbox.damage import MEASURES, damage
from stagewright.scene import solve

from ..sandbox_shots import Shot

Method = Callable[[Shot], np.ndarray]


def measure(method: Method, shots: Sequence[Shot], name: str) -> dict[str, float | None]:
    ious, present = [], []
    verdicts: dict[str, list[bool]] = {kind: [] for kind in MEASURES}
    for shot in tqdm(shots, name, leave=False, disable=None):
        video, motion = method(shot), solve(shot.scene, world.FRAMES)
        score = detector.score(video, [colour for colour, _ in shot.cast], motion.boxes, motion.visible)
        ious.append(score.iou.mean())
        present.append(score.present.all())
        for kind, more in damage(video, shot.cast, motion.boxes, score).items():
            verdicts[kind] += more
    return {
        "iou": float(np.mean(ious)),
        "iou_error": float(1.96 * np.std(ious) / np.sqrt(len(ious))),
        "present": float(np.mean(present)),
        **{kind: float(np.mean(judged)) if judged else None for kind, judged in verdicts.items()},
        "wheels": len(verdicts["frozen"]),
    }


def save_picture(films: Sequence[tuple[Shot, Mapping[str, Method]]], path: Path, zoom: int = 3) -> None:
    """A row a shot and a column a method, each with its first, middle and last frames under the planned boxes."""
    width, height, heading = world.WIDTH * zoom, world.HEIGHT * zoom, 26
    column = 3 * (width + 1) + 12
    names = list(dict.fromkeys(name for _, methods in films for name in methods))
    sheet = Image.new("RGB", (len(names) * column - 12, heading + len(films) * (height + 4)), "white")
    for index, name in enumerate(names):
        ImageDraw.Draw(sheet).text((index * column + 1.5 * width, 13), name, "black", anchor="mm", font_size=16)
    for row, (shot, methods) in enumerate(films):
        boxes = solve(shot.scene, 3).boxes * [width, height, width, height]
        for name, method in methods.items():
            for place, pixels in enumerate(method(shot)[:: world.FRAMES // 2]):
                frame = Image.fromarray((pixels * 255).astype(np.uint8)).resize((width, height))
                for (colour, _), box in zip(shot.cast, boxes[:, place].tolist(), strict=True):
                    ImageDraw.Draw(frame).rectangle(box, outline="black", width=3)
                    ImageDraw.Draw(frame).rectangle(box, outline=colour, width=2)
                sheet.paste(frame, (names.index(name) * column + place * (width + 1), heading + row * (height + 4)))
    sheet.save(path)
