"""Each family as an artist wires it, on ComfyUI's real classes with tiny random weights."""

import functools
import json
from dataclasses import dataclass, replace
from typing import Any

import torch

from harness.inprocess import boot, run_node

boot()
from comfy.nested_tensor import NestedTensor  # noqa: E402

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
    """`shape` is that of the latent's timeline, which follows `references` frames. `condition` stands for the stock
    nodes between the prompts and the sampler, and `encoder` for one that encodes the prompt along with pictures.
    A `sampler` takes the KSampler's place."""

    model: Any
    clip: Any
    shape: tuple
    condition: Any = None
    encoder: Any = None
    references: int = 0
    sampler: Any = None

    def sized(self, *shape):
        return replace(self, shape=shape)

    def encode(self, text, clip=None):
        if self.encoder:
            return self.encoder(clip or self.clip, text, self.shape)
        return run_node("CLIPTextEncode", clip=clip or self.clip, text=text)[0]

    def steer(self, scene=None, model=None, noise=True, **widgets):
        scene = scene or scene_of()
        model, positive = run_node(
            "StagewrightAttention", model=model or self.model, clip=self.clip, scene=scene, **widgets
        ).args
        if self.encoder:
            clip, prompt = run_node("StagewrightMarkLabels", clip=self.clip, scene=scene).args
            positive = self.encode(prompt, clip)
        return run_node("StagewrightNoiseFlow", model=model, scene=scene, **widgets)[0] if noise else model, positive

    def inputs(self, positive, negative=None):
        negative = negative or self.encode("blurry")
        latent = {"samples": torch.zeros(self.shape)}
        if self.condition:
            positive, negative, latent = self.condition(positive, negative, self.shape)
        return {"positive": positive, "negative": negative, "latent_image": latent}

    def sample(self, model, positive, negative=None, **settings):
        return self.sample_streams(model, positive, negative, **settings)[0]

    def sample_streams(self, model, positive, negative=None, **settings):
        """The video, and the audio if there is any."""
        settings = {"seed": 1, "steps": 3, "cfg": 3.0, **settings}
        if self.sampler:
            sigmas = run_node("BasicScheduler", model=model, steps=settings.pop("steps"))[0]
            settings |= {"sampler": self.sampler, "sigmas": sigmas, "noise_seed": settings.pop("seed")}
        node = "SamplerCustom" if self.sampler else "KSampler"
        samples = run_node(node, model=model, **self.inputs(positive, negative), **settings)[0]["samples"]
        return samples.unbind() if samples.is_nested else [samples]


@dataclass(frozen=True)
class Pooling:
    """Has the geometry of a VAE that comes in one size only, of hundreds of millions of weights."""

    latent_channels: int
    pixels: int

    def spacial_compression_encode(self):
        return self.pixels

    def encode(self, frames):
        cells = torch.nn.functional.avg_pool2d(frames[::4].movedim(-1, 1), self.pixels)
        return 8 * cells[:, torch.arange(self.latent_channels) % 3].movedim(0, 1)[None] - 4


def video_size(shape, pixels, stride=4):
    length = (shape[2] - 1) * stride + 1
    return {"batch_size": shape[0], "length": length, "height": shape[3] * pixels, "width": shape[4] * pixels}


def clip_vision(field, tokens, width):
    import comfy.clip_vision

    seen = comfy.clip_vision.Output()
    setattr(seen, field, torch.randn(1, tokens, width, generator=torch.Generator().manual_seed(0)))
    return seen


def wan_picture(clip_tokens=0):
    vae = random_models.wan_vae()

    def condition(positive, negative, shape):
        seen, size = clip_vision("penultimate_hidden_states", clip_tokens, 1280), video_size(shape, 8)
        inputs = {"positive": positive, "negative": negative, "vae": vae, "start_image": portrait(), **size}
        return run_node("WanImageToVideo", clip_vision_output=seen if clip_tokens else None, **inputs).args

    return condition


def wan_5b_picture(positive, negative, shape):
    from sandbox.codec import Codec  # the stock 5B VAE has one size, 700M weights; this has its geometry

    size = video_size(shape, 16)
    return positive, negative, run_node("Wan22ImageToVideoLatent", vae=Codec(), start_image=portrait(), **size)[0]


def ltx_picture(as_guide=False):
    vae = random_models.ltx_vae()

    def condition(positive, negative, shape):
        inputs = {"positive": positive, "negative": negative, "vae": vae, "image": portrait()}
        if as_guide:
            return run_node("LTXVAddGuide", latent={"samples": torch.zeros(shape)}, strength=0.7, **inputs).args
        return run_node("LTXVImgToVideo", **inputs, **video_size(shape, 32, 8)).args

    return condition


def wan_move(positive, negative, shape):
    size = video_size(shape, 8)
    path = torch.linspace(8, 40, size["length"])[:, None, None].repeat(1, 1, 2)
    tracks = {"track_path": path, "track_visibility": torch.ones(size["length"], 1, dtype=torch.bool)}
    inputs = {"positive": positive, "negative": negative, "vae": Pooling(16, 8), "start_image": portrait(), **size}
    return run_node("WanMoveTrackToVideo", tracks=tracks, **inputs).args


