from typing import Any

from comfy_api.latest import io, ui

from ..stagewright.host.attention_patch import patch_reweight, patch_route
from ..stagewright.host.progress import show_text
from ..stagewright.host.prompt import encode_prompt
from ..stagewright.host.separate import BACKGROUND, check_family, encode_separately
from ..stagewright.scene import Scene
from .sockets import CATEGORY, SceneSocket


def _paper_scale(name: str, default: float, whose: str) -> io.Float.Input:
    tooltip = f"Method MOVi only: the factor c on attention to {whose} words inside a box, at strength 1."
    return io.Float.Input(
        name, default=default, min=-2, max=2, step=0.05, optional=True, advanced=True, tooltip=tooltip
    )


class Attention(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="StagewrightAttention",
            display_name="Attention Reweight Patch",
            category=CATEGORY,
            description="Ties each object's words to its box. Wire both outputs to the sampler.",
            inputs=[
                io.Model.Input("model", tooltip="Wan, LTX, HunyuanVideo, CogVideoX, MiniMax H3, SD1.5 or SDXL."),
                io.Clip.Input("clip", tooltip="The model's text encoder. This node encodes the positive prompt."),
                SceneSocket.Input("scene", tooltip="The objects, their boxes and the prompt."),
                io.Combo.Input(
                    "method",
                    options=["default", "MOVi", "separate prompts"],
                    tooltip="default keeps an object's words inside its box and strengthens them there. "
                    "MOVi is the paper's re-weighting. separate prompts gives each box its label as a whole prompt, "
                    "for long descriptions and any language.",
                ),
                io.Float.Input(
                    "strength",
                    default=1.0,
                    min=0,
                    max=2,
                    step=0.05,
                    tooltip="Raise it if objects stray or vanish; lower it if they look pasted on. 0 is off.",
                ),
                io.String.Input(
                    "prompt",
                    optional=True,
                    force_input=True,
                    tooltip="Replaces the scene's prompt, as for trigger words. Missing labels are appended.",
                ),
                _paper_scale("own_scale", 2.0, "the object's own"),
                _paper_scale("rival_scale", 0.0, "other objects'"),
                io.String.Input(
                    "background",
                    default="",
                    optional=True,
                    advanced=True,
                    tooltip="Method separate prompts only: the setting outside the boxes, such as 'a beach at "
                    "sunset'. Name no object in it.",
                ),
            ],
            outputs=[
                io.Model.Output(tooltip="The steered model."),
                io.Conditioning.Output(display_name="positive", tooltip="The prompt, with its labels marked."),
            ],
            hidden=[io.Hidden.unique_id],
        )

    @classmethod
    def execute(
        cls,
        model: Any,
        clip: Any,
        scene: Scene,
        method: str,
        strength: float,
        prompt: str | None = None,
        own_scale: float = 2.0,
        rival_scale: float = 0.0,
        background: str = "",
    ) -> io.NodeOutput:
        text, labels = scene.prompt if prompt is None else prompt, [item.label for item in scene.objects]
        notes = []
        if method == "separate prompts":
            check_family(model)
            patched = patch_route(model, scene, strength, separately=True)
            encoded = encode_separately(clip, text, labels, background)
            if not background.strip():
                notes.append(f"background is empty, so it is '{BACKGROUND}'. Describe the setting there.")
        else:
            if method == "MOVi":
                patched = patch_reweight(model, scene, strength, own_scale, rival_scale)
            else:
                patched = patch_route(model, scene, strength)
            encoded = encode_prompt(clip, text, labels)
        if encoded.appended:
            notes.append(f"Appended to the prompt: {', '.join(encoded.appended)}")
        report = "\n".join(notes)
        if report:
            show_text(report, cls.hidden.unique_id)
        return io.NodeOutput(patched, encoded.conditioning, ui=ui.PreviewText(report))


NODES = [Attention]
