"""A clip's scene from a vision model: the director boxes the first frame, and a storyboard then shows what happens."""

import json

import numpy as np
from PIL import Image

from ..director.chat import Llm, Request, ask
from ..director.instructions import plan_request
from ..director.plan import GRID, Part, Plan, PlannedRelation, portable_schema, validated
from ..errors import StagewrightError
from ..formats.loose_text import find_data
from ..scene import Scene, validate_scene

_ROWS, _COLUMNS = 3, 2
_FIND = "Only find the objects in the picture that could move or be moved. Give each its box and no path."
_TELL = f"""\
The picture shows {_ROWS * _COLUMNS} frames of one video, in reading order. You are given the objects in the first \
frame, with boxes as left, top, right, bottom from 0 to {GRID} of that frame. Report only what you see happen.
Answer in JSON: {{"prompt": "...", "relations": [{{"source": "id", "action": "pushes", "target": "id"}}]}}
- prompt: one sentence that describes the video.
- relations: who does what to whom, each action in a word or two. For something done alone, such as "rotates" or \
"moves left", source and target are the same id. If nothing happens, the list is empty."""


class Account(Part):
    prompt: str
    relations: tuple[PlannedRelation, ...] = ()


def label_clip(frames: np.ndarray, llm: Llm) -> Scene:
    """`frames` is [F, height, width, 3] bytes."""
    objects = ask(llm, plan_request(_FIND, image=Image.fromarray(frames[0])), _read_objects).to_dict()["objects"]
    listed = [
        {"id": item["id"], "label": item["label"], "box": [round(side * GRID) for side in item["keys"][0]["box"]]}
        for item in objects
    ]
    moments = frames[np.linspace(0, len(frames) - 1, _ROWS * _COLUMNS).round().astype(int)]
    framed = np.pad(moments, ((0, 0), (2, 2), (2, 2), (0, 0)))
    storyboard = Image.fromarray(np.vstack([np.hstack(list(row)) for row in np.split(framed, _ROWS)]))

    def read(reply: str) -> Scene:
        account = validated(Account, find_data(reply), "the reply")
        relations = [relation.model_dump(exclude={"during"}) for relation in account.relations]
        return validate_scene({"prompt": account.prompt, "objects": objects, "relations": relations}, "the reply")

    request = Request(_TELL, (json.dumps(listed),), schema=portable_schema(Account, {"during"}), image=storyboard)
    return ask(llm, request, read)


def _read_objects(reply: str) -> Scene:
    """Only the boxes. From one picture, a plan's paths and relations are guesses."""
    objects = []
    for item in validated(Plan, find_data(reply), "the reply").objects:
        if item.box is None:
            raise StagewrightError(f"{item.id!r} has no box. Give every object one.")
        box = [side / GRID for side in (item.box.left, item.box.top, item.box.right, item.box.bottom)]
        objects.append({"id": item.id, "label": item.label, "keys": [{"t": 0, "box": box}]})
    return validate_scene({"objects": objects}, "the reply")
