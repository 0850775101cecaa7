"""What both patches share: a place on the MODEL, and a fresh start in each sampling run."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import comfy.model_patcher
import torch
from comfy.patcher_extension import WrappersMP, add_wrapper_with_key
from torch import Tensor

from ..errors import StagewrightError
from ..scene import Scene
from ..steering.grid import LatentGrid
from .families import Family, family_of


@dataclass(frozen=True)
class Run:
    """What is known only once a sampler starts."""

    family: Family
    grid: LatentGrid
    conds: list[dict[str, Any]]  # positive and negative alike
    noise: Tensor
    sigmas: list[float]  # at which the model is called
    model_options: Mapping[str, Any]


class Hooks(Protocol):
    """One patch's state for one run."""

    def wrappers(self) -> dict[str, Callable[..., Any]]: ...

    def check_fired(self) -> None: ...


def patch_model(model: Any, node: str, scene: Scene, start: Callable[[Run], Hooks] | None) -> Any:
    """A clone of `model` on which every sampling run calls `start`. With None, the clone is left as it is."""
    family_of(model)
    if not scene.objects:
        raise StagewrightError("scene has no objects, so there is nothing to steer. Draw a box, or wire a director.")
    patched = model.clone()
    if start is None:
        return patched
    if model.get_wrappers(WrappersMP.OUTER_SAMPLE, node):
        raise StagewrightError(
            f"model has already been through {node}. Use one such node, with all objects in its scene."
        )

    def sample(
        executor: Any, noise: Tensor, latent: Tensor, sampler: Any, sigmas: Tensor, *args: Any, **kwargs: Any
    ) -> Any:
        guider = executor.class_obj
        hooks = start(_describe_run(guider, scene, noise, sigmas, kwargs.get("latent_shapes") or ()))
        # Added only now, our wrappers are the innermost: they see what every other patch did, in any node order.
        before = guider.model_options
        guider.model_options = comfy.model_patcher.create_model_options_clone(before)
        for kind, wrapper in hooks.wrappers().items():
            add_wrapper_with_key(kind, node, wrapper, guider.model_options, is_model_options=True)
        try:
            samples = executor(noise, latent, sampler, sigmas, *args, **kwargs)
        finally:
            guider.model_options = before
        hooks.check_fired()
        return samples

    patched.add_wrapper_with_key(WrappersMP.OUTER_SAMPLE, node, sample)
    return patched


def _describe_run(guider: Any, scene: Scene, noise: Tensor, sigmas: Tensor, shapes: Sequence[Sequence[int]]) -> Run:
    conds = [cond for side in guider.conds.values() for cond in side]
    family = family_of(guider.model_patcher, conds, shapes)
    video = family.as_video(noise)
    frames = video.shape[2] - max(family.guide_frames(cond, video) for cond in conds)
    stride = guider.model_patcher.get_model_object("latent_format").temporal_downscale_ratio
    grid = family.grid(scene, frames, video.shape[3], video.shape[4], stride)
    conds = [_marked(cond, family.given_frames(cond, video), frames) for cond in conds]
    return Run(family, grid, conds, noise, sigmas[:-1].tolist(), guider.model_options)


def _marked(cond: dict[str, Any], given: list[int], frames: int) -> dict[str, Any]:
    """A copy that marks its given frames as Wan's image-to-video nodes do, so that there is one mark to look for."""
    if not given:
        return cond
    marks = torch.ones(1, 1, frames, 1, 1)
    marks[:, :, given] = 0
    return {**cond, "concat_mask": marks}
