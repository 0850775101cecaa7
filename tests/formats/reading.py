"""What the importers' tests share."""

import json
from pathlib import Path

import numpy as np

from stagewright.formats import import_scene
from stagewright.scene import solve

SAMPLES = Path(__file__).parent / "samples"  # saved from the real nodes, on a picture of SIZE
SIZE = (832, 480)


def imported(data, size=None):
    return import_scene(data if isinstance(data, str | bytes) else json.dumps(data), size)


def labels(scene):
    return [item.label for item in scene.objects]


def boxes(scene, frames=1, size=(1, 1)):
    """[N, F, 4], NaN while absent."""
    motion = solve(scene, frames)
    return np.where(motion.visible[..., None], motion.boxes * np.tile(size, 2), np.nan)


def centres(scene, frames=1, size=(1, 1)):
    corners = boxes(scene, frames, size)
    return (corners[..., :2] + corners[..., 2:]) / 2


def assert_near(actual, expected, within=0.002):
    np.testing.assert_allclose(actual, np.array(expected, dtype=float), atol=within, rtol=0)
