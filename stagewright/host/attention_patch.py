"""Hooks steered attention into a sampling run."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any

import torch
from comfy.patcher_extension import WrappersMP
from torch import Tensor

from ..errors import StagewrightError
from ..scene import Scene
from ..steering.attention import Contrast, Reweight, Route
from .families import tuning_of
from .families.base import Spotter
from .positives import NODE, Positive, our_positives
from .run import Run, patch_model

OVERRIDE = "optimized_attention_override"
_CHUNK_LISTS = ("cond_or_uncond", "uuids")


@dataclass(frozen=True)
class _Settings:
    method: Route | Reweight
    above: float = 0.0
    contrast: Contrast | None = None
    contrast_above: float = 0.0


def patch_route(model: Any, scene: Scene, strength: float) -> Any:
    tuning = tuning_of(model).at_strength(strength)
    contrast = Contrast(tuning.contrast, tuning.contrast_limit) if tuning.contrast else None
    settings = _Settings(Route(tuning.boost), tuning.route_above, contrast, tuning.contrast_above)
    return patch_model(model, NODE, scene, partial(_AttentionHooks, settings) if strength else None)


def patch_reweight(model: Any, scene: Scene, strength: float, own: float, rival: float) -> Any:
    settings = _Settings(Reweight(1 + strength * (own - 1), 1 + strength * (rival - 1)))
    return patch_model(model, NODE, scene, partial(_AttentionHooks, settings) if strength else None)


class _AttentionHooks:
    def __init__(self, settings: _Settings, run: Run) -> None:
        self.settings, self.run = settings, run
        self.positives = our_positives(run, settings.method)
        self.fired = False

    def wrappers(self) -> dict[str, Callable[..., Any]]:
        return {WrappersMP.APPLY_MODEL: self._apply_model}

    def check_fired(self) -> None:
        if not self.fired and any(self.run.family.noise_level(s) > self.settings.above for s in self.run.sigmas):
            raise StagewrightError(
                f"{NODE} never saw the model attend to its positive, so the video is not steered. Another patch or a "
                "custom sampler has replaced the model's attention: remove it, or use a stock sampler."
            )

    def _apply_model(
        self, executor: Any, x: Tensor, t: Tensor, concat: Any, text: Tensor, control: Any, options: Any, **extra: Any
    ) -> Tensor:
        family, settings = self.run.family, self.settings
        level = family.noise_level(float(t[0]))
        owners = [self.positives.get(uuid) for uuid in options.get("uuids", ())]
        active = level > settings.above and any(owners)
        # An idle step runs the stock path, except in a compiled model, which would not notice the hook come and go.
        if not active and "torch_compile_kwargs" not in self.run.model_options:
            return executor(x, t, concat, text, control, options, **extra)
        steer = _ForwardPass(
            inner=options.get(OVERRIDE, _stock),
            spot=family.spotter(x, text.shape[1], extra) if active else lambda *_: None,
            owners=owners,
            frames=self._window(options),
            frames_are_rows=family.frames_are_rows,
            contrast=settings.contrast if level > settings.contrast_above else None,
        )
        options = {**options, OVERRIDE: steer.inner}
        family.cover_bypasses(options, steer.attend)
        options[OVERRIDE] = torch.compiler.disable(steer.attend)
        denoised = executor(x, t, concat, text, control, options, **extra)
        self.fired |= steer.fired
        if active:
            self.check_fired()  # now, not after an hour of sampling
        return denoised

    def _window(self, options: Mapping[str, Any]) -> tuple[int, ...]:
        """The latent frames in this forward pass: all, unless context windows are on. A reference is below 0."""
        window, references = options.get("context_window"), self.run.family.reference_frames
        if window is None:
            return tuple(options.get("ad_params", {}).get("sub_idxs") or range(-references, self.run.grid.frames))
        anchor = getattr(window, "causal_anchor_index", None)
        frames = [*([] if anchor is None else [anchor]), *window.index_list]
        retained = self.run.model_options["context_handler"].latent_retain_index_list
        return tuple((slot if slot in retained else frame) - references for slot, frame in enumerate(frames))


def _stock(backend: Callable[..., Tensor], *args: Any, **kwargs: Any) -> Tensor:
    return backend(*args, **kwargs)


@dataclass
class _ForwardPass:
    """The attention override for one call of the model."""

    inner: Callable[..., Tensor]  # the override that was there before
    spot: Spotter
    owners: list[Positive | None]  # of each equal chunk of the batch's rows
    frames: tuple[int, ...]
    frames_are_rows: bool
    contrast: Contrast | None
    fired: bool = False

    def attend(
        self, backend: Any, q: Tensor, k: Tensor, v: Tensor, heads: int, mask: Any = None, **kwargs: Any
    ) -> Tensor:
        options = kwargs["transformer_options"]
        tokens = self.spot(q, k, mask, options)
        if tokens is None:
            return self.inner(backend, q, k, v, heads, mask=mask, **kwargs)
        self.fired = True
        parts, end, chunk = [], 0, len(q) // len(self.owners)
        for owner, alike in groupby(self.owners):
            start, end = end, end + len(list(alike))
            rows = slice(start * chunk, end * chunk)
            # An override below ours may tell positive rows from negative ones by these lists.
            kwargs["transformer_options"] = {**options, **{key: options[key][start:end] for key in _CHUNK_LISTS}}
            kernel = partial(self._kernel, backend, heads, kwargs)
            own_mask = mask if mask is None or len(mask) == 1 else mask[rows]
            if owner is None:
                parts.append(kernel(q[rows], k[rows], v[rows], own_mask))
                continue
            attention = partial(owner.attention(self.frames, tokens, v, own_mask), kernel, contrast=self.contrast)
            if self.frames_are_rows:
                parts.append(attention(q[rows].flatten(0, 1)[None], k[rows][:1], v[rows][:1]).view(q[rows].shape))
            else:
                parts.append(attention(q[rows], k[rows], v[rows]))
        return torch.cat(parts) if len(parts) > 1 else parts[0]

    def _kernel(
        self, backend: Any, heads: int, kwargs: Any, q: Tensor, k: Tensor, v: Tensor, mask: Any = None
    ) -> Tensor:
        return self.inner(backend, q, k, v, heads, mask=mask, **kwargs)
