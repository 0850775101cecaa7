"""Scene Graph Builder: the node behind the editor in web/. It decides which scene is live and reports its inputs."""

import hashlib
import json
from typing import Any

import torch
from comfy_api.latest import io, ui

from ..stagewright.errors import StagewrightError
from ..stagewright.formats.detections import scene_from_detections
from ..stagewright.scene import Scene, parse_scene, validate_scene
from .sockets import CATEGORY, SceneSocket


class SceneBuilder(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="StagewrightSceneBuilder",
            display_name="Scene Graph Builder",
            category=CATEGORY,
            description="Draw who is where, when, and who does what to whom, or edit a director's plan.",
            search_aliases=["scene editor", "motion editor", "bounding box animator", "trajectory", "spline"],
            has_intermediate_output=True,  # a cached run must reach the editor too
            inputs=[
                io.String.Input(
                    "scene_json",
                    multiline=True,
                    default="",
                    socketless=True,  # a wire here would overrule the editor unseen
                    extra_dict={"widgetType": "STAGEWRIGHT_EDITOR"},
                    tooltip="The scene that you drew. While it is empty, the plan or the detections are used.",
                ),
                io.Image.Input("image", optional=True, tooltip="The picture to draw on: the video's first frame."),
                SceneSocket.Input(
                    "plan", optional=True, tooltip="A scene to start from. It is followed until you edit it."
                ),
                io.MultiType.Input(
                    "detections",
                    [io.BoundingBox, io.Mask],
                    optional=True,
                    extra_dict={"forceInput": True},
                    tooltip="A detector's boxes or masks for the picture. They become the objects if there is no plan "
                    "and no edit; otherwise the editor offers to add them.",
                ),
            ],
            outputs=[SceneSocket.Output(display_name="scene", tooltip="The scene that the editor marks as live.")],
        )

    @classmethod
    def execute(
        cls, scene_json: str, image: torch.Tensor | None = None, plan: Scene | None = None, detections: Any = None
    ) -> io.NodeOutput:
        scene = parse_scene(scene_json, "scene_json") if scene_json.strip() else plan
        size = None if image is None else (image.shape[2], image.shape[1])
        report: dict[str, Any] = {"plan": _offer(plan)} if plan else {}
        if detections is not None:
            try:
                detected = scene_from_detections(detections, size)
                report["detections"] = _offer(detected)
                scene = scene or detected
            except StagewrightError as error:
                if scene is None:
                    raise
                report["fault"] = str(error)  # they were only on offer, so the run goes on
        if scene is None:
            raise StagewrightError(
                "The scene is empty. Drag on Scene Graph Builder's stage to draw an object, or wire a plan or "
                "detections to it. Through the API, put a scene in scene_json."
            )
        if image is not None:
            # The editor lays the boxes over this picture, whichever picture they were first drawn on.
            scene = validate_scene({**scene.to_dict(), "aspect": image.shape[2] / image.shape[1]}, "image")
            report["picture"] = ui.PreviewImage(image[:1]).values[0]
        # As text, or ComfyUI's history would count the report among the run's pictures.
        return io.NodeOutput(scene, ui={"stagewright_inputs": [json.dumps(report)]})


def _offer(scene: Scene) -> dict[str, str]:
    """The editor keeps the digest of the last offer that the artist saw, to tell when a new one arrives."""
    text = scene.to_json()
    return {"text": text, "digest": hashlib.sha256(text.encode()).hexdigest()[:16]}


NODES = [SceneBuilder]
