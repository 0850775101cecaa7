"""What the patches share: a place on the MODEL, and a fresh start in each sampling run."""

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


@dataclass
class Run:
    """What is known only once a sampler starts."""

    family: Family
    grid: LatentGrid
    conds: list[dict[str, Any]]  # positive and negative alike
    noise: Tensor
    sigmas: list[float]  # at which the model is called
    model_options: Mapping[str, Any]
    from_blank: bool  # the run starts a video, and does not continue or refine one
    rewired: bool  # another pack has put its own code in place of some of the model's, or round it
    first_sigma: float | None = None

    def level(self, sigma: float) -> float:
        """The noise level of a call of the model. A video's first call is at 1, and so in every window, even on a
        schedule that starts lower."""
        if self.first_sigma is None:
            self.first_sigma = sigma
        return 1.0 if self.from_blank and sigma >= self.first_sigma else self.family.noise_level(sigma)

    def reaches(self, above: float) -> bool:
        """Whether any step lies in this window."""
        return any(self.from_blank or self.family.noise_level(sigma) > above for sigma in self.sigmas)

    def timeline(self, latent: Tensor) -> Tensor:
        """A view [B, C, T, H, W] of the frames that the scene spans."""
        return self.family.as_video(latent)[:, :, : self.grid.frames]

    def free_cells(self, video: Tensor, denoise_mask: Tensor | None) -> Tensor:
        """[B, 1, T, H, W] bool. LTX and Wan 5B hold a picture by a denoise mask; Wan 14B marks its frames instead."""
        free = torch.ones_like(video[:, :1], dtype=torch.bool)
        if denoise_mask is not None:
            free &= self.timeline(denoise_mask)[:, :1] == 1
        for cond in self.conds:
            if (marks := cond.get("concat_mask")) is not None and marks.ndim == 5:
                unmarked = marks.amin((0, 1, 3, 4))[: free.shape[2]].to(free.device) == 1
                free[:, :, : len(unmarked)] &= unmarked[:, None, None]
        return free


class Hooks(Protocol):
    """One patch's state for one run."""

    def wrappers(self) -> dict[str, Callable[..., Any]]: ...

    def check_fired(self) -> None: ...


def skipped_hooks(node: str, unseen: str) -> StagewrightError:
    return StagewrightError(
        f"{node} never saw {unseen}, so the video is not steered. A custom sampler or guider skips ComfyUI's hooks: "
        "use a stock one."
    )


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
        hooks = start(_describe_run(guider, scene, noise, latent, sigmas, kwargs.get("latent_shapes") or ()))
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


def _describe_run(
    guider: Any, scene: Scene, noise: Tensor, latent: Tensor, sigmas: Tensor, shapes: Sequence[Sequence[int]]
) -> Run:
    conds = [cond for side in guider.conds.values() for cond in side]
    family = family_of(guider.model_patcher, conds, shapes)
    video = family.as_video(noise)
    frames = video.shape[2] - max(family.guide_frames(cond, video) for cond in conds)
    stride = guider.model_patcher.get_model_object("latent_format").temporal_downscale_ratio
    grid = family.grid(scene, frames, video.shape[3], video.shape[4], stride)
    conds = [_marked(cond, family.given_frames(cond, video), frames) for cond in conds]
    given = family.as_video(latent)
    # Flat, and not zero: Wan 5B's node fills the frames after its picture with each channel's mean.
    from_blank = bool((given == given[..., :1, :1]).movedim(2, 0).flatten(1).all(1).any())
    return Run(family, grid, conds, noise, sigmas[:-1].tolist(), guider.model_options, from_blank, _is_rewired(guider))


def _is_rewired(guider: Any) -> bool:
    return (
        "model_function_wrapper" in guider.model_options
        or bool(guider.model_options["transformer_options"].get("patches_replace"))
        or any(path.startswith("diffusion_model") for path in guider.model_patcher.object_patches)
    )


def _marked(cond: dict[str, Any], given: list[int], frames: int) -> dict[str, Any]:
    """A copy that marks its given frames as Wan's image-to-video nodes do, so that there is one mark to look for."""
    if not given:
        return cond
    marks = torch.ones(1, 1, frames, 1, 1)
    marks[:, :, given] = 0
    return {**cond, "concat_mask": marks}
