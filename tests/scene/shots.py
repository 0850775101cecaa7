"""Short ways to write a scene and to measure its motion. Points are complex: x + y * 1j, with y down."""

import random
from pathlib import Path

import numpy as np

from stagewright.scene import solve, validate_scene

EXAMPLE = Path(__file__).parents[1] / "data" / "scene_v1.json"
FRAMES = 241


def standing(x, ground, width, height):
    return [x - width / 2, ground - height, x + width / 2, ground]


def scene_of(objects, *relations, **extras):
    """An object is a box or {t: box}; a relation is (source, action[, target[, span]]); extras are fields by id."""
    cast = []
    for name, path in objects.items():
        keys = [{"t": t, "box": box} for t, box in (path if isinstance(path, dict) else {0: path}).items()]
        cast.append({"id": name, "label": name, "keys": keys, **extras.get(name, {})})
    fields = ("source", "action", "target", "span")
    edges = [{"target": edge[0], **dict(zip(fields, edge, strict=False))} for edge in relations]
    return validate_scene({"objects": cast, "relations": edges})


class Shot:
    def __init__(self, objects, *relations, **extras):
        self.motion = solve(scene_of(objects, *relations, **extras), FRAMES)
        self.boxes = dict(zip(objects, self.motion.boxes, strict=True))
        self.notes = [(note.object_id, note.message) for note in self.motion.notes]
        self.spans = np.rint(self.motion.spans * (FRAMES - 1)).astype(int).tolist()

    def centre(self, name):
        return self.boxes[name].view(complex).mean(axis=1)

    def moved(self, name):
        return self.centre(name) - self.centre(name)[0]

    def area(self, name):
        return (self.boxes[name][:, 2:] - self.boxes[name][:, :2]).prod(axis=1)

    def gap(self, a, b):
        """Below 0 where the boxes overlap."""
        a, b = self.boxes[a], self.boxes[b]
        return np.maximum(a[:, :2] - b[:, 2:], b[:, :2] - a[:, 2:]).max(axis=1)

    def distance(self, a, b):
        return abs(self.centre(a) - self.centre(b))

    def first_touch(self, a, b):
        touching = self.gap(a, b) < 0.003
        assert touching.any(), f"{a} never touches {b}"
        return int(touching.argmax())

    def first_move(self, name):
        moving = abs(self.moved(name)) > 1e-9
        assert moving.any(), f"{name} never moves"
        return int(moving.argmax())

    def is_still(self, name):
        return np.allclose(self.boxes[name], self.boxes[name][0], atol=1e-12, rtol=0)

    def stays_in_view(self, name):
        return self.boxes[name].min() > -1e-9 and self.boxes[name].max() < 1 + 1e-9

    def rests_on(self, a, b, frame=-1):
        top, base = self.boxes[a][frame], self.boxes[b][frame]
        return abs(top[3] - base[1]) < 1e-6 and top[0] < base[2] and base[0] < top[2]


def layouts(count=40):
    """Two boxes that are apart, anywhere but the very edge of the frame."""
    rng = random.Random(7)
    while count:
        a, b = (
            standing(rng.uniform(0.25, 0.75), rng.uniform(0.45, 0.8), rng.uniform(0.07, 0.14), rng.uniform(0.1, 0.2))
            for _ in range(2)
        )
        if max(a[0] - b[2], b[0] - a[2], a[1] - b[3], b[1] - a[3]) > 0.08:
            count -= 1
            yield {"a": a, "b": b}
