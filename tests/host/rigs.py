"""Each family as an artist wires it, on ComfyUI's real classes with tiny random weights."""

import json
from dataclasses import dataclass, replace
from typing import Any

import torch

from harness.inprocess import boot, run_node

boot()
from harness import random_models  # noqa: E402

PROMPT = "a brown dog pushes the red ball while a grey cat sits"
OBJECTS = [
    {
        "id": "dog",
        "label": "brown dog",
        "keys": [{"t": 0, "box": [0, 0.5, 0.3, 1]}, {"t": 1, "box": [0.6, 0.5, 0.9, 1]}],
    },
    {"id": "ball", "label": "red ball", "keys": [{"t": 0, "box": [0.7, 0, 1, 0.35]}]},
]


def scene_of(objects=OBJECTS, prompt=PROMPT, **fields):
    return run_node("StagewrightSceneBuilder", scene_json=json.dumps({"prompt": prompt, "objects": objects, **fields}))[
        0
    ]


def portrait():
    return torch.rand(1, 160, 96, 3, generator=torch.Generator().manual_seed(0))


@dataclass(frozen=True)
class Rig:
    """`shape` is the latent's. `condition` stands for the stock nodes between the prompts and the sampler."""

    model: Any
    clip: Any
    shape: tuple
    condition: Any = None

    def sized(self, *shape):
        return replace(self, shape=shape)

    def encode(self, text):
        return run_node("CLIPTextEncode", clip=self.clip, text=text)[0]

    def steer(self, scene=None, model=None, noise=True, **widgets):
        scene = scene or scene_of()
        model, positive = run_node(
            "StagewrightAttention", model=model or self.model, clip=self.clip, scene=scene, **widgets
        ).args
        return run_node("StagewrightNoiseFlow", model=model, scene=scene, **widgets)[0] if noise else model, positive

    def inputs(self, positive, negative=None):
        negative = negative or self.encode("blurry")
        latent = {"samples": torch.zeros(self.shape)}
        if self.condition:
            positive, negative, latent = self.condition(positive, negative, self.shape)
        return {"positive": positive, "negative": negative, "latent_image": latent}

    def sample(self, model, positive, negative=None, **settings):
        settings = {"seed": 1, "steps": 3, "cfg": 3.0, **settings}
        return run_node("KSampler", model=model, **self.inputs(positive, negative), **settings)[0]["samples"]


def wan_picture(clip_tokens=0):
    vae = random_models.wan_vae()

    def condition(positive, negative, shape):
        import comfy.clip_vision

        seen = comfy.clip_vision.Output()
        seen.penultimate_hidden_states = torch.randn(1, clip_tokens, 1280, generator=torch.Generator().manual_seed(0))
        size = {"batch_size": shape[0], "length": shape[2] * 4 - 3, "height": shape[3] * 8, "width": shape[4] * 8}
        inputs = {"positive": positive, "negative": negative, "vae": vae, "start_image": portrait(), **size}
        return run_node("WanImageToVideo", clip_vision_output=seen if clip_tokens else None, **inputs).args

    return condition


def wan_5b_picture(positive, negative, shape):
    from sandbox.codec import Codec  # the stock 5B VAE has one size, 700M weights; this has its geometry

    size = {"batch_size": shape[0], "length": shape[2] * 4 - 3, "height": shape[3] * 16, "width": shape[4] * 16}
    return positive, negative, run_node("Wan22ImageToVideoLatent", vae=Codec(), start_image=portrait(), **size)[0]


def ltx_picture(as_guide=False):
    vae = random_models.ltx_vae()

    def condition(positive, negative, shape):
        inputs = {"positive": positive, "negative": negative, "vae": vae, "image": portrait()}
        if as_guide:
            return run_node("LTXVAddGuide", latent={"samples": torch.zeros(shape)}, strength=0.7, **inputs).args
        size = {"batch_size": shape[0], "length": shape[2] * 8 - 7, "height": shape[3] * 32, "width": shape[4] * 32}
        return run_node("LTXVImgToVideo", **inputs, **size).args

    return condition


def build(name):
    """Every size is odd somewhere, and landscape."""
    wan, ltx = (1, 16, 3, 9, 13), (1, 128, 3, 5, 7)
    models = random_models
    return {
        "wan": lambda: Rig(models.wan("WAN21_T2V"), models.wan_clip(), wan),
        "wan 2.1 picture": lambda: Rig(models.wan("WAN21_I2V"), models.wan_clip(), wan, wan_picture(257)),
        "wan 2.1 picture, no clip vision": lambda: Rig(models.wan("WAN21_I2V"), models.wan_clip(), wan, wan_picture()),
        "wan 2.2 picture": lambda: Rig(models.wan("WAN21_T2V", in_dim=36), models.wan_clip(), wan, wan_picture()),
        "wan 2.2 5b picture": lambda: Rig(
            models.wan("WAN22_T2V", in_dim=48), models.wan_clip(), (1, 48, 3, 9, 13), wan_5b_picture
        ),
        "ltx": lambda: Rig(models.ltx(), models.ltx_clip(), ltx),
        "ltx picture": lambda: Rig(models.ltx(), models.ltx_clip(), ltx, ltx_picture()),
        "ltx guide": lambda: Rig(models.ltx(), models.ltx_clip(), ltx, ltx_picture(as_guide=True)),
        "sd15": lambda: Rig(models.unet("SD15"), models.sd15_clip(), (5, 4, 9, 13)),
        "sdxl": lambda: Rig(models.unet("SDXL"), models.sdxl_clip(), (5, 4, 9, 13)),
    }[name]()


FAMILIES = [
    "wan",
    "wan 2.1 picture",
    "wan 2.1 picture, no clip vision",
    "wan 2.2 picture",
    "wan 2.2 5b picture",
    "ltx",
    "ltx picture",
    "ltx guide",
    "sd15",
    "sdxl",
]