def wan_ati(positive, negative, shape):
    tracks = json.dumps([[{"x": 8 + step / 4, "y": 20} for step in range(121)]])
    inputs = {"positive": positive, "negative": negative, "vae": Pooling(16, 8), "start_image": portrait()}
    return run_node("WanTrackToVideo", tracks=tracks, **inputs, **video_size(shape, 8)).args


def wan_reference(positive, negative, shape):
    inputs = {"positive": positive, "negative": negative, "vae": Pooling(16, 8), **video_size(shape, 8)}
    return run_node("Wan22FunControlToVideo", ref_image=portrait(), **inputs).args


def wan_phantom(positive, negative, shape):
    inputs = {"positive": positive, "negative": negative, "vae": Pooling(16, 8), **video_size(shape, 8)}
    positive, negative, _, latent = run_node("WanPhantomSubjectToVideo", images=portrait(), **inputs).args
    return positive, negative, latent


def vace(reference=False, first_frame=False):
    def condition(positive, negative, shape):
        inputs = {"positive": positive, "negative": negative, "vae": Pooling(16, 8), **video_size(shape, 8)}
        if first_frame:
            inputs |= {"control_video": portrait(), "control_masks": torch.zeros(1, 160, 96)}
        return run_node("WanVaceToVideo", reference_image=portrait() if reference else None, **inputs).args[:3]

    return condition


def with_ltx_audio(inner=None):
    def condition(positive, negative, shape):
        video = {"samples": torch.zeros(shape)}
        if inner:
            positive, negative, video = inner(positive, negative, shape)
        audio = {"samples": torch.zeros(shape[0], 8, 3 * shape[2], 16)}
        return positive, negative, run_node("LTXVConcatAVLatent", video_latent=video, audio_latent=audio)[0]

    return condition


def hunyuan_picture(guidance_type):
    def condition(positive, negative, shape):
        inputs = {"vae": Pooling(16, 8), "start_image": portrait(), "guidance_type": guidance_type}
        positive, latent = run_node("HunyuanImageToVideo", positive=positive, **inputs, **video_size(shape, 8)).args
        return positive, negative, latent

    return condition


def hunyuan_picture_encoder(clip, text, shape):
    seen = clip_vision("mm_projected", 12, random_models.TEXT_WIDTH)
    return run_node("TextEncodeHunyuanVideo_ImageToVideo", clip=clip, clip_vision_output=seen, prompt=text)[0]


def hunyuan15_picture(positive, negative, shape):
    inputs = {"positive": positive, "negative": negative, "vae": Pooling(32, 16), "start_image": portrait()}
    seen = clip_vision("last_hidden_state", 9, 1152)
    return run_node("HunyuanVideo15ImageToVideo", clip_vision_output=seen, **inputs, **video_size(shape, 16)).args


def cogvideo_picture(positive, negative, shape):
    """ComfyUI has no node for this; VOID's sets the same key."""
    picture = {"concat_latent_image": Pooling(16, 8).encode(portrait())}
    sides = ([[context, {**fields, **picture}] for context, fields in side] for side in (positive, negative))
    return *sides, {"samples": torch.zeros(shape)}


def with_minimax_audio(positive, negative, shape):
    return positive, negative, {"samples": NestedTensor([torch.zeros(shape), torch.zeros(1, 32, 2, 9)])}


