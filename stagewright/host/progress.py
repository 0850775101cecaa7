"""ComfyUI's progress bar, Cancel button and memory, for the director."""

from collections.abc import Callable
from typing import Any

import comfy.model_management
import comfy.utils
from server import PromptServer

_STEPS = 100


def show_text(text: str, node_id: str | None) -> None:
    """Writes under the running node. The stock frontend shows a node's UI text only on its own preview nodes."""
    if node_id is not None:
        PromptServer.instance.send_progress_text(text, node_id)


def node_progress(node_id: str | None) -> Callable[[str, float], None]:
    bar, shown = comfy.utils.ProgressBar(_STEPS), ""

    def progress(doing: str, share: float) -> None:
        nonlocal shown
        comfy.model_management.throw_exception_if_processing_interrupted()
        bar.update_absolute(round(share * _STEPS))
        if doing != shown:
            show_text(shown := doing, node_id)

    return progress


def make_room(size: int) -> Any:
    """The device for a model of this many bytes: ComfyUI's own if unloading others makes it fit, or else the CPU."""
    device = comfy.model_management.get_torch_device()
    if device.type == "cpu" or comfy.model_management.get_total_memory(device) < size:
        return "cpu"
    comfy.model_management.free_memory(size, device)
    return device if comfy.model_management.get_free_memory(device) >= size else "cpu"
