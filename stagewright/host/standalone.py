"""ComfyUI as a library, for the commands that need its models and no server."""

import importlib
import pkgutil
import sys
from pathlib import Path
from typing import Any, NamedTuple

import torch

from ..errors import StagewrightError
from .location import find_comfyui


class Models(NamedTuple):
    model: Any
    clip: Any
    vae: Any


def start_comfyui(folder: Path | None, cpu: bool) -> None:
    """Makes `comfy` importable: from `folder`, COMFYUI_PATH, the ComfyUI that the pack sits in, or the demo's."""
    if "comfy.model_management" in sys.modules:
        return
    if not (found := find_comfyui(folder)).is_dir():
        raise StagewrightError("This command needs a ComfyUI. Give the folder with its main.py as --comfyui.")
    sys.path.insert(0, str(found))  # first, or our nodes/ would shadow ComfyUI's nodes.py
    options = importlib.import_module("comfy.cli_args").args
    options.cpu = cpu or not (torch.cuda.is_available() or torch.backends.mps.is_available())
    options.use_pytorch_cross_attention = True


def load_models(checkpoint: Path | None, text_encoder: Path | None, vae: Path | None, loader: str | None) -> Models:
    """As the stock loaders do. What no file was given for is None."""
    import comfy.sd
    import comfy.utils

    if loader:
        try:
            load = pkgutil.resolve_name(loader)
        except (ImportError, AttributeError, ValueError) as error:
            raise StagewrightError(f"--loader {loader} was not found: {error}. Write MODULE:FUNCTION.") from None
        return Models(*load())
    for path in (checkpoint, text_encoder, vae):
        if path and not (path.is_file() and path.suffix in (".safetensors", ".sft")):
            raise StagewrightError(f"{path} is not a safetensors file. Check the path.")
    try:
        model, _, own_vae, _ = comfy.sd.load_checkpoint_guess_config(str(checkpoint), output_clip=False)
        clip = text_encoder and comfy.sd.load_clip([str(text_encoder)], clip_type=comfy.sd.CLIPType.LTXV)
        if vae:
            weights, metadata = comfy.utils.load_torch_file(str(vae), return_metadata=True)
            own_vae = comfy.sd.VAE(weights, metadata=metadata)
    except (RuntimeError, ValueError) as error:
        raise StagewrightError(f"ComfyUI could not load a model's file: {error}") from None
    return Models(model, clip, own_vae if getattr(own_vae, "first_stage_model", None) else None)
