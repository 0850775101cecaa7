"""Seeded scenes for the sandbox, and their videos through the real nodes and the stock KSampler."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from harness.inprocess import run_node
from sandbox import codec, world
from sandbox.captions import Cast
from stagewright.scene import Scene, solve, validate_scene

SAMPLING = {"steps": 12, "cfg": 3.0, "sampler_name": "euler", "scheduler": "simple"}
SIZE = {"width": world.WIDTH * codec.ZOOM, "height": world.HEIGHT * codec.ZOOM, "length": world.FRAMES}
_FRAME = np.array([world.WIDTH, world.HEIGHT])


@dataclass(frozen=True, eq=False)
class Shot:
    scene: Scene
    cast: Cast
    seed: int


def random_shots(objects: int, count: int, seed: int) -> Iterator[Shot]:
    """Objects of different colours on straight paths that never overlap, each a third of the frame's width or more."""
    rng = np.random.default_rng([seed, objects])
    for _ in range(count):
        colours = rng.choice(list(world.COLOURS), objects, replace=False)
        cast = [(str(colour), str(rng.choice(world.SHAPES))) for colour in colours]
        items = [
            {"id": colour, "label": f"{colour} {shape}", "keys": [{"t": 0, "box": first}, {"t": 1, "box": last}]}
            for (colour, shape), (first, last) in zip(cast, _clear_paths(objects, rng).tolist(), strict=True)
        ]
        prompt = " and ".join(f"a {colour} {shape}" for colour, shape in cast)
        yield Shot(validate_scene({"prompt": prompt, "objects": items}), cast, int(rng.integers(2**32)))


def _clear_paths(objects: int, rng: np.random.Generator) -> np.ndarray:
    """[N, 2, 4]: each object's first and last box, as shares."""
    while True:
        side = rng.uniform(9, 12, (512, objects, 1, 1))
        corner = rng.uniform(size=(512, objects, 2, 2)) * (_FRAME - side)
        ends = np.concatenate([corner, corner + side], axis=-1)
        paths = np.linspace(ends[:, :, 0], ends[:, :, 1], world.FRAMES, axis=2)
        far = (np.linalg.norm(corner[:, :, 1] - corner[:, :, 0], axis=-1) >= world.WIDTH / 3).all(1)
        good = far & (world.worst_overlap(torch.from_numpy(paths)).numpy() == 0)
        if good.any():
            return ends[good.argmax()] / np.tile(_FRAME, 2)


def true_video(shot: Shot) -> np.ndarray:
    """The world's own render of a shot, through the codec as every sampled video goes: [F, H, W, 3]."""
    colour = torch.tensor([[list(world.COLOURS).index(name) for name, _ in shot.cast]])
    shape = torch.tensor([[world.SHAPES.index(name) for _, name in shot.cast]])
    boxes = torch.from_numpy(solve(shot.scene, world.FRAMES).boxes * np.tile(_FRAME, 2)).float()[None]
    video = world.render(world.dress(colour, shape, boxes, torch.Generator().manual_seed(shot.seed)))
    return codec.shrink(codec.Codec().decode(codec.fold(video))[0]).numpy()


class Studio:
    """The sandbox, loaded once."""

    def __init__(self) -> None:
        self.model, self.clip, self.vae = run_node("StagewrightSandboxLoader").args
        self.negative = run_node("CLIPTextEncode", clip=self.clip, text="")[0]
        self.latent = run_node("EmptyHunyuanLatentVideo", **SIZE)[0]

    def film(
        self,
        shot: Shot,
        attention: Mapping[str, Any] | None,
        noise: Mapping[str, Any] | None,
        model: Any = None,
        **sampling: Any,
    ) -> np.ndarray:
        """`attention` and `noise` are the two nodes' widgets, or None to leave a node out. Gives [F, H, W, 3]."""
        model = model or self.model
        scene = run_node("StagewrightSceneBuilder", scene_json=shot.scene.to_json())[0]
        if attention is None:
            positive = run_node("CLIPTextEncode", clip=self.clip, text=scene.prompt)[0]
        else:
            model, positive = run_node(
                "StagewrightAttention", model=model, clip=self.clip, scene=scene, **attention
            ).args
        if noise is not None:
            model = run_node("StagewrightNoiseFlow", model=model, scene=scene, **noise)[0]
        inputs = {"positive": positive, "negative": self.negative, "latent_image": self.latent, **SAMPLING, **sampling}
        samples = run_node("KSampler", model=model, seed=shot.seed, **inputs)[0]
        return codec.shrink(run_node("VAEDecode", samples=samples, vae=self.vae)[0]).numpy()
