"""Scenes for the export tests."""

from stagewright.scene import validate_scene


def item(name, *boxes, **fields):
    keys = [{"t": t, "box": list(box)} for t, box in enumerate(boxes)]
    return {"id": name, "label": name, "keys": keys, **fields}


def scene(*objects, **fields):
    return validate_scene({"objects": list(objects), **fields}, "scene")


# On a square picture, the dog passes behind the cat and then off the right edge.
CROSSING = scene(
    item("dog", [0.025, 0.42, 0.225, 0.58], [1.025, 0.42, 1.225, 0.58], depth=1),
    item("cat", [0.45, 0.3, 0.8, 0.7]),
    aspect=1,
)
