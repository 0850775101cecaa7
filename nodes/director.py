"""LLM Trajectory Director."""

from typing import Any

from comfy_api.latest import io, ui

from ..stagewright.director import BUILT_IN, METHODS, LocalModel, interview, stage
from ..stagewright.host.progress import node_progress
from .sockets import CATEGORY, SceneSocket


class Director(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="StagewrightDirector",
            display_name="LLM Trajectory Director",
            category=CATEGORY,
            description="Plans a scene from words or a picture: who is where, when, and who does what to whom.",
            search_aliases=["plan scene", "MOVi", "layout", "trajectory"],
            inputs=[
                io.String.Input(
                    "prompt",
                    multiline=True,
                    default="",
                    tooltip="The shot, in plain words. With a scene wired in: the change to make to it.",
                ),
                io.Combo.Input(
                    "llm",
                    options=list(BUILT_IN),
                    tooltip="A built-in model, downloaded on first use, or a profile for an LLM server. "
                    "A wired clip or a reply takes its place.",
                ),
                io.Combo.Input(
                    "method",
                    options=list(METHODS),
                    advanced=True,
                    tooltip="default: the LLM names objects, places and relations, and code works out the boxes. "
                    "MOVi: the paper's planner, in which the LLM writes every frame.",
                ),
                io.Int.Input(
                    "seed",
                    default=0,
                    min=0,
                    max=2**64 - 1,
                    control_after_generate=io.ControlAfterGenerate.fixed,
                    tooltip="Change it for another staging of the same words.",
                ),
                io.Image.Input("image", optional=True, tooltip="A first frame to plan on. Needs an LLM that can see."),
                SceneSocket.Input("scene", optional=True, tooltip="A scene to change as the prompt says."),
                io.Clip.Input(
                    "clip", optional=True, tooltip="A text model that can write, such as Gemma or Qwen 3, as the LLM."
                ),
                io.String.Input(
                    "reply",
                    optional=True,
                    multiline=True,
                    default="",
                    advanced=True,
                    tooltip="Another LLM's reply, pasted or wired. It is read as the plan, and no LLM is called.",
                ),
                io.String.Input(
                    "model",
                    optional=True,
                    default="",
                    advanced=True,
                    tooltip="With a profile: the server's name for the model. Empty uses the profile's own.",
                ),
            ],
            outputs=[SceneSocket.Output("scene", display_name="scene", tooltip="The planned scene.")],
            hidden=[io.Hidden.unique_id],
        )

    @classmethod
    def execute(cls, prompt: str, llm: str, method: str, seed: int, **optional: Any) -> io.NodeOutput:
        model = LocalModel(llm, node_progress(cls.hidden.unique_id))
        try:
            scene = stage(interview(model, prompt), prompt, seed)
        finally:
            model.close()
        return io.NodeOutput(scene, ui=ui.PreviewText(", ".join(item.label for item in scene.objects)))


NODES = [Director]
