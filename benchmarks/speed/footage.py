"""Pictures and video files of a scene: mottled shapes over a mottled ground."""

from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np

from harness import random_models
from stagewright.scene import Scene, solve

from .scenes import crossing_scene

_SECONDS, _FPS = 6, 24


def picture(scene: Scene, moment: float, width: int, height: int, seed: int) -> np.ndarray:
    """[height, width, 3] bytes, at a `moment` from 0 to 1."""
    rng = np.random.default_rng(seed)
    canvas = cv2.resize(rng.integers(40, 130, (27, 48, 3), np.uint8), (width, height), interpolation=cv2.INTER_CUBIC)
    for x0, y0, x1, y1 in solve(scene, 201).boxes[:, round(200 * moment)] * [width, height, width, height]:
        shape = (((x0 + x1) / 2, (y0 + y1) / 2), (x1 - x0, y1 - y0), 0)
        cv2.ellipse(canvas, shape, rng.integers(130, 256, 3).tolist(), cv2.FILLED)
    return canvas


def write_videos(folder: Path, count: int, width: int, height: int, seed: int) -> list[str]:
    """Copies of one video, each with its scene. Returns the `dataset` command's options for them."""
    scene, first = crossing_scene(3, seed), folder / "0.mp4"
    folder.mkdir()
    with av.open(str(first), "w") as container:
        stream = container.add_stream("libx264", _FPS, {"preset": "veryfast"}, width=width, height=height)
        for moment in np.linspace(0, 1, _SECONDS * _FPS):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture(scene, moment, width, height, seed))))
        container.mux(stream.encode())
    for number in range(count):
        (folder / f"{number}.mp4").write_bytes(first.read_bytes())
        (folder / f"{number}.json").write_text(scene.to_json(), encoding="utf-8")
    return [f"--loader={__name__}:tiny_encoders"]


def tiny_encoders() -> tuple[None, Any, Any]:
    """So that the time is mostly ours, and not the VAE's."""
    return None, random_models.ltx_clip(), random_models.ltx_vae()
