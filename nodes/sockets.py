"""What the nodes share: their menu, the scene's socket type and the inputs that several have."""

from typing import Any

from comfy_api.latest import io

CATEGORY = "Stagewright"
SceneSocket = io.Custom("STAGEWRIGHT_SCENE")
RARE: dict[str, Any] = {"optional": True, "advanced": True}


def seed_input(tooltip: str, after_a_run: bool | io.ControlAfterGenerate = True) -> io.Int.Input:
    return io.Int.Input("seed", default=0, min=0, max=2**64 - 1, control_after_generate=after_a_run, tooltip=tooltip)
