from typing import Any

from comfy_api.latest import io

from ..stagewright.host.marking_clip import marking_clip
from ..stagewright.scene import Scene
from .sockets import CATEGORY, SceneSocket


class MarkLabels(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="StagewrightMarkLabels",
            display_name="Mark Labels on CLIP",
            category=CATEGORY,
            description="For nodes that encode the positive prompt themselves, such as MiniMax H3 Image to Video. "
            "Their positive then works with Attention Reweight Patch's model.",
            inputs=[
                io.Clip.Input("clip", tooltip="The model's text encoder, after any LoRA."),
                SceneSocket.Input("scene", tooltip="The same scene as Attention Reweight Patch has."),
            ],
            outputs=[
                io.Clip.Output(tooltip="For the positive prompt only. It appends the labels that a prompt lacks."),
                io.String.Output(display_name="prompt", tooltip="The scene's prompt."),
            ],
        )

    @classmethod
    def execute(cls, clip: Any, scene: Scene) -> io.NodeOutput:
        return io.NodeOutput(marking_clip(clip, [item.label for item in scene.objects]), scene.prompt)


NODES = [MarkLabels]
