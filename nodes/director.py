"""LLM Trajectory Director."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import folder_paths
from comfy_api.latest import io, ui
from PIL import Image

from ..stagewright.director import METHODS, Brief, direct, open_llm, summarise
from ..stagewright.director.chat import Llm
from ..stagewright.director.profiles import FILE, FOLDER, llm_names
from ..stagewright.host.progress import make_room, node_progress, show_text
from ..stagewright.host.text_model import clip_llm
from ..stagewright.scene import Scene
from .sockets import CATEGORY, SceneSocket, seed_input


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
                    options=llm_names(_profiles()),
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
                seed_input("Change it for another staging of the same words.", io.ControlAfterGenerate.fixed),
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
    def validate_inputs(cls, llm: str) -> bool:
        """A shared workflow may name a profile that is not set up here. With a clip or a reply, it is never needed."""
        return True

    @classmethod
    def execute(
        cls,
        prompt: str,
        llm: str,
        method: str,
        seed: int,
        image: Any = None,
        scene: Scene | None = None,
        clip: Any = None,
        reply: str = "",
        model: str = "",
    ) -> io.NodeOutput:
        node_id = cls.hidden.unique_id

        def opener() -> AbstractContextManager[Llm]:
            if clip is not None:
                return nullcontext(clip_llm(clip))
            return open_llm(llm, _profiles(), model, node_progress(node_id), make_room)

        picture = None if image is None else Image.fromarray((image[0, ..., :3].clamp(0, 1) * 255).byte().cpu().numpy())
        planned = direct(Brief(prompt, method, seed, picture, scene, reply), opener)
        show_text(summary := summarise(planned), node_id)
        return io.NodeOutput(planned, ui=ui.PreviewText(summary))


def _profiles() -> Path:
    return Path(folder_paths.get_system_user_directory(FOLDER)) / FILE


NODES = [Director]
