"""Seeded scenes for the sandbox, and their videos through the real nodes and the stock KSampler."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from harness.inprocess import pack_module, run_node
from sandbox import codec, world
from sandbox.captions import Cast
from sandbox.schedules import stable_diffusion_levels
from stagewright.scene import Scene, solve, validate_scene

SAMPLING = {"steps": 12, "cfg": 3.0, "sampler_name": "euler", "scheduler": "simple"}
SIZE = {"width": world.WIDTH * codec.ZOOM, "height": world.HEIGHT * codec.ZOOM, "length": world.FRAMES}
_STABLE_DIFFUSION_WEIGHTS = Path(__file__).parent / "steering" / "sd_schedule.safetensors"
_FRAME = np.array([world.WIDTH, world.HEIGHT])
_GROWING, _ENTERING, _LEAVING = 0.3, 0.08, 0.08  # shares of the objects
Widgets = Mapping[str, Any] | None  # a node's widgets, or None to leave the node out


@dataclass(frozen=True, eq=False)
class Shot:
    scene: Scene
    cast: Cast
    seed: int


def random_shots(
    objects: int,
    count: int,
    seed: int,
    overlap: tuple[float, float] = (0, 0),
    twins: bool = False,
    entering: bool = True,
) -> Iterator[Shot]:
    """Objects on straight paths, each a third of the frame's width or more. Some grow, enter or leave.

    `overlap` bounds the most that two boxes ever share, in pixels; they start and end apart. With `twins`, the first
    two objects look the same.
    """
    rng = np.random.default_rng([seed, objects, twins, entering, int(overlap[0])])
    for _ in range(count):
        colours = rng.choice(list(world.COLOURS), objects, replace=False)
        cast = [(str(colour), str(rng.choice(world.SHAPES))) for colour in colours]
        names = [f"a {colour} {shape}" for colour, shape in cast]
        if twins:
            cast[1], names[:2] = cast[0], [f"two {' '.join(cast[0])}s"]
        # Twins keep a pixel apart, because a detector of colours would take two that touch for one.
        paths = _paths(objects, rng, overlap, gap=1.5 * twins, entering=entering).tolist()
        items = [
            {"id": f"{look[0]}{n}", "label": " ".join(look), "keys": [{"t": 0, "box": first}, {"t": 1, "box": last}]}
            for n, (look, (first, last)) in enumerate(zip(cast, paths, strict=True))
        ]
        yield Shot(validate_scene({"prompt": " and ".join(names), "objects": items}), cast, int(rng.integers(2**32)))


def _paths(
    objects: int, rng: np.random.Generator, overlap: tuple[float, float], gap: float, entering: bool
) -> np.ndarray:
    """[N, 2, 4]: each object's first and last box, as shares."""
    # Drawn once, or the search for a clear layout would favour small objects and those that are off screen.
    growth = rng.uniform(1, 4, (objects, 1)) * (rng.random((objects, 1)) < _GROWING)
    side = (rng.uniform(9, 12, (objects, 1)) + growth * [0, 1])[..., None]
    beyond = rng.random((objects, 2)) < [_ENTERING * entering, _LEAVING]
    for _ in range(200):
        corner = rng.uniform(size=(256, objects, 2, 2)) * (_FRAME - side)
        off_screen = np.where(corner[..., 0] < world.WIDTH / 2, -side[..., 0], world.WIDTH)
        corner[..., 0] = np.where(beyond, off_screen, corner[..., 0])
        ends = np.concatenate([corner, corner + side], axis=-1)
        ends = ends[(np.linalg.norm(corner[:, :, 1] - corner[:, :, 0], axis=-1) >= world.WIDTH / 3).all(1)]
        on_screen = abs(ends[..., ::2].mean((-1, -2)) / world.WIDTH - 0.5) < 0.4  # half-way through the clip
        ends = ends[on_screen.all(1) & (world.worst_overlap(torch.from_numpy(ends)).numpy() == 0)]
        paths = np.linspace(ends[:, :, 0], ends[:, :, 1], world.FRAMES, axis=2) + np.array([-1, -1, 1, 1]) * gap / 2
        shared = world.worst_overlap(torch.from_numpy(paths)).numpy()
        if (good := (overlap[0] <= shared) & (shared <= overlap[1])).any():
            return ends[good.argmax()] / np.tile(_FRAME, 2)
    return _paths(objects, rng, overlap, gap, entering)


def true_frames(shot: Shot) -> Tensor:
    """The world's own render of a shot as the VAE shows it: IMAGE."""
    colour = torch.tensor([[list(world.COLOURS).index(name) for name, _ in shot.cast]])
    shape = torch.tensor([[world.SHAPES.index(name) for _, name in shot.cast]])
    boxes = torch.from_numpy(solve(shot.scene, world.FRAMES).boxes * np.tile(_FRAME, 2)).float()[None]
    video = world.render(world.dress(colour, shape, boxes, torch.Generator().manual_seed(shot.seed)))
    return codec.Codec().decode(codec.fold(video))[0]


def true_video(shot: Shot) -> np.ndarray:
    """The same in world pixels, as every sampled video is scored: [F, H, W, 3]."""
    return codec.shrink(true_frames(shot)).numpy()


class Studio:
    """The sandbox, loaded once."""

    def __init__(self, bf16: bool = False, schedule: str = "flow") -> None:
        self.model, self.clip, self.vae = run_node("StagewrightSandboxLoader").args
        if schedule == "stable-diffusion":
            # Euler steps between these levels are DDIM's steps on that schedule.
            self.model = pack_module("sandbox.loader").load_model(_STABLE_DIFFUSION_WEIGHTS)
            self.model.model.model_sampling.sigmas = stable_diffusion_levels()
        if bf16:
            from sandbox.train import plain_attention

            self.model.set_model_compute_dtype(torch.bfloat16)
            self.model.model_options["transformer_options"]["optimized_attention_override"] = plain_attention
        self.negative = run_node("CLIPTextEncode", clip=self.clip, text="")[0]
        self.latent = run_node("EmptyHunyuanLatentVideo", **SIZE)[0]

    def film(self, shot: Shot, attention: Widgets, noise: Widgets, model: Any = None, **sampling: Any) -> np.ndarray:
        """[F, H, W, 3] in world pixels."""
        model = model or self.model
        scene = self._scene(shot)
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

    def film_from_picture(
        self, shot: Shot, attention: Widgets, noise: Widgets, drag: Widgets, model: Any = None, **sampling: Any
    ) -> np.ndarray:
        """As `film`, starting from the first frame of the world's own render."""
        latent = run_node("Wan22ImageToVideoLatent", vae=self.vae, start_image=true_frames(shot)[:1], **SIZE)[0]
        if drag is not None:
            model = self._drag(shot, model, {**drag, "output_length": 1})[0]
        return self.film(shot, attention, noise, model, latent_image=latent, **sampling)

    def paste(self, shot: Shot) -> np.ndarray:
        """The dragged clip, with no model."""
        return codec.shrink(self._drag(shot, None, {"output_length": world.FRAMES})[1]).numpy()

    def _drag(self, shot: Shot, model: Any, widgets: Mapping[str, Any]) -> Any:
        inputs = {"vae": self.vae, "image": true_frames(shot)[:1], "scene": self._scene(shot), **widgets}
        return run_node("StagewrightDrag", model=model or self.model, **inputs)

    @staticmethod
    def _scene(shot: Shot) -> Any:
        return run_node("StagewrightSceneBuilder", scene_json=shot.scene.to_json())[0]
