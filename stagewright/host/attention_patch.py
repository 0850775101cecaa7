"""Hooks steered attention into a sampling run."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any

import torch
from comfy.model_management import sage_attention_enabled
from comfy.patcher_extension import WrappersMP
from torch import Tensor
from torch.nn.functional import pad

from ..errors import StagewrightError
from ..scene import Scene
from ..steering.attention import Contrast, Method, Reweight, Route, Separate
from .families import tuning_of
from .families.base import Spotter
from .positives import NODE, Positive, Reading, our_positives
from .run import Run, patch_model

OVERRIDE = "optimized_attention_override"
_CHUNK_LISTS = ("cond_or_uncond", "uuids")


@dataclass(frozen=True)
class _Settings:
    method: Method
    above: float = 0.0
    contrast: Contrast | None = None
    contrast_above: float = 0.0


def patch_route(model: Any, scene: Scene, strength: float, separately: bool = False) -> Any:
    tuning = tuning_of(model).at_strength(strength)
    contrast = Contrast(tuning.contrast, tuning.contrast_limit) if tuning.contrast else None
    method = Separate() if separately else Route(tuning.boost)
    settings = _Settings(method, tuning.route_above, contrast, tuning.contrast_above)
    return patch_model(model, NODE, scene, partial(_AttentionHooks, settings) if strength else None)


def patch_reweight(model: Any, scene: Scene, strength: float, own: float, rival: float) -> Any:
    settings = _Settings(Reweight(1 + strength * (own - 1), 1 + strength * (rival - 1)))
    return patch_model(model, NODE, scene, partial(_AttentionHooks, settings) if strength else None)


class _AttentionHooks:
    def __init__(self, settings: _Settings, run: Run) -> None:
        self.settings, self.run = settings, run
        self.positives = our_positives(run, settings.method)
        self.compiled = "torch_compile_kwargs" in run.model_options
        self.fired = False

    def wrappers(self) -> dict[str, Callable[..., Any]]:
        return {WrappersMP.APPLY_MODEL: self._apply_model}

    def check_fired(self) -> None:
        if not self.fired and self.run.reaches(self.settings.above):
            raise StagewrightError(
                f"{NODE} never saw the model attend to its positive, so the video is not steered. Another patch or a "
                "custom sampler has replaced the model's attention: remove it, or use a stock sampler."
            )

    def _apply_model(
        self, executor: Any, x: Tensor, t: Tensor, concat: Any, text: Tensor, control: Any, options: Any, **extra: Any
    ) -> Tensor:
        level = self.run.level(float(t[0]))
        owners = [self.positives.get(uuid) for uuid in options.get("uuids", ())]
        active = level > self.settings.above and any(owners)
        # An idle step runs the stock path, except in a compiled model, which would not notice the hook come and go.
        if not active and not self.compiled:
            return executor(x, t, concat, text, control, options, **extra)
        altered = self.run.rewired or OVERRIDE in options or sage_attention_enabled()  # which rounds values to 8 bits
        reading = Reading(self._window(options), text.shape[1], stock=not altered)
        if active:
            text, extra = _prepare_text(owners, reading, text, extra)
        steer = _ForwardPass(
            inner=options.get(OVERRIDE, _stock),
            spot=self.run.family.spotter(x, text.shape[1], extra) if active else lambda *_: None,
            owners=owners,
            reading=reading,
            appended=text.shape[1] > reading.length,
            frames_are_rows=self.run.family.frames_are_rows,
            contrast=self.settings.contrast if level > self.settings.contrast_above else None,
        )
        options = {**options, OVERRIDE: steer.inner}
        self.run.family.cover_bypasses(options, steer.attend)
        options[OVERRIDE] = torch.compiler.disable(steer.attend)
        with _own_compiled_graphs() if self.compiled else nullcontext():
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


@contextmanager
def _own_compiled_graphs() -> Iterator[None]:
    """ComfyUI has torch.compile ignore transformer_options, so graphs from an unsteered run would be reused, without
    our hook. It does tell graphs apart by this flag, which changes nothing in a model that needs no gradients."""
    before = torch.is_autocast_cache_enabled()
    torch.set_autocast_cache_enabled(not before)
    try:
        yield
    finally:
        torch.set_autocast_cache_enabled(before)


def _rows_by_owner(owners: Sequence[Positive | None], rows: int) -> Iterator[tuple[Positive | None, slice, slice]]:
    """Each owner, its run of the batch's equal chunks, and their rows."""
    end, size = 0, rows // len(owners)
    for owner, alike in groupby(owners):
        start, end = end, end + len(list(alike))
        yield owner, slice(start, end), slice(start * size, end * size)


