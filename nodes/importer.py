"""Import Scene: another node's boxes or tracks, or an LLM's reply, as a scene."""

import re
from typing import Any

from comfy_api.latest import io

from ..stagewright.director import read_reply
from ..stagewright.errors import StagewrightError
from ..stagewright.formats import relabel, scene_from_tracks
from .sockets import CATEGORY, SceneSocket


def _side(name: str) -> io.Int.Input:
    tooltip = f"The {name} of the picture that the pixels were measured on. Leave 0 if the data is not in pixels."
    return io.Int.Input(name, default=0, min=0, max=16384, tooltip=tooltip)


class Import(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="StagewrightImport",
            display_name="Import Scene",
            category=CATEGORY,
            description="Turns another node's boxes or tracks, or an LLM's reply, into a scene.",
            inputs=[
                io.String.Input(
                    "text",
                    multiline=True,
                    default="",
                    dynamic_prompts=False,
                    tooltip="Paste or wire a path or box editor's output, an LLM's reply, or a saved scene.",
                ),
                _side("width"),
                _side("height"),
                io.String.Input(
                    "labels",
                    default="",
                    tooltip="What the objects are, in order, with commas between: brown dog, red ball. "
                    "Paths carry no names, and steering needs them.",
                ),
                io.Tracks.Input("tracks", optional=True, tooltip="ComfyUI's TRACKS. Takes the place of text."),
            ],
            outputs=[
                SceneSocket.Output(display_name="scene", tooltip="The imported scene. Wire it to the editor's plan.")
            ],
        )

    @classmethod
    def execute(
        cls, text: str, width: int, height: int, labels: str, tracks: dict[str, Any] | None = None
    ) -> io.NodeOutput:
        if bool(width) != bool(height):
            raise StagewrightError(f"width is {width} and height is {height}. Set both, or leave both at 0.")
        size = (width, height) if width else None
        if tracks is None and not text.strip():
            raise StagewrightError("text is empty. Paste boxes, paths or an LLM's reply there, or wire tracks.")
        scene = read_reply(text, size, "text") if tracks is None else scene_from_tracks(tracks, size)
        names = labels.rstrip(", \r\n")
        return io.NodeOutput(relabel(scene, re.split(r"[,\n\N{FULLWIDTH COMMA}]", names)) if names else scene)


NODES = [Import]
