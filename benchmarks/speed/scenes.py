"""The seeded scenes that are timed."""

import numpy as np

from stagewright.scene import Scene, validate_scene

COVERAGE = 0.35
_COLOURS, _NOUNS = ("red", "brown", "grey", "green", "blue", "white"), ("dog", "ball", "cat", "bird", "car")


def crossing_scene(objects: int, seed: int) -> Scene:
    """Lanes of up to 30 boxes that cover 35% of the frame and travel a third of it or more."""
    rng, lanes = np.random.default_rng(seed), min(objects, 5)
    per_lane, height = objects // lanes, 0.9 / lanes
    width = COVERAGE / objects / height
    labels = rng.permutation([f"{colour} {noun}" for colour in _COLOURS for noun in _NOUNS])[:objects].tolist()
    items = []
    for index, label in enumerate(labels):
        lane, place = divmod(index, per_lane)
        left, top = place * 0.6 / per_lane, (lane + 0.05) / lanes
        ends = [left, left + rng.uniform(0.34, 0.4)][:: 1 if lane % 2 else -1]
        keys = [{"t": t, "box": [x, top, x + width, top + height]} for t, x in enumerate(ends)]
        items.append({"id": label, "label": label, "keys": keys})
    return validate_scene({"prompt": ", ".join(f"a {label}" for label in labels), "objects": items})


def chained_scene(objects: int, seed: int) -> Scene:
    """Every object has an arrow and pushes the next, so the graph has three tokens for each."""
    document = crossing_scene(objects, seed).to_dict()
    ids = [item["id"] for item in document["objects"]]
    relations = [{"source": ids[number - 1], "target": name, "action": "pushes"} for number, name in enumerate(ids)]
    return validate_scene({**document, "relations": relations})
