from comfy_api.latest import io

from ..stagewright.scene import Scene, parse_scene
from .sockets import CATEGORY, SceneSocket


class SceneBuilder(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="StagewrightSceneBuilder",
            display_name="Scene Graph Builder",
            category=CATEGORY,
            inputs=[
                io.String.Input("scene_json", multiline=True, default="", tooltip="The scene, as JSON."),
                SceneSocket.Input("plan", optional=True, tooltip="A director's plan. Used while scene_json is empty."),
            ],
            outputs=[SceneSocket.Output(display_name="scene")],
        )

    @classmethod
    def execute(cls, scene_json: str, plan: Scene | None = None) -> io.NodeOutput:
        return io.NodeOutput(plan if plan and not scene_json.strip() else parse_scene(scene_json, "scene_json"))


NODES = [SceneBuilder]
