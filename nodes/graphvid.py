import logging
from typing import Any

import comfy.samplers
from comfy_api.latest import io, ui

from ..stagewright.errors import StagewrightError, needing
from ..stagewright.graphvid.adapter import read_adapter
from ..stagewright.host.graphvid import folders
from ..stagewright.host.graphvid.applying import Applied, Shot, apply_adapter
from ..stagewright.host.graphvid.sampling import sample
from ..stagewright.host.progress import show_text
from ..stagewright.scene.wordiness import check_names, check_prompt
from .sockets import CATEGORY, RARE, SceneSocket, seed_input


def _main_inputs() -> list[io.Input]:
    return [
        io.Model.Input("model", tooltip="The LTX-Video model that the adapter was trained on."),
        io.Clip.Input("clip", tooltip="The model's text encoder. It reads the prompt, the labels and the actions."),
        io.Vae.Input("vae", tooltip="The model's VAE."),
        io.Image.Input("image", tooltip="The video's first frame."),
        SceneSocket.Input("scene", tooltip="The objects in the picture, and who does what to whom."),
        io.Combo.Input(
            "adapter",
            options=folders.adapter_names() or [folders.NONE_YET],
            tooltip="A GraphVid adapter from models/graphvid, or one that GraphVid Train made.",
        ),
    ]


def _other_inputs() -> list[io.Input]:
    side = "In pixels. 0 keeps the picture's shape, at the size that the adapter was trained on."
    return [
        io.Int.Input("width", default=0, min=0, max=8192, step=32, tooltip=side, **RARE),
        io.Int.Input("height", default=0, min=0, max=8192, step=32, tooltip=side, **RARE),
        io.Int.Input("length", default=0, min=0, max=1025, tooltip="Frames: 9, 17, 25... 0 is the adapter's.", **RARE),
        io.Float.Input("frame_rate", default=0, min=0, max=240, step=1, tooltip="0 is the adapter's.", **RARE),
        io.Float.Input(
            "strength", default=1.0, min=0, max=2, step=0.05, tooltip="Of the adapter's LoRA. 1 is as trained.", **RARE
        ),
        io.Conditioning.Input(
            "positive",
            optional=True,
            tooltip="Replaces the scene's prompt. Wire Attention Reweight Patch's here when the model has that patch.",
        ),
        io.Conditioning.Input("negative", optional=True, tooltip="What to avoid. Unwired, it is an empty prompt."),
    ]


class _GraphVidNode(io.ComfyNode):
    @classmethod
    def validate_inputs(cls, adapter: str | None) -> bool | str:
        """In place of ComfyUI's "value not in list", which does not say where an adapter comes from."""
        try:
            return adapter is None or bool(folders.adapter_path(adapter))
        except StagewrightError as error:
            return str(error)

    @classmethod
    def fingerprint_inputs(cls, adapter: str | None = None, **_: Any) -> int:
        """Training goes on writing to the same file."""
        return folders.adapter_path(adapter).stat().st_mtime_ns if adapter else 0

    @classmethod
    @needing("GraphVid", "torch_geometric")
    def apply(cls, model: Any, clip: Any, vae: Any, adapter: str, strength: float = 1.0, **shot: Any) -> Applied:
        check_names(shot["scene"])
        check_prompt("" if shot.get("positive") else shot["scene"].prompt)
        applied = apply_adapter(model, clip, vae, read_adapter(folders.adapter_path(adapter)), Shot(**shot), strength)
        logging.info("Stagewright: %s", applied.report)
        show_text(applied.report, cls.hidden.unique_id)
        return applied


class GraphVidApply(_GraphVidNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="StagewrightGraphVidApply",
            display_name="GraphVid Apply",
            category=CATEGORY,
            description="Turns a picture and its scene into the inputs of any sampler, through a GraphVid adapter.",
            inputs=[*_main_inputs(), *_other_inputs()],
            outputs=[
                io.Model.Output(tooltip="The model with the adapter's LoRA."),
                io.Conditioning.Output(display_name="positive", tooltip="The prompt and the graph."),
                io.Conditioning.Output(display_name="negative", tooltip="The negative, which has no graph."),
                io.Latent.Output(tooltip="The video to sample, with the picture held as its first frame."),
            ],
            hidden=[io.Hidden.unique_id],
        )

    @classmethod
    def execute(cls, **inputs: Any) -> io.NodeOutput:
        made = cls.apply(**inputs)
        return io.NodeOutput(made.model, made.positive, made.negative, made.latent, ui=ui.PreviewText(made.report))


class GraphVidSampler(_GraphVidNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        sampling = [
            seed_input("Change it for a new take."),
            io.Int.Input("steps", default=30, min=1, max=1000, tooltip="More are slower and cleaner."),
            io.Float.Input(
                "cfg", default=3.0, min=0, max=30, step=0.1, tooltip="How strongly the prompt and the graph are obeyed."
            ),
            io.Combo.Input(
                "sampler_name",
                options=comfy.samplers.SAMPLER_NAMES,
                default="euler",
                tooltip="euler is the paper's flow-matching sampler.",
                **RARE,
            ),
        ]
        return io.Schema(
            node_id="StagewrightGraphVidSampler",
            display_name="GraphVid LoRA Sampler",
            category=CATEGORY,
            description="Animates a picture so that its objects do to each other what the scene says.",
            inputs=[*_main_inputs(), *sampling, *_other_inputs()],
            outputs=[io.Latent.Output(tooltip="The video. Wire it to VAE Decode.")],
            hidden=[io.Hidden.unique_id],
        )

    @classmethod
    def execute(cls, seed: int, steps: int, cfg: float, sampler_name: str = "euler", **inputs: Any) -> io.NodeOutput:
        applied = cls.apply(**inputs)
        return io.NodeOutput(sample(applied, seed, steps, cfg, sampler_name), ui=ui.PreviewText(applied.report))


NODES = [GraphVidSampler, GraphVidApply]
