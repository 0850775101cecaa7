"""Hooks a dragged clip into a sampling run."""

import logging
import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import comfy.model_sampling
from comfy.model_management import throw_exception_if_processing_interrupted
from comfy.patcher_extension import WrappersMP, add_wrapper_with_key
from torch import Tensor

from ..errors import StagewrightError
from ..steering.drag import Drag, Guide, Windows, encode_guide
from ..steering.drag_clip import Frame, dragged
from ..steering.drag_collage import Collage
from ..steering.grid import LatentGrid
from .families import family_of, tuning_of
from .run import Run, patch_model, skipped_hooks

NODE = "Cut and Drag"


def patch_drag(model: Any, vae: Any, collage: Collage, strength: float) -> Any:
    family, tuning = family_of(model), tuning_of(model)
    flows = isinstance(model.get_model_object("model_sampling"), comfy.model_sampling.CONST)
    if not flows or type(family.grid(collage.scene, 1, 1, 1, 1)) is not LatentGrid:
        raise StagewrightError(
            f"model is {family.name}, which {NODE} cannot steer. Load Wan or LTX-Video, or use Attention Reweight "
            "Patch alone."
        )
    guides = _Guides(collage, vae, model.get_model_object("latent_format"), tuning.drag_blur)
    windows = Windows.of(tuning, strength)
    return patch_model(model, NODE, collage.scene, (lambda run: _DragHooks(guides, windows, run)) if strength else None)


def cancellable(frames: Iterable[Frame]) -> Iterator[Frame]:
    for frame in frames:
        throw_exception_if_processing_interrupted()
        yield frame


class _Guides:
    """Encodes the clip at a run's size, and keeps the last one, a few MB, for the next seed or stage."""

    def __init__(self, collage: Collage, vae: Any, latent_format: Any, blur: float) -> None:
        self.collage, self.vae, self.format, self.blur = collage, vae, latent_format, blur
        self.last: tuple[tuple[int, int, int], Guide] | None = None
        needed = (
            latent_format.latent_channels,
            latent_format.spacial_downscale_ratio,
            latent_format.temporal_downscale_ratio,
        )
        wired = vae.latent_channels, vae.spacial_compression_decode(), vae.temporal_compression_decode() or 1
        if wired != needed:
            sizes = "{} channels for {} pixels and {} frames".format
            raise StagewrightError(
                f"vae makes {sizes(*wired)}, and the model reads {sizes(*needed)}. Wire the VAE that decodes its video."
            )

    def at(self, grid: LatentGrid) -> Guide:
        size, zoom = (grid.frames, grid.height, grid.width), self.format.spacial_downscale_ratio
        if self.last is None or self.last[0] != size:
            frames = dragged(
                self.collage, (grid.frames - 1) * grid.stride + 1, grid.height * zoom, grid.width * zoom, self.blur
            )
            self._warn_of_two_crops(grid)
            self.last = size, encode_guide(cancellable(frames), grid, zoom, self._encode)
        return self.last[1]

    def _warn_of_two_crops(self, grid: LatentGrid) -> None:
        height, width = self.collage.picture.shape[:2]
        if grid.scene.aspect is None and not math.isclose(width / height, grid.width / grid.height, rel_tol=0.05):
            logging.warning(
                f"{NODE} crops the boxes with the picture, but other patches stretch them to the video. Wire the "
                "picture to Scene Graph Builder too."
            )

    def _encode(self, clip: Tensor) -> Tensor:
        return self.format.process_in(self.vae.encode(clip).float())


class _DragHooks:
    def __init__(self, guides: _Guides, windows: Windows, run: Run) -> None:
        self.windows, self.run = windows, run
        self.pending = any(sigma > windows.objects_above for sigma in run.sigmas)
        if self.pending:
            # Now, before the sampler loads its model: the VAE has the whole GPU, and goes over to tiles if it must.
            self.guide = guides.at(run.grid)
        elif run.sigmas and run.noise.any():
            raise StagewrightError(
                f"The sampler starts at noise level {run.sigmas[0]:.3f}, and {NODE} acts only above "
                f"{windows.objects_above:.3f}, so the video is not steered. Set denoise to 1 and start at step 0. "
                f"If this sampler refines a finished video, give it the model from before {NODE}."
            )
        elif guides.last is None:
            logging.warning(f"{NODE} does nothing in this later stage. It belongs on the first sampler's model.")

    def wrappers(self) -> dict[str, Callable[..., Any]]:
        return {WrappersMP.SAMPLER_SAMPLE: self._sample} if self.pending else {}

    def check_fired(self) -> None:
        if self.pending:
            raise skipped_hooks(NODE, "the model's prediction")

    def _sample(
        self,
        executor: Any,
        guider: Any,
        sigmas: Tensor,
        extra: Any,
        callback: Any,
        noise: Tensor,
        latent: Tensor,
        mask: Tensor | None,
        *args: Any,
    ) -> Tensor:
        self.levels: list[float] = sigmas.tolist()
        self.drag = Drag(self.guide, self.run.free_cells(self.run.timeline(noise), mask), self.windows)
        if not self.drag.steered.any():
            raise StagewrightError(
                f"The latent's noise mask holds every frame, so {NODE} has nothing to steer. Remove the mask, or "
                "raise the length."
            )
        # Added last of all, so that carry works on the dragged prediction whichever node comes first.
        add_wrapper_with_key(WrappersMP.PREDICT_NOISE, NODE, self._predict, guider.model_options, is_model_options=True)
        return executor(guider, sigmas, extra, callback, noise, latent, mask, *args)

    def _predict(self, executor: Any, x: Tensor, sigma: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        level = float(sigma[0])
        if level <= self.windows.objects_above:
            return executor(x, sigma, *args, **kwargs)
        self.pending = False
        next_level = next((lower for lower in self.levels if lower < level - 1e-6), 0.0)
        clean = executor(x, sigma, *args, **kwargs).clone()
        self.run.timeline(clean).copy_(self.drag.blend(self.run.timeline(clean), level, next_level))
        return clean
