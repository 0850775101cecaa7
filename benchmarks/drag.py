"""Cut and Drag without a model: how well it finds an object in its box, and how long its clip takes."""

import argparse
import time
from collections.abc import Iterator
from itertools import islice
from typing import Any

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from skimage import data

from stagewright.scene import Scene, solve, validate_scene
from stagewright.steering.drag import encode_guide
from stagewright.steering.drag_clip import dragged
from stagewright.steering.drag_collage import Collage, cut_up
from stagewright.steering.grid import LatentGrid

_WIDTH, _HEIGHT, _LENGTH = 1280, 720, 121


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--pictures", type=int, default=60, help="to cut")


def run(arguments: argparse.Namespace) -> Iterator[dict[str, Any]]:
    rng = np.random.default_rng(arguments.seed)
    photographs = [data.astronaut(), data.coffee(), data.chelsea(), data.rocket(), data.stereo_motorcycle()[0]]
    scores = np.mean([_cut_scores(photographs, rng) for _ in range(arguments.pictures)], axis=0)
    for method, (iou, left) in zip(("box", "default"), scores.tolist(), strict=True):
        yield {"case": "cut", "method": method, "iou": iou, "left_behind": left}
    for objects in (3, 30):
        yield {"case": f"clip/{objects}-objects", "method": "default", **_timings(photographs[1], objects, rng)}


def _cut_scores(photographs: list[np.ndarray], rng: np.random.Generator) -> list[tuple[float, float]]:
    """A horse or an oval, cut from one photograph and laid on another, in a box up to a tenth too large a side."""
    ground, skin = (photographs[index] for index in rng.choice(len(photographs), 2, replace=False))
    width, height = rng.integers(80, 200, 2).tolist()
    oval = cv2.circle(np.zeros((200, 200), np.uint8), (100, 100), 100, (1,), -1)
    outline = cv2.resize(oval if rng.random() < 0.5 else ~data.horse()[9:313, 18:389] * np.uint8(1), (width, height))
    (y, x), (skin_y, skin_x) = (
        rng.integers(20, np.subtract(each.shape[:2], (height, width)) - 20) for each in (ground, skin)
    )
    truth = np.zeros(ground.shape[:2], bool)
    truth[y : y + height, x : x + width] = outline
    picture = ground.copy()
    picture[truth] = skin[skin_y : skin_y + height, skin_x : skin_x + width][outline > 0]
    box = np.rint([x, y, x + width, y + height] + rng.uniform(0, 0.1, 4) * [-width, -height, width, height]).astype(int)
    whole = np.zeros_like(truth)
    whole[box[1] : box[3], box[0] : box[2]] = True
    scene = _scene((box / np.tile(truth.shape[::-1], 2))[None, None])
    cut = next(dragged(cut_up(scene, torch.from_numpy(picture / 255)), 1, *truth.shape)).mask > 0.5
    return [((mask & truth).sum() / (mask | truth).sum(), 1 - mask[truth].mean()) for mask in (whole, cut)]


def _scene(keys: np.ndarray) -> Scene:
    """[N, K, 4] with one or two keys an object."""
    paths = [[{"t": t, "box": box} for t, box in enumerate(path)] for path in keys.tolist()]
    return validate_scene({"objects": [{"id": n, "label": "thing", "keys": path} for n, path in enumerate(paths)]})


def _timings(photograph: np.ndarray, objects: int, rng: np.random.Generator) -> dict[str, float]:
    """Seconds of CPU time, with boxes over 35% of the frame. The VAE's own time is left out."""
    side = (0.35 / objects) ** 0.5
    corners = rng.uniform(0, 1 - side, (objects, 2, 2))
    scene = _scene(np.concatenate([corners, corners + side], axis=-1))
    image = torch.from_numpy(cv2.resize(photograph, (_WIDTH, _HEIGHT)) / np.float32(255))
    grid = LatentGrid(scene, (_LENGTH + 3) // 4, _HEIGHT // 8, _WIDTH // 8, 4)
    start = time.process_time()
    collage = cut_up(scene, image)
    cut = time.process_time()
    encode_guide(dragged(collage, _LENGTH, _HEIGHT, _WIDTH), grid, 8, lambda clip: clip[:1])
    drawn = time.process_time()
    timed = len(list(islice(_whole_frame_warps(collage), 3)))
    baseline = (time.process_time() - drawn) * _LENGTH / timed
    return {"cut_s": cut - start, "clip_s": drawn - cut, "ratio": baseline / (drawn - cut)}


def _whole_frame_warps(collage: Collage) -> Iterator[torch.Tensor]:
    """The baseline: each object is a layer as large as the frame, moved by `grid_sample`."""
    layer = torch.ones(1, 4, _HEIGHT, _WIDTH)
    corners = torch.from_numpy(solve(collage.scene, _LENGTH).boxes[..., :2]).float()
    for shifts in (2 * (corners[:, :1] - corners)).unbind(1):
        frame = torch.from_numpy(collage.ground).movedim(-1, 0) / 255
        for shift in shifts:
            places = F.affine_grid(torch.column_stack([torch.eye(2), shift])[None], list(layer.shape), False)
            moved = F.grid_sample(layer, places, align_corners=False)[0]
            frame = frame.lerp(moved[:3], moved[3])
        yield frame
