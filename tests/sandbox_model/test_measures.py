"""Each measure passes the world's own render, and fails a video spoilt in its own way."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.sandbox_shots import Shot, true_video
from benchmarks.steering.cases import CASES, shots_of
from benchmarks.steering.measures import measure
from sandbox import detector, world
from sandbox.damage import MEASURES
from stagewright.scene import solve, validate_scene

CAST = [("red", "wheel"), ("blue", "triangle")]
PATHS = [([2, 2, 12, 12], [34, 2, 44, 12]), ([34, 19, 45, 30], [2, 19, 13, 30])]
SIZE = np.array([world.WIDTH, world.HEIGHT] * 2)
OBJECTS = [
    {"id": colour, "label": shape, "keys": [{"t": t, "box": (box / SIZE).tolist()} for t, box in enumerate(path)]}
    for (colour, shape), path in zip(CAST, PATHS, strict=True)
]
SHOT = Shot(validate_scene({"objects": OBJECTS}), CAST, seed=3)


def faults(video):
    row = measure(lambda _: video, [SHOT], "")
    return {name for name in MEASURES if row[name]} | ({"absent"} if row["present"] < 1 else set())


@pytest.mark.parametrize("name", CASES)
def test_the_worlds_own_render_obeys_and_is_undamaged(name):
    shots = shots_of(CASES[name], 6, seed=5)
    row = measure(true_video, shots, "truth")
    assert (row["iou"] >= 0.85, row["present"], any(row[kind] for kind in MEASURES)) == (True, 1, False)
    for shot in shots:
        first, last = solve(shot.scene, 2).boxes[..., :2].swapaxes(0, 1)
        assert np.linalg.norm(last - first, axis=1).min() >= 1 / 3


def test_objects_in_a_crossing_hide_each_other():
    for shot in shots_of(CASES["crossing"], 12, seed=5):
        boxes = detector.box_pixels(solve(shot.scene, world.FRAMES).boxes * SIZE, world.HEIGHT, world.WIDTH)
        assert (boxes.sum(0) > 1).sum((1, 2)).max() >= 36


def test_a_dropped_frame():
    video = true_video(SHOT)
    video[8, 16:] = video[0, 16:] * (detector.paint(video[:1])[0, 16:, :, None] < 0)
    assert "absent" in faults(video)


@pytest.mark.parametrize("colour", ["red", "green"])
def test_a_doubled_or_stray_object(colour):
    video = true_video(SHOT)
    video[:4, 22:28, 2:8] = world.COLOURS[colour]
    assert faults(video) == {"stray"}


def test_swapped_shapes():
    assert faults(true_video(replace(SHOT, cast=[("red", "triangle"), ("blue", "wheel")]))) == {"swapped", "frozen"}


def test_an_object_that_fills_its_box():
    assert faults(true_video(replace(SHOT, cast=[CAST[0], ("blue", "square")]))) == {"boxy"}


def test_a_wheel_that_does_not_turn(monkeypatch):
    monkeypatch.setattr(world, "SPIN", (0, 0))
    assert faults(true_video(SHOT)) == {"frozen"}


def test_a_box_printed_on_the_ground():
    video = true_video(SHOT)
    boxes = solve(SHOT.scene, world.FRAMES).boxes * SIZE + [-2, -2, 2, 2]
    video[detector.box_pixels(boxes, world.HEIGHT, world.WIDTH).any(0)] -= 0.05
    assert faults(video) == {"imprint"}
