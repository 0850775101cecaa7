"""Hooks steered attention into a sampling run."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
import torch
from comfy.patcher_extension import WrappersMP
from torch import Tensor

from ..errors import StagewrightError
from ..scene import Scene
from ..steering.attention import Contrast, GroupedAttention, Kernel, Reweight, Route
from ..steering.groups import merge_twins
from ..steering.words import subject
from .families import tuning_of
from .families.base import Tokens
from .prompt import WORDS_KEY
from .run import Run, patch_model

NODE = "Attention Reweight Patch"
OVERRIDE = "optimized_attention_override"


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
        self.subjects = [subject(item.label) for item in run.grid.scene.objects]
        self.positives = _our_positives(run.conds, self.subjects)
        self.plans: dict[Any, GroupedAttention] = {}
        self.fired = False

    def wrappers(self) -> dict[str, Callable[..., Any]]:
        return {WrappersMP.APPLY_MODEL: self._apply_model}

    def check_fired(self) -> None:
        if not self.fired and any(self._level(sigma) > self.settings.above for sigma in self.run.sigmas):
            raise StagewrightError(
                f"{NODE} never saw the model attend to its positive, so the video is not steered. Another patch or a "
                "custom sampler has replaced the model's attention: remove it, or use a stock sampler."
            )

    def _level(self, sigma: float) -> float:
        return self.run.family.noise_level(sigma)

    def _apply_model(
        self,
        executor: Any,
        x: Tensor,
        t: Tensor,
        concat: Any,
        context: Tensor,
        control: Any,
        options: Any,
        **extra: Any,
    ) -> Tensor:
        level = self._level(float(t[0]))
        owners = [uuid if uuid in self.positives else None for uuid in options.get("uuids", ())]
        active = level > self.settings.above and any(owners)
        # An idle step runs the stock path, except in a compiled model, which would not notice the hook come and go.
        if not active and "torch_compile_kwargs" not in self.run.model_options:
            return executor(x, t, concat, context, control, options, **extra)

        inner = options.get(OVERRIDE) or (lambda backend, *args, **kwargs: backend(*args, **kwargs))
        spot = self.run.family.spotter(x, context.shape[1], extra)
        contrast = self.settings.contrast if level > self.settings.contrast_above else None
        frames = self._window(options)

        def steer(
            backend: Any, q: Tensor, k: Tensor, v: Tensor, heads: int, mask: Any = None, *args: Any, **kwargs: Any
        ) -> Tensor:
            def kernel(q: Tensor, k: Tensor, v: Tensor, mask: Any = None) -> Tensor:
                return inner(backend, q, k, v, heads, *args, mask=mask, **kwargs)

            tokens = spot(q, k, mask, kwargs["transformer_options"]) if active else None
            if tokens is None:
                return kernel(q, k, v, mask)
            self.fired = True
            parts, end = [], 0
            for owner, chunks in groupby(owners):
                rows = slice(end, end := end + len(list(chunks)) * len(q) // len(owners))
                if owner is None:
                    parts.append(kernel(q[rows], k[rows], v[rows], None if mask is None else mask[rows]))
                else:
                    parts.append(self._attend(owner, frames, tokens, kernel, q[rows], k[rows], v[rows], contrast))
            return torch.cat(parts) if len(parts) > 1 else parts[0]

        options = {**options, OVERRIDE: inner}
        self.run.family.cover_bypasses(options, steer)
        options[OVERRIDE] = torch.compiler.disable(steer)
        denoised = executor(x, t, concat, context, control, options, **extra)
        if active:
            self.check_fired()  # now, not after an hour of sampling
        return denoised

    def _window(self, options: Mapping[str, Any]) -> tuple[int, ...]:
        """The latent frames in this forward pass: all of them, unless context windows are on."""
        window = options.get("context_window")
        if window is None:
            return tuple(options.get("ad_params", {}).get("sub_idxs") or range(self.run.grid.frames))
        anchor = getattr(window, "causal_anchor_index", None)
        frames = [*([] if anchor is None else [anchor]), *window.index_list]
        retained = self.run.model_options["context_handler"].latent_retain_index_list
        return tuple(slot if slot in retained else frame for slot, frame in enumerate(frames))

    def _attend(
        self,
        owner: Any,
        frames: tuple[int, ...],
        tokens: Tokens,
        kernel: Kernel,
        q: Tensor,
        k: Tensor,
        v: Tensor,
        contrast: Contrast | None,
    ) -> Tensor:
        key = (owner, frames, tokens, k.shape[1], v.device, v.dtype)
        if key not in self.plans:
            self.plans[key] = self._plan(self.positives[owner], frames, tokens, v)
        if self.run.family.frames_are_rows:
            return self.plans[key](kernel, q.flatten(0, 1)[None], k[:1], v[:1], contrast).view(q.shape)
        return self.plans[key](kernel, q, k, v, contrast, tokens.start)

    def _plan(self, cond: Mapping[str, Any], frames: tuple[int, ...], tokens: Tokens, v: Tensor) -> GroupedAttention:
        grid = self.run.grid
        cells = grid.cells(tokens.patch)
        if isinstance(self.settings.method, Route):
            cells = grid.unhidden(cells)
        covers = merge_twins(cells[:, frames].reshape(len(cells), -1), self.subjects)
        words = np.zeros((len(covers), cond["cross_attn"].shape[1]), bool)
        for row, name in zip(words, covers, strict=True):
            row[list(cond[WORDS_KEY].positions[name])] = True
        # ComfyUI repeats a UNet's prompt to the length of a longer negative.
        words = np.tile(words, v.shape[1] // words.shape[1])
        padding = cond.get("attention_mask")
        attended = np.ones(v.shape[1], bool) if padding is None else padding[0].bool().cpu().numpy()
        return GroupedAttention(self.settings.method, np.stack(list(covers.values())), words, attended, v)


def _our_positives(conds: list[dict[str, Any]], subjects: list[str]) -> dict[Any, dict[str, Any]]:
    """By uuid. A zeroed copy, which is a common negative, still has our key and is left out."""
    positives = {cond["uuid"]: cond for cond in conds if WORDS_KEY in cond and cond["cross_attn"].any()}
    if not positives:
        raise StagewrightError(
            f"The sampler's positive did not come from {NODE}, so the objects' words are unknown. Wire that node's "
            "positive output to the sampler, and put your own text into its prompt input."
        )
    for cond in positives.values():
        if missing := [name for name in subjects if name not in cond[WORDS_KEY].positions]:
            raise StagewrightError(
                f"The sampler's positive was made for another scene, which has no {missing[0]!r}. Wire the same "
                f"scene to each {NODE}."
            )
        if "area" in cond:
            raise StagewrightError("positive has an area set, which moves the boxes. Remove the Set Area node.")
    return positives
