"""Steering done the slow way inside a real model: dense maps, and module hooks to find the text attention."""

from contextlib import ExitStack

import torch

from harness import oracles
from harness.inprocess import pack_module

# Frames a latent frame, and latent cells a token. A UNet's tokens depend on the level.
GEOMETRY = {"WAN21": (4, 2), "WAN22": (4, 2), "LTXV": (8, 1)}


def sample_literally(rig, scene, positive, method, **settings):
    is_unet = len(rig.shape) == 4
    stride, patch = (1, None) if is_unet else GEOMETRY[type(rig.model.model).__name__]
    frames, (height, width) = rig.shape[0 if is_unet else 2], rig.shape[-2:]
    grid = pack_module("stagewright.steering.grid").LatentGrid(scene, frames, height, width, stride)
    tuning = pack_module("stagewright.host.families").tuning_of(rig.model)
    positions = positive[0][1]["stagewright_words"].positions
    length = positive[0][0].shape[1]
    words = torch.tensor([[token in positions[item.label] for token in range(length)] for item in scene.objects])
    text_calls = []  # of the module that is running: whether each call to come reads the text

    def override(backend, q, k, v, heads, mask=None, **kwargs):
        options = kwargs["transformer_options"]
        out = backend(q, k, v, heads, mask=mask, **kwargs)
        sigma = float(options["sigmas"][0])
        level = sigma / (1 + sigma) / 0.936 if is_unet else sigma
        is_text = text_calls and text_calls.pop(0)
        if not is_text or 0 not in options["cond_or_uncond"] or (method == "default" and level <= tuning.route_above):
            return out
        shape = options.get("activations_shape")
        cells = grid.cells((height / shape[2], width / shape[3]) if is_unet else (patch, patch))
        covers = torch.from_numpy(grid.unhidden(cells) if method == "default" else cells).flatten(1)
        tiled = words.repeat(1, k.shape[1] // length)
        if method == "MOVi":
            alpha = oracles.word_factors(covers, tiled, 2, 0)
        else:
            alpha = oracles.word_factors(covers, tiled, round(torch.e**tuning.boost), 0)
            alpha[~covers.any(0)[:, None] & tiled.any(0)] = 0
        rows = torch.arange(len(q)).chunk(len(options["cond_or_uncond"]))[options["cond_or_uncond"].index(0)]
        count = len(alpha) // frames if is_unet else len(alpha)  # guide frames come after these
        alpha = (alpha.unflatten(0, (frames, 1, -1)) if is_unet else alpha).to(q.device)
        inputs = q[rows, :count], k[rows], v[rows], heads, alpha, 0.0 if mask is None else mask[rows]
        if method == "MOVi":
            out[rows, :count] = oracles.reweight(*inputs)
        else:
            weight = tuning.contrast * (level > tuning.contrast_above)
            out[rows, :count] = oracles.route(*inputs, weight, tuning.contrast_limit)
        return out

    def expect(module, args, kwargs):
        has_picture_branch = hasattr(module, "k_img")
        text_calls[:] = [kwargs["context_img_len"] is None, True] if has_picture_branch else [True]

    model = rig.model.clone()
    model.model_options["transformer_options"]["optimized_attention_override"] = override
    with ExitStack() as hooks:
        for name, module in model.model.diffusion_model.named_modules():
            if name.endswith((".cross_attn", ".attn2")):
                hooks.enter_context(module.register_forward_pre_hook(expect, with_kwargs=True))
        return rig.sample(model, positive, **settings)


def relative_error(actual, expected):
    return float((actual - expected).norm() / expected.norm())
