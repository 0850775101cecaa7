"""The timed models, with random weights, and a sampling run that is held open so that its steps can take turns."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import comfy.sample
import comfy.samplers
import torch
from torch import Tensor

from harness import random_models
from harness.inprocess import run_node
from stagewright.scene import Scene

from .measuring import DTYPE

# All inside every window, so that each timed step routes, contrasts and carries.
SIGMAS = torch.tensor([1.0, 0.995, 0.99, 0.985])
# Layers, and the video's width, height and frames. A tiny model is narrow as well.
SIZES = {
    "wan": {"full": (30, 832, 480, 81), "short": (1, 832, 480, 5), "tiny": (2, 160, 160, 9)},
    "ltx": {"full": (28, 768, 512, 97), "short": (1, 768, 512, 25), "tiny": (2, 320, 320, 17)},
    "joint": {"full": (60, 848, 480, 73), "short": (1, 640, 368, 5), "tiny": (3, 160, 160, 9)},
}


@dataclass(frozen=True)
class Rig:
    model: Any
    clip: Any
    latent: dict[str, Tensor]
    size: str

    def encode(self, text: str) -> Any:
        return run_node("CLIPTextEncode", clip=self.clip, text=text)[0]


def load_family(family: str, size: str) -> Rig:
    """Wan 2.1 1.3B, LTX-Video 2B, or for `joint`, HunyuanVideo."""
    layers, width, height, frames = SIZES[family][size]
    tiny = size == "tiny"
    text_width = random_models.TEXT_WIDTH if tiny else 4096
    if family == "wan":
        sizes = {} if tiny else {"dim": 1536, "num_heads": 12, "ffn_dim": 8960}
        model = random_models.wan("WAN21_T2V", DTYPE, **sizes, text_dim=text_width, num_layers=layers)
        clip = random_models.wan_clip(text_width)
    elif family == "ltx":
        model, clip = ltx_model(layers, tiny), random_models.ltx_clip(text_width)
    else:
        # The text encoder stays narrow, which saves 2 GB and changes only the first layer that reads it.
        widths = {} if tiny else random_models.HUNYUAN_WIDTH | {"context_in_dim": random_models.TEXT_WIDTH}
        blocks = {"depth": layers // 3, "depth_single_blocks": layers - layers // 3}
        model, clip = random_models.hunyuan("HunyuanVideo", DTYPE, **widths, **blocks), random_models.hunyuan_clip()
    empty = "EmptyLTXVLatentVideo" if family == "ltx" else "EmptyHunyuanLatentVideo"
    latent = run_node(empty, width=width, height=height, length=frames)[0]
    return Rig(model, clip, latent, f"{width}x{height}x{frames}, {layers} of {SIZES[family]['full'][0]} layers")


def ltx_model(layers: int, tiny: bool) -> Any:
    sizes = {"num_attention_heads": 32, "attention_head_dim": 64, "cross_attention_dim": 2048, "caption_channels": 4096}
    return random_models.ltx(DTYPE, **({} if tiny else sizes), num_layers=layers)


def wired(scene: Scene) -> Any:
    """As the nodes' own class: ComfyUI imports the pack under another name."""
    return run_node("StagewrightSceneBuilder", scene_json=scene.to_json())[0]


@contextmanager
def stepping(
    model: Any, positive: Any, negative: Any, latent: dict[str, Tensor], cfg: float, seed: int
) -> Iterator[Callable[[], Tensor]]:
    """Gives one step of a real sampling run: all that a sampler calls to get a denoised latent from a noisy one.

    The run waits inside its sampler, on a thread, while the caller takes the steps. Runs that are open together must
    not patch the same weights.
    """
    handed: Future[Callable[[], Tensor]] = Future()
    finished = threading.Event()

    def sampler(denoise: Any, x: Tensor, sigmas: Tensor, extra_args: Any, **_: Any) -> Tensor:
        levels = cycle(sigmas[:-1, None])
        handed.set_result(torch.inference_mode()(lambda: denoise(x, next(levels), **extra_args)))
        finished.wait()
        return x

    start = latent["samples"]
    sample: Callable[..., Any] = torch.inference_mode()(comfy.sample.sample_custom)
    inputs = model, comfy.sample.prepare_noise(start, seed), cfg, comfy.samplers.KSAMPLER(sampler), SIGMAS
    with ThreadPoolExecutor(1) as pool:
        run = pool.submit(sample, *inputs, positive, negative, start, latent.get("noise_mask"), seed=seed)
        try:
            wait([handed, run], return_when=FIRST_COMPLETED)
            yield (handed if handed.done() else run).result()
        finally:
            finished.set()
        run.result()  # our patches raise here if they never acted