def _prepare_text(
    owners: Sequence[Positive | None], reading: Reading, text: Tensor, extra: dict[str, Any]
) -> tuple[Tensor, dict[str, Any]]:
    """Puts any appendix after its prompt, so that the model makes keys and values of it too. Other rows get zeros."""
    ours = [(owner, rows) for owner, _, rows in _rows_by_owner(owners, len(text)) if owner]
    for owner, rows in ours:
        owner.prepare(reading, text[rows])
    appendices = [(owner.appended[text.device], rows) for owner, rows in ours if owner.appendix]
    if not appendices:
        return text, extra
    room = max(len(vectors) for vectors, _ in appendices)
    text = pad(text, (0, 0, 0, room))
    for vectors, rows in appendices:
        text[rows, reading.length : reading.length + len(vectors)] = vectors
    if "attention_mask" in extra:
        extra = {**extra, "attention_mask": pad(extra["attention_mask"], (0, room))}
    return text, extra


def _stock(backend: Callable[..., Tensor], *args: Any, **kwargs: Any) -> Tensor:
    return backend(*args, **kwargs)


@dataclass
class _ForwardPass:
    """The attention override for one call of the model."""

    inner: Callable[..., Tensor]  # the override that was there before
    spot: Spotter
    owners: list[Positive | None]  # of each equal chunk of the batch's rows
    reading: Reading
    appended: bool  # the keys go on past the prompt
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
        prompt = slice(self.reading.length if self.appended else None)
        parts = []
        for owner, chunks, rows in _rows_by_owner(self.owners, len(q)):
            # An override below ours may tell positive rows from negative ones by these lists.
            kwargs["transformer_options"] = {**options, **{key: options[key][chunks] for key in _CHUNK_LISTS}}
            kernel = partial(self._kernel, backend, heads, kwargs)
            own_mask = None if mask is None else mask[rows if len(mask) > 1 else slice(None), ..., prompt]
            if owner is None:
                parts.append(kernel(q[rows], k[rows, prompt], v[rows, prompt], own_mask))
                continue
            attention = partial(owner.attention(self.reading, tokens, v, own_mask), kernel, contrast=self.contrast)
            if self.frames_are_rows:
                parts.append(attention(q[rows].flatten(0, 1)[None], k[rows][:1], v[rows][:1]).view(q[rows].shape))
            else:
                parts.append(attention(q[rows], k[rows], v[rows]))
        return _joined(parts) if len(parts) > 1 else parts[0]

    def _kernel(
        self, backend: Any, heads: int, kwargs: Any, q: Tensor, k: Tensor, v: Tensor, mask: Any = None
    ) -> Tensor:
        return self.inner(backend, q, k, v, heads, mask=mask, **kwargs)


def _joined(parts: Sequence[Tensor]) -> Tensor:
    """torch.cat as plain copies, which a GPU does at its full bandwidth."""
    out = parts[0].new_empty(sum(map(len, parts)), *parts[0].shape[1:])
    for rows, part in zip(out.split([len(part) for part in parts]), parts, strict=True):
        rows.copy_(part)
    return out
