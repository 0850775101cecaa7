"""GraphVid's training and sampling steps at the paper's sizes, against diffusers and against ComfyUI's plain step."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import folder_paths
import torch

from harness import random_models
from harness.inprocess import run_node
from stagewright.graphvid.adapter import read_adapter
from stagewright.graphvid.graph import graph_of
from stagewright.graphvid.records import ClipFormat
from stagewright.host.graphvid.backbone import trainable
from stagewright.host.graphvid.models import encoders_of
from stagewright.training.dataset import Dataset, Entry, clip_path, write_example, write_index
from stagewright.training.loop import Run
from stagewright.training.settings import Settings

from .features import sample
from .measuring import Bench, Row, Work, row
from .models import ltx_model, stepping, wired
from .scenes import chained_scene

_SIZES = {
    "full": (28, ClipFormat()),
    "short": (1, ClipFormat(frames=33)),
    "tiny": (2, ClipFormat(width=96, height=64, frames=17)),
}
_CFG = 3.0
_PEER, _PLAIN = "diffusers with an unmerged peft LoRA", "the plain step"


class Workshop:
    """A random LTX-Video, a data set of one clip with 30 objects, and an adapter for them."""

    def __init__(self, size: str, seed: int, folder: Path) -> None:
        (self.layers, self.format), self.tiny = _SIZES[size], size == "tiny"
        self.seed, self.folder, self.adapter = seed, folder, folder / "adapter.safetensors"
        self.size = f"{self.format.width}x{self.format.height}x{self.format.frames}, {self.layers} of 28 layers"
        self.clip = random_models.ltx_clip(random_models.TEXT_WIDTH if self.tiny else 4096)
        self.vae = random_models.ltx_vae()
        self._write_dataset()
        with trainable(self.model(), "auto") as backbone:
            run = self._run(backbone)
            with torch.no_grad():  # a new adapter does nothing
                for parameter in run.trainee.parameters.values():
                    parameter += 0.02 * torch.randn_like(parameter)
            run.adapter().write(self.adapter)

    def model(self) -> Any:
        model = ltx_model(self.layers, self.tiny)
        # Random weights have no file to be read from again. The seed makes the same ones.
        model.cached_patcher_init = (lambda *_, **__: ltx_model(self.layers, self.tiny), ("random weights",))
        return model

    @torch.inference_mode()
    def _write_dataset(self) -> None:
        size, scene = self.format, chained_scene(30, self.seed)
        encoders, graph = encoders_of(self.clip, self.vae), graph_of(scene, size.width / size.height)
        video = torch.rand(size.frames, size.height, size.width, 3)
        write_example(clip_path(self.folder, "noise"), video, scene.prompt, graph, encoders)
        write_index(self.folder, size, encoders, [Entry(key="noise", source="noise", objects=30, actions=())])

    def _run(self, backbone: Any) -> Run:
        start = read_adapter(self.adapter) if self.adapter.exists() else None
        return Run(backbone, Dataset(self.folder), Settings(batch=1, seed=self.seed), self.folder / "run", start)

    @contextmanager
    def training_runs(self) -> Iterator[tuple[Run, Run]]:
        """Ours and diffusers'."""
        from .diffusers_ltx import backbone_like

        with trainable(self.model(), "auto") as backbone:
            theirs = backbone_like(backbone)
            yield self._run(backbone), self._run(theirs)

    def apply_node(self, objects: int) -> Work:
        scene, image = wired(chained_scene(objects, self.seed)), torch.rand(1, self.format.height, self.format.width, 3)
        inputs = {"model": self.model(), "clip": self.clip, "vae": self.vae, "scene": scene, "image": image}
        return partial(
            run_node, "StagewrightGraphVidApply", adapter=f"{self.folder.name}/{self.adapter.name}", **inputs
        )

    @contextmanager
    def sampling_steps(self, objects: int) -> Iterator[dict[str, Work]]:
        from .diffusers_ltx import sampling_step

        model, positive, negative, latent = self.apply_node(objects)().args
        plain, shared = self.model(), (latent, _CFG, self.seed)
        texts = chained_scene(objects, self.seed).prompt, ""
        prompt, blank = (run_node("CLIPTextEncode", clip=self.clip, text=text)[0] for text in texts)
        peer = sampling_step(plain, read_adapter(self.adapter), positive, negative, *shared)
        with stepping(model, positive, negative, *shared) as ours, stepping(plain, prompt, blank, *shared) as stock:
            yield {_PEER: peer, "ours": ours, _PLAIN: stock}


@contextmanager
def workshop(size: str, seed: int) -> Iterator[Workshop]:
    """In a folder where the nodes find its adapter."""
    adapters = Path(folder_paths.models_dir, "graphvid")
    adapters.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=adapters, ignore_cleanup_errors=True) as folder:
        yield Workshop(size, seed, Path(folder))


def rows(bench: Bench) -> Iterator[Row]:
    applied, sampled = ({f"graphvid/{job}": 3, f"graphvid/{job}/30-objects": 30} for job in ("apply", "sample"))
    if not any(map(bench.wants, ("graphvid/train", *applied, *sampled))):
        return
    with workshop(bench.size, bench.seed) as shop:
        for case in filter(bench.wants, applied):
            yield row(case, shop.size, sample(bench, shop.apply_node(applied[case]))[0])
        if bench.wants("graphvid/train"):
            with shop.training_runs() as (ours, theirs):
                records = bench.race({"ours": ours.step, _PEER: theirs.step})
            yield row("graphvid/train", shop.size, records["ours"], f"{_PEER}, checkpointed", records[_PEER])
        for case in filter(bench.wants, sampled):
            with shop.sampling_steps(sampled[case]) as steps:
                records = bench.race(steps)
            yield row(case, shop.size, records["ours"], _PEER, records[_PEER])
            yield row(f"{case}/over-plain", shop.size, records["ours"], _PLAIN, records[_PLAIN])
