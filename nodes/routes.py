"""What the editor asks the server for: its vocabulary, and a scene's solved motion."""

import asyncio
import base64
import re
from dataclasses import asdict
from typing import Any

import numpy as np
from aiohttp import web
from server import PromptServer

from ..stagewright.errors import StagewrightError
from ..stagewright.scene import document, parse_scene, solve
from ..stagewright.scene.palette import object_colour
from ..stagewright.scene.verbs import VERBS
from . import static_files

# A longer clip is shown at this many samples, which bounds an answer's samples at 10 MB.
MAX_SAMPLES = 1001


def register() -> None:
    PromptServer.instance.routes.get("/stagewright/vocabulary")(_vocabulary)
    PromptServer.instance.routes.post("/stagewright/solve")(_solve)
    static_files.register(PromptServer.instance.routes)


async def _vocabulary(_: web.Request) -> web.Response:
    return web.json_response(
        {
            "solo": [_third_person(name) for name, verb in VERBS.items() if verb.solo],
            "paired": [_third_person(name) for name, verb in VERBS.items() if verb.paired],
            "colours": [object_colour(index) for index in range(document.MAX_OBJECTS)],
            "limits": {
                "objects": document.MAX_OBJECTS,
                "relations": document.MAX_RELATIONS,
                "keys": document.MAX_KEYS,
            },
        }
    )


def _third_person(verb: str) -> str:
    """So that a relation reads as a sentence: the dog pushes, carries, passes behind."""
    head, space, rest = verb.partition(" ")
    head = re.sub(r"(?<=[^aeiou])y$", "ie", head)
    return head + ("es" if head.endswith(("s", "sh", "ch", "x", "o")) else "s") + space + rest


async def _solve(request: web.Request) -> web.Response:
    """The body is a scene. A fault in it is an ordinary answer, `{"error": ...}`, for the editor to show."""
    try:
        frames = int(request.query.get("frames", ""))
    except ValueError:
        raise web.HTTPBadRequest(text="Add ?frames= and a whole number.") from None
    try:
        return web.json_response(await asyncio.to_thread(_describe, await request.read(), min(frames, MAX_SAMPLES)))
    except StagewrightError as error:
        return web.json_response({"error": str(error)})


def _describe(text: bytes, frames: int) -> dict[str, Any]:
    """`samples` is [N, F, 7] float32 in base64: the box, 1 while visible, the place in drawing order, the angle."""
    motion = solve(parse_scene(text, "The scene"), frames)
    samples = np.dstack([motion.boxes, motion.visible, motion.back_to_front().argsort(axis=0), motion.angle])
    return {
        "scene": motion.scene.to_dict(),
        "frames": frames,
        "samples": base64.b64encode(samples.astype("<f4").tobytes()).decode(),
        "spans": motion.spans.tolist(),
        "notes": [asdict(note) for note in motion.notes],
    }
