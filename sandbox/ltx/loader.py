"""The nodes that load the miniature LTX-Video and paint its pictures. Nothing after them has a special case."""

from typing import Any

import folder_paths
import torch
from comfy_api.latest import io

from ...stagewright.errors import StagewrightError
from ..sockets import model_outputs, text_encoder_folder
from ..world import COLOURS
from . import codec, models, world

_GROUND = 0.5


class SandboxLtxLoader(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="StagewrightSandboxLtxLoader",
            display_name="Sandbox LTX Loader",
            category="Stagewright",
            description="A miniature LTX-Video that runs on any CPU, for the adapter sandbox_shapes: coloured shapes "
            "push, pull, lift and hold. Its text encoder, flan-t5-small (308 MB), is downloaded on first use.",
            outputs=model_outputs(),
            hidden=[io.Hidden.unique_id],
        )

    @classmethod
    def execute(cls) -> io.NodeOutput:
        return io.NodeOutput(*models.load(text_encoder_folder(cls.hidden.unique_id)))


class SandboxPicture(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="StagewrightSandboxPicture",
            display_name="Sandbox Picture",
            category="Stagewright",
            description="Paints a scene's first frame as the miniature LTX-Video knows it, in place of a photograph.",
            inputs=[io.Custom("STAGEWRIGHT_SCENE").Input("scene", tooltip='Objects with labels such as "red circle".')],
            outputs=[io.Image.Output(tooltip="320 x 192.")],
        )

    @classmethod
    def execute(cls, scene: Any) -> io.NodeOutput:
        looks = [[_word(item.label, list(COLOURS)), _word(item.label, world.SHAPES)] for item in scene.objects]
        colour, shape = torch.tensor(looks, dtype=torch.long).view(1, -1, 2).unbind(2)
        corners = torch.tensor([item.keys[0].box for item in scene.objects]).view(1, -1, 1, 2, 2)
        corners = corners * torch.tensor([world.WIDTH, world.HEIGHT])
        # The model knows shapes of about one size only.
        centre, half = corners.mean(3), corners.diff(dim=3).mean(4).clamp(*world.SIDES) / 2
        boxes = torch.cat([centre - half, centre + half], dim=3)
        return io.NodeOutput(codec.enlarge(world.render(colour, shape, boxes, torch.tensor([_GROUND]))[0], "nearest"))


def _word(label: str, known: list[str] | tuple[str, ...]) -> int:
    for number, word in enumerate(known):
        if word in label.lower():
            return number
    raise StagewrightError(
        f"The sandbox cannot paint {label!r:.80}. Put one of these in the label: {', '.join(known)}."
    )


def ltx_nodes() -> list[type[io.ComfyNode]]:
    """Also lists the miniature's adapter among the user's own."""
    folder_paths.add_model_folder_path("graphvid", str(models.ADAPTERS))
    return [SandboxLtxLoader, SandboxPicture]
