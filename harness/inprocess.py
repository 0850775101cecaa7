"""ComfyUI inside this process, with the pack loaded as ComfyUI loads it, so that nodes can be called by their ids."""

import asyncio
import functools
import importlib
import inspect
import sys
import tempfile
from types import ModuleType
from typing import Any

import torch

from .install import ROOT, comfyui_path

_STOCK_MODULES = (
    "context_windows",
    "custom_sampler",
    "hunyuan",
    "lt",
    "model_advanced",
    "wan",
    "wanmove",
    "rtdetr",
    "sdpose",
    "minimax_h3",
    "easycache",
)
_home = tempfile.TemporaryDirectory(prefix="stagewright-", ignore_cleanup_errors=True)


@functools.cache
def boot() -> ModuleType:
    """Makes `comfy` importable and returns ComfyUI's `nodes` module. Uses the GPU where there is one."""
    sys.path.insert(0, str(comfyui_path()))  # first, or our nodes/ would shadow ComfyUI's nodes.py
    import comfy.options

    comfy.options.enable_args_parsing()
    argv = sys.argv
    sys.argv = ["comfyui", "--use-pytorch-cross-attention", "--base-directory", _home.name]
    sys.argv += [] if torch.cuda.is_available() else ["--cpu"]
    try:
        nodes = importlib.import_module("nodes")
    finally:
        sys.argv = argv
    importlib.import_module("comfy.utils").set_progress_bar_enabled(False)

    async def load() -> None:
        # Routes need a server object to attach to; it never listens.
        importlib.import_module("server").PromptServer(asyncio.get_running_loop())
        for path in [*(comfyui_path() / "comfy_extras" / f"nodes_{name}.py" for name in _STOCK_MODULES), ROOT]:
            if not await nodes.load_custom_node(str(path)):
                raise RuntimeError(f"ComfyUI could not load {path}; its log says why.")

    asyncio.run(load())
    return nodes


def pack_module(name: str) -> ModuleType:
    """The copy of one of our modules that the nodes use: ComfyUI imports the pack under a name made from its path."""
    loader = boot().NODE_CLASS_MAPPINGS["StagewrightSandboxLoader"]
    return importlib.import_module(f"{loader.__module__.partition('.')[0]}.{name}")


def run_node(node_id: str, **inputs: Any) -> Any:
    """Runs a node as the server would, with its widgets' defaults filled in. Index the result for its outputs."""
    node = boot().NODE_CLASS_MAPPINGS[node_id]
    declared = node.INPUT_TYPES()
    for name, (kind, *rest) in {**declared.get("required", {}), **declared.get("optional", {})}.items():
        options = rest[0] if rest else {}
        choices = kind if isinstance(kind, list) else options.get("options", ())
        if "default" in options or choices:
            inputs.setdefault(name, options["default"] if "default" in options else choices[0])
    if hasattr(node, "PREPARE_CLASS_CLONE"):
        node = node.PREPARE_CLASS_CLONE(None)
    with torch.inference_mode():
        result = getattr(node(), node.FUNCTION)(**inputs)
        return asyncio.run(result) if inspect.iscoroutine(result) else result
