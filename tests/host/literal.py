"""Steering done the slow way inside a real model: dense maps, and module hooks to find the text attention.

It finds everything by other means than the pack does: a joint sequence is counted from its start, and a context
window's frames are recognised by their values.
"""

from contextlib import ExitStack

import torch

from harness import oracles
from harness.inprocess import boot, pack_module

boot()
from comfy.patcher_extension import WrappersMP  # noqa: E402
from comfy.utils import unpack_latents  # noqa: E402

# By the start of the model's class name: frames a latent frame, and latent cells a token.
GEOMETRY = {"WAN": (4, 2), "LTX": (8, 1), "HunyuanVideo15": (4, 1), "Hunyuan": (4, 2), "Cog": (4, 2), "MiniMax": (4, 2)}
JOINT_BLOCKS = ("DoubleStreamBlock", "SingleStreamBlock", "CogVideoXBlock", "DiTBlock")


def sample_literally(rig, scene, positive, method, **settings):
    oracle = Oracle(rig, scene, positive, method)
    model = rig.model.clone()
    model.model_options["transformer_options"]["optimized_attention_override"] = oracle.attend
    model.add_wrapper(WrappersMP.PREDICT_NOISE, oracle.see_latent)
    model.add_wrapper(WrappersMP.APPLY_MODEL, oracle.see_pass)
    with ExitStack() as hooks:
        for name, module in model.model.diffusion_model.named_modules():
            if name.endswith((".cross_attn", ".attn2")) or type(module).__name__ in JOINT_BLOCKS:
                hooks.enter_context(module.register_forward_pre_hook(oracle.expect, with_kwargs=True))
        return rig.sample(model, positive, **settings)


class Oracle:
    def __init__(self, rig, scene, positive, method):
        self.rig, self.method, self.kind = rig, method, type(rig.model.model).__name__
        self.is_unet, self.is_joint = len(rig.shape) == 4, self.kind.startswith(("Hunyuan", "Cog", "MiniMax"))
        geometry = (sizes for start, sizes in GEOMETRY.items() if self.kind.startswith(start))
        stride, self.patch = next(geometry, (1, None))  # a UNet's tokens depend on the level
        families = pack_module("stagewright.host.families")
        self.frames, self.tuning = rig.shape[0 if self.is_unet else 2], families.tuning_of(rig.model)
        self.grid = families.family_of(rig.model).grid(scene, self.frames, *rig.shape[-2:], stride)
        positions = positive[0][1]["stagewright_words"].positions
        tokens = range(positive[0][0].shape[1])
        self.words = torch.tensor([[token in positions[item.label] for token in tokens] for item in scene.objects])
        self.text_calls = []  # of the module that is running: whether each call to come reads the text

    def see_latent(self, predict, x, *args, **kwargs):
        shapes = predict.class_obj.conds["positive"][0]["model_conds"].get("latent_shapes")
        self.latent = unpack_latents(x, shapes.cond)[0] if shapes else x
        return predict(x, *args, **kwargs)

    def see_pass(self, apply_model, x, t, concat, text, *args, **extra):
        self.extra, self.text_length = extra, text.shape[1]
        if not self.is_unet:
            video, whole = unpack_latents(x, extra.get("latent_shapes", ()))[0][0].unbind(1), self.latent[0].unbind(1)
            # Each frame's place on the timeline; guides and references are off it.
            self.window = [[frame.equal(other) for other in whole].index(True) - self.rig.references for frame in video]
        return apply_model(x, t, concat, text, *args, **extra)

    def expect(self, module, args, kwargs):
        has_picture_branch = hasattr(module, "k_img")
        self.text_calls[:] = [kwargs["context_img_len"] is None, True] if has_picture_branch else [True]

    def attend(self, backend, q, k, v, heads, mask=None, **kwargs):
        options, tuning = kwargs["transformer_options"], self.tuning
        out = backend(q, k, v, heads, mask=mask, **kwargs)
        level = self.level(float(options["sigmas"][0]))
        is_text, sides = self.text_calls and self.text_calls.pop(0), options["cond_or_uncond"]
        if not is_text or 0 not in sides or (self.method == "default" and level <= tuning.route_above):
            return out
        if kwargs.get("skip_reshape"):
            q, k, v = (tokens.transpose(1, 2).flatten(2) for tokens in (q, k, v))
        rows = torch.arange(len(q)).chunk(len(sides))[sides.index(0)]
        alpha = self.factors(q.shape[1], k.shape[1], options).to(q.device)
        inputs = q[rows], k[rows], v[rows], heads, alpha, 0.0 if mask is None else mask[rows]
        if self.method == "MOVi":
            out[rows] = oracles.reweight(*inputs)
        else:
            weight = tuning.contrast * (level > tuning.contrast_above)
            out[rows] = oracles.route(*inputs, weight, tuning.contrast_limit)
        return out

    def level(self, sigma):
        return sigma / (1 + sigma) / (0.936 if self.is_unet else 1) if self.is_unet or "Cog" in self.kind else sigma

    def factors(self, queries, keys, options):
        """alpha for every query and key: 1 where nothing is steered."""
        shape, (height, width) = options.get("activations_shape"), self.rig.shape[-2:]
        cells = self.grid.cells((height / shape[2], width / shape[3]) if self.is_unet else (self.patch, self.patch))
        cells = torch.from_numpy(self.grid.unhidden(cells) if self.method == "default" else cells).flatten(2)
        if self.is_unet:
            return self.frame_factors(cells.flatten(1), keys).unflatten(0, (self.frames, 1, -1))
        prompt_at, video_at = self.joint_layout(cells.shape[2]) if self.is_joint else (0, 0)
        video_at += cells.shape[2] * ("reference_latent" in self.extra)
        length = self.words.shape[1] if self.kind == "LTXAV" else self.text_length  # its registers are no words
        depth = getattr(self.rig.model.model.diffusion_model, "patch_size_t", None) or 1
        alpha = torch.ones(queries, keys)
        for slot, first in enumerate(range(0, len(self.window), depth)):
            if frames := [frame for frame in self.window[first : first + depth] if 0 <= frame < self.frames]:
                block = alpha[video_at + slot * cells.shape[2] :, prompt_at:][: cells.shape[2], :length]
                block[:] = self.frame_factors(cells[:, frames].any(1), length)
        return alpha

    def frame_factors(self, covers, length):
        words = self.words.repeat(1, length // self.words.shape[1])
        if self.method == "MOVi":
            return oracles.word_factors(covers, words, 2, 0)
        alpha = oracles.word_factors(covers, words, round(torch.e**self.tuning.boost), 0)
        alpha[~covers.any(0)[:, None] & words.any(0)] = 0
        return alpha

    def joint_layout(self, frame_tokens):
        """Where the prompt and the video begin."""
        if "minimax_payload" in self.extra:
            return 0, next(
                start for start, _, kind in self.extra["minimax_payload"]["layout"].segments if kind == "video"
            )
        prompt_at = sum(self.extra[key].shape[1] for key in ("clip_fea", "txt_byt5") if key in self.extra)
        return prompt_at, prompt_at + self.text_length + frame_tokens * ("ref_latent" in self.extra)


def relative_error(actual, expected):
    return float((actual - expected).norm() / expected.norm())