def minimax_encoder(node, **pictures):
    def encoder(clip, text, shape):
        size = {"length": (shape[2] - 2) // 5 * 17 + 5, "height": shape[3] * 16, "width": shape[4] * 16}
        return run_node(node, clip=clip, vae=Pooling(24, 16), prompt=text, **pictures, **size)[0]

    return encoder


@functools.cache
def large_clip(name):
    """Shared between rigs, because a vocabulary of 150,000 takes half a second to load."""
    return getattr(random_models, f"{name}_clip")()


def build(name):
    """Every size is landscape, and has an odd number of tokens somewhere."""
    wan, ltx, even = (1, 16, 3, 9, 13), (1, 128, 3, 5, 7), (1, 16, 3, 10, 14)
    models = random_models

    def vace_rig(**inputs):
        model = models.wan("WAN21_Vace", vace_layers=1, vace_in_dim=96)
        return Rig(model, models.wan_clip(), even, vace(**inputs), references=int("reference" in inputs))

    def ltx2_rig(inner=None, **sizes):
        return Rig(models.ltx2(**sizes), models.ltx2_clip(), ltx, with_ltx_audio(inner))

    def hunyuan_rig(*nodes, config="HunyuanVideo", **sizes):
        # No guidance input: in bf16 the host rounds its 6,000 to 6,016, which random weights answer wildly.
        return Rig(models.hunyuan(config, guidance_embed=False, **sizes), large_clip("hunyuan"), even, *nodes)

    def hunyuan15_rig(*nodes):
        return Rig(models.hunyuan("HunyuanVideo15"), large_clip("hunyuan15"), (1, 32, 3, 5, 7), *nodes)

    def cogvideo_rig(*nodes, config="CogVideoX_T2V", **sizes):
        from comfy_extras.nodes_void import VOID_DDIM  # the only stock sampler that scales this model's input right

        return Rig(models.cogvideo(config, **sizes), large_clip("cogvideo"), wan, *nodes, sampler=VOID_DDIM())

    def minimax_rig(encoder=None):
        return Rig(models.minimax(), large_clip("minimax"), (1, 24, 7, 6, 10), with_minimax_audio, encoder)

    return {
        "wan": lambda: Rig(models.wan("WAN21_T2V"), models.wan_clip(), wan),
        "wan 2.1 picture": lambda: Rig(models.wan("WAN21_I2V"), models.wan_clip(), wan, wan_picture(257)),
        "wan 2.1 picture, no clip vision": lambda: Rig(models.wan("WAN21_I2V"), models.wan_clip(), wan, wan_picture()),
        "wan 2.2 picture": lambda: Rig(models.wan("WAN21_T2V", in_dim=36), models.wan_clip(), wan, wan_picture()),
        "wan 2.2 5b picture": lambda: Rig(
            models.wan("WAN22_T2V", in_dim=48), models.wan_clip(), (1, 48, 3, 9, 13), wan_5b_picture
        ),
        "wan move": lambda: Rig(models.wan("WAN21_I2V"), models.wan_clip(), even, wan_move),
        "wan ati": lambda: Rig(models.wan("WAN21_I2V"), models.wan_clip(), even, wan_ati),
        "wan reference": lambda: Rig(models.wan(in_dim=52, in_dim_ref_conv=16), models.wan_clip(), even, wan_reference),
        "wan phantom": lambda: Rig(models.wan(), models.wan_clip(), even, wan_phantom),
        "vace": vace_rig,
        "vace first frame": lambda: vace_rig(first_frame=True),
        "vace reference": lambda: vace_rig(reference=True),
        "vace reference and first frame": lambda: vace_rig(reference=True, first_frame=True),
        "ltx": lambda: Rig(models.ltx(), models.ltx_clip(), ltx),
        "ltx picture": lambda: Rig(models.ltx(), models.ltx_clip(), ltx, ltx_picture()),
        "ltx guide": lambda: Rig(models.ltx(), models.ltx_clip(), ltx, ltx_picture(as_guide=True)),
        "ltx-2": ltx2_rig,
        "ltx-2 silent": lambda: replace(ltx2_rig(), condition=None),
        "ltx-2 picture": lambda: ltx2_rig(ltx_picture()),
        "ltx-2.3 guide": lambda: ltx2_rig(
            ltx_picture(as_guide=True), cross_attention_adaln=True, apply_gated_attention=True
        ),
        "hunyuan": hunyuan_rig,
        "hunyuan concat": lambda: hunyuan_rig(hunyuan_picture("v1 (concat)"), config="HunyuanVideoI2V", in_channels=33),
        "hunyuan skyreels": lambda: hunyuan_rig(
            hunyuan_picture("v1 (concat)"), config="HunyuanVideoSkyreelsI2V", in_channels=32
        ),
        "hunyuan picture": lambda: hunyuan_rig(hunyuan_picture("v2 (replace)"), hunyuan_picture_encoder),
        "hunyuan reference": lambda: hunyuan_rig(hunyuan_picture("custom")),
        "hunyuan 1.5": hunyuan15_rig,
        "hunyuan 1.5 picture": lambda: hunyuan15_rig(hunyuan15_picture),
        "cogvideox": cogvideo_rig,
        "cogvideox 1.5 picture": lambda: cogvideo_rig(cogvideo_picture, config="CogVideoX_I2V", patch_size_t=2),
        "minimax": minimax_rig,
        "minimax keyframes": lambda: minimax_rig(
            minimax_encoder("MiniMaxH3ImageToVideo", first_frame=portrait(), last_frame=portrait())
        ),
        "minimax reference": lambda: minimax_rig(
            minimax_encoder("MiniMaxH3ReferenceToVideo", audio_vae=None, ref_images={"ref_image_0": portrait()})
        ),
        "sd15": lambda: Rig(models.unet("SD15"), models.sd15_clip(), (5, 4, 9, 13)),
        "sdxl": lambda: Rig(models.unet("SDXL"), models.sdxl_clip(), (5, 4, 9, 13)),
    }[name]()


FAMILIES = [
    "wan",
    "wan 2.1 picture",
    "wan 2.1 picture, no clip vision",
    "wan 2.2 picture",
    "wan 2.2 5b picture",
    "vace reference",
    "ltx",
    "ltx picture",
    "ltx guide",
    "ltx-2",
    "ltx-2.3 guide",
    "hunyuan",
    "hunyuan picture",
    "hunyuan 1.5 picture",
    "cogvideox",
    "cogvideox 1.5 picture",
    "minimax",
    "minimax keyframes",
    "sd15",
    "sdxl",
]
