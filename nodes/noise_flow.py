from typing import Any

from comfy_api.latest import io

from ..stagewright.host.noise_patch import patch_noise
from ..stagewright.scene import Scene
from ..stagewright.steering.noise import LowPass
from .sockets import CATEGORY, SceneSocket


def _cutoff(name: str, default: float, axis: str) -> io.Float.Input:
    tooltip = f"How much detail in {axis} travels with an object's noise, as a share of the highest frequency."
    return io.Float.Input(
        name, default=default, min=0.01, max=2, step=0.01, optional=True, advanced=True, tooltip=tooltip
    )


class NoiseFlow(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="StagewrightNoiseFlow",
            display_name="Noise Flow Reinit",
            category=CATEGORY,
            description="Moves each object's starting noise along its path, and carries its early look with it. "
            "Use it together with Attention Reweight Patch.",
            inputs=[
                io.Model.Input("model", tooltip="Wan, LTX, HunyuanVideo, CogVideoX, MiniMax H3, SD1.5 or SDXL."),
                SceneSocket.Input("scene", tooltip="The objects and their boxes."),
                io.Combo.Input(
                    "method",
                    options=["default", "MOVi"],
                    tooltip="default keeps the noise's variance and adds carry. MOVi is the paper's noise alone.",
                ),
                io.Float.Input(
                    "strength",
                    default=1.0,
                    min=0,
                    max=2,
                    step=0.05,
                    tooltip="Raise it if objects drop out of some frames; lower it if they look stiff. 0 is off.",
                ),
                _cutoff("cutoff_space", LowPass.space, "space"),
                _cutoff("cutoff_time", LowPass.time, "time"),
                io.Int.Input(
                    "filter_order",
                    default=LowPass.order,
                    min=1,
                    max=8,
                    optional=True,
                    advanced=True,
                    tooltip="The Butterworth filter's order. Higher gives a sharper cut-off.",
                ),
            ],
            outputs=[io.Model.Output(tooltip="The steered model. With two stages, only the first needs it.")],
        )

    @classmethod
    def execute(
        cls,
        model: Any,
        scene: Scene,
        method: str,
        strength: float,
        cutoff_space: float = LowPass.space,
        cutoff_time: float = LowPass.time,
        filter_order: int = LowPass.order,
    ) -> io.NodeOutput:
        low_pass = LowPass(cutoff_space, cutoff_time, filter_order)
        return io.NodeOutput(patch_noise(model, scene, strength, low_pass, as_paper=method == "MOVi"))


NODES = [NoiseFlow]
