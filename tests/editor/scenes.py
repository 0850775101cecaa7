"""Small scenes and the stock nodes that the tests put around the editor."""

import json

from editor.artist import node
from stagewright.scene import validate_scene

DOG, BALL = [0.1, 0.5, 0.3, 0.8], [0.5, 0.65, 0.6, 0.8]
PUSH = {"source": "dog", "target": "ball", "action": "pushes"}


def thing(name, *boxes, **fields):
    """An object whose keys are spread evenly over the clip."""
    keys = [{"t": index / max(len(boxes) - 1, 1), "box": box} for index, box in enumerate(boxes)]
    return {"id": name, "label": name, "keys": keys, **fields}


def scene(*objects, relations=(), prompt=""):
    return {"version": 1, "prompt": prompt, "objects": list(objects), "relations": list(relations)}


def dog_and_ball(*relations):
    return scene(thing("dog", DOG), thing("ball", BALL), relations=relations)


def printed(document):
    """What the stock Preview Any node prints for this scene."""
    return str(validate_scene(document))


def planner(document):
    """Stands where a director would, with a plan that the test chooses."""
    return node("StagewrightImport", text=json.dumps(document), width=0, height=0, labels="")


def patch_of_mask():
    """Nodes 7 to 9. The last gives a mask that covers x 0.25..0.5, y 0.5..0.75."""
    return {
        "7": node("SolidMask", value=0, width=64, height=64),
        "8": node("SolidMask", value=1, width=16, height=16),
        "9": node("MaskComposite", destination=["7", 0], source=["8", 0], x=16, y=32, operation="add"),
    }
