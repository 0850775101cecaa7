"""Scenes that are valid and odd, and scenes that are not valid."""

import json

from stagewright.scene.document import MAX_BYTES, MAX_KEYS, MAX_OBJECTS, MAX_RELATIONS

NAN = float("nan")


def thing(name, label="red circle", box=(0.1, 0.4, 0.3, 0.7), **fields):
    return {"id": name, "label": label, "keys": [{"t": 0, "box": box}], **fields}


def pair(action="pushes", times=1, prompt="", **first):
    objects = [thing("a", **first), thing("b", "blue square", (0.5, 0.4, 0.7, 0.7))]
    relations = [{"source": "a", "target": "b", "action": action}] * times
    return json.dumps({"prompt": prompt, "objects": objects, "relations": relations})


def crowd(count):
    boxes = ((n % 16 / 16, n // 16 / 16, (n % 16 + 1) / 16, (n // 16 + 1) / 16) for n in range(count))
    return json.dumps({"objects": [thing(str(n), box=box) for n, box in enumerate(boxes)]})


# Every node must make something of these.
USABLE = {
    "ordinary": pair(),
    "emoji": pair(label="red 🔴 circle 👩‍👩‍👧", action="pushes 💥"),
    "weights": pair(label="(red:1.4) circle", prompt="a (red:1.4) circle and a ((blue square:0.8))"),
    "markup": pair(label="<img src=x onerror=alert(1)> **red** {circle} \\1 %s\n\0", prompt="<b>[a|b]</b> {0}"),
    "huge box": pair(box=(-10, -10, 10, 10), depth=1e308),
}
# A node may refuse these, if it says why.
ODD = {
    "no objects": json.dumps({"objects": []}),
    "Chinese": pair(label="红色圆形", action="推", prompt="红色圆形推蓝色方块"),
    "only emoji": pair(label="🔴"),
    "broken weights": pair(label="():", prompt="((red:1e999) </s> embedding:../x (blue square:"),
    "speck": pair(box=(0, 0.5, 1e-300, 0.5 + 1e-15)),
    "off screen": json.dumps({"objects": [thing("a", box=(3, 3, 4, 4))]}),
    "an instant": pair(visible=[0.51, 0.51]),
    "a sliver of a picture": json.dumps({"aspect": 0.01, "objects": [thing("a")]}),
    "the most objects": crowd(MAX_OBJECTS),
}
# These open and play, and are too long for a text encoder.
WORDY = {
    "long label": pair(label="red circle " * 300_000, times=MAX_RELATIONS),
    "long prompt": pair(prompt="a red circle and " * 400_000),
}
# Each with words that its message must hold.
INVALID = {
    "NaN": (pair(box=(NAN, 0, 1, 1)), "object 'a' keys[0].box[0] is nan"),
    "infinity": (pair().replace("0.7", "1e999"), "is inf"),
    "pixels": (pair(box=(0, 0, 1e30, 1e30)), "divide pixels"),
    "zero size": (pair(box=(0.5, 0.5, 0.5, 0.5)), "inverted or empty"),
    "half an emoji": (pair(prompt="a dog \ud83d"), "prompt has a broken character"),
    "cut off": (pair()[:-9], "not valid JSON"),
    "nested": ("[" * 100_000, "nesting"),
    "newer": ('{"version": 2, "objects": []}', "Update the pack"),
    "objects": (crowd(MAX_OBJECTS + 1), "limit of 256 objects"),
    "relations": (pair(times=MAX_RELATIONS + 1), "limit of 2,048 relations"),
    "keys": (pair(keys=[{"t": 0, "box": [0, 0, 1, 1]}] * (MAX_KEYS + 1)), "limit of 4,096 keys"),
    "bytes": (pair(prompt="a" * MAX_BYTES), "limit of 8 MB"),
}
