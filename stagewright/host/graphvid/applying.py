"""An adapter, a picture and a scene as what any sampler takes: a MODEL, two conditionings and a latent."""

import math
from dataclasses import dataclass
from typing import Any

import comfy.lora
import comfy.model_management
import comfy.utils
import torch.nn.functional as F
from comfy.patcher_extension import WrappersMP
from torch import Tensor

from ...errors import StagewrightError
from ...graphvid.adapter import LORA_PREFIX, Adapter
from ...graphvid.features import Encoders, extract
from ...graphvid.fingerprints import PROBE, differing, prints_of
from ...graphvid.graph import Graph, graph_of
from ...graphvid.records import CELL_FRAMES, CELL_PX, ClipFormat, checked
from ...scene import Scene
from .conditioning import MARKS, Conditioning, add_marks, with_graph
from .models import check_base, encoders_of


@dataclass(frozen=True)
class Shot:
    """A size of 0 is left to the adapter."""

    image: Tensor  # [B, height, width, C]
    scene: Scene
    width: int = 0
    height: int = 0
    length: int = 0
    frame_rate: float = 0
    positive: Conditioning | None = None  # in place of the scene's prompt
    negative: Conditioning | None = None


@dataclass(frozen=True)
class Applied:
    model: Any
    positive: Conditioning
    negative: Conditioning
    latent: dict[str, Tensor]
    report: str


def apply_adapter(model: Any, clip: Any, vae: Any, adapter: Adapter, shot: Shot, strength: float) -> Applied:
    check_base(model, adapter)
    if model.get_wrappers(WrappersMP.APPLY_MODEL, MARKS):
        raise StagewrightError("model already has a GraphVid adapter. Wire this node to the model from before that.")
    size = _video_format(shot, adapter.card.trained_on.clip_format)
    graph, notes = _graph(shot, size, adapter)
    patched = _with_lora(model, adapter, strength)
    encoders = encoders_of(clip, vae)
    latent = _starting_latent(shot.image, size, encoders)
    encoders.text([PROBE, "", *graph.phrases()])  # in one pass: with little VRAM, each one streams T5's weights
    for name in differing(prints_of(encoders), adapter.card.trained_on.encoders):
        raise StagewrightError(
            f"{name} is not the one that adapter {adapter.name} was trained with. Wire the one that goes with "
            f"{adapter.card.trained_on.model_name}."
        )
    picture, encoded = latent["samples"][0, :, 0], None
    if adapter.card.sizes.ablation != "no-graph":
        encoded = adapter.encoder()([extract(graph, picture, encoders)], *picture.shape[1:])
    texts = ((shot.positive, shot.scene.prompt), (shot.negative, ""))
    positive, negative = (wired or [[encoders.text([text])[0][None], {}]] for wired, text in texts)
    positive, negative = with_graph(positive, negative, encoded, size.fps)
    told = "; ".join(graph.sentences()) or "no actions"
    summary = f"{size.width} x {size.height}, {size.frames} frames at {size.fps:g} fps: {told}."
    return Applied(patched, positive, negative, latent, "\n".join([summary, *notes]))


def _video_format(shot: Shot, trained: ClipFormat) -> ClipFormat:
    """By default the picture's shape, with as many pixels as the adapter was trained on."""
    aspect = shot.image.shape[2] / shot.image.shape[1]
    width = shot.width or shot.height * aspect or math.sqrt(trained.width * trained.height * aspect)
    sides = {"width": width, "height": shot.height or width / aspect}
    cells = {name: max(round(side / CELL_PX), 2) * CELL_PX for name, side in sides.items()}
    frames = max(round(((shot.length or trained.frames) - 1) / CELL_FRAMES), 1) * CELL_FRAMES + 1
    wired_rate = shot.positive[0][1].get("frame_rate") if shot.positive else None
    return checked(ClipFormat, {**cells, "frames": frames, "fps": shot.frame_rate or wired_rate or trained.fps})


def _graph(shot: Shot, size: ClipFormat, adapter: Adapter) -> tuple[Graph, list[str]]:
    aspect, sizes = shot.image.shape[2] / shot.image.shape[1], adapter.card.sizes
    scene = shot.scene.model_copy(update={"aspect": shot.scene.aspect or aspect})
    graph = graph_of(scene, size.width / size.height)
    if len(graph.labels) > sizes.max_nodes:
        raise StagewrightError(
            f"scene has {len(graph.labels)} objects in the picture, and adapter {adapter.name} takes "
            f"{sizes.max_nodes}. Remove those that take no part."
        )
    notes = list(graph.notes)
    if sizes.ablation != "none":
        notes.append(f"No action reaches the model: this adapter is the {sizes.ablation} ablation.")
    if not math.isclose(scene.aspect or aspect, aspect, rel_tol=0.02):
        notes.append("The scene was drawn on a picture of another shape. Check that its boxes fit this one.")
    if len(shot.image) > 1:
        notes.append(f"Only the first of the {len(shot.image)} pictures is used.")
    return graph, notes


def _with_lora(model: Any, adapter: Adapter, strength: float) -> Any:
    """ComfyUI passes over a LoRA's unknown keys and wrong shapes with no more than a line in its log."""
    lora = adapter.lora()
    layers = {name.rpartition(".lora_")[0] for name in lora if ".lora_" in name}
    linear = {
        LORA_PREFIX + name: (module.out_features, module.in_features)
        for name, module in model.model.diffusion_model.named_modules()
        if hasattr(module, "in_features")
    }
    rank = adapter.card.sizes.rank

    def fits(layer: str) -> bool:
        found = [getattr(lora.get(f"{layer}.{part}"), "shape", None) for part in ("lora_A.weight", "lora_B.weight")]
        outputs, inputs = linear.get(layer, (0, 0))
        return found == [(rank, inputs), (outputs, rank)] and f"{layer}.alpha" in lora

    strays = sorted(layer for layer in layers if not fits(layer))
    patched = model.clone()
    patches = {} if strays else comfy.lora.load_lora(lora, {layer: f"{layer}.weight" for layer in layers})
    if not layers or len(patched.add_patches(patches, strength)) < len(layers):
        raise StagewrightError(
            f"The LoRA in adapter {adapter.name} matches no layer of model{f' at {strays[0]}' if strays else ''}. "
            "The file was changed after training: copy it again from its run's folder."
        )
    patched.add_wrapper_with_key(WrappersMP.APPLY_MODEL, MARKS, add_marks)
    return patched


def _starting_latent(image: Tensor, size: ClipFormat, encoders: Encoders) -> dict[str, Tensor]:
    """The picture, cropped as the stock image-to-video nodes crop it, and held as the first frame."""
    pixels = image[:1, :, :, :3].movedim(-1, 1)
    pixels = comfy.utils.common_upscale(pixels, size.width, size.height, "area", "center")
    first = encoders.video(pixels.movedim(1, -1))[None].to(comfy.model_management.intermediate_device())
    later = (0, 0, 0, 0, 0, size.frames // CELL_FRAMES)
    return {"samples": F.pad(first, later), "noise_mask": F.pad(first.new_zeros(1, 1, 1, 1, 1), later, value=1)}
