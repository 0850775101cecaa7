"""Each feature through each interface that it has, at a usual size and at ten times that."""

import json
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from comfy_api.latest import io, ui

from harness import random_models
from harness.inprocess import run_node
from stagewright.scene import Scene

from . import footage
from .interfaces import command, post, release_free_memory, resident_peak
from .measuring import Bench, Record, Row, Work, row
from .models import wired
from .scenes import chained_scene, crossing_scene

_LLM = "smollm2-360m"  # the default is a download of 3.4 GB
# Seconds, after which a job is not run again. A first run gets longer: it pays for imports and for fresh memory.
_PATIENCE, _FIRST_PATIENCE = 2.0, 6.0


@dataclass(frozen=True)
class Shot:
    """What a feature is given. It is all made before the clock starts."""

    objects: int
    length: int
    width: int
    height: int
    seed: int
    folder: Path

    @cached_property
    def drawn(self) -> Scene:
        return chained_scene(self.objects, self.seed)

    @cached_property
    def framing(self) -> dict[str, Any]:
        return {"scene": wired(self.drawn), "width": self.width, "height": self.height, "length": self.length}

    @cached_property
    def picture(self) -> torch.Tensor:
        return torch.from_numpy(footage.picture(self.drawn, 0, self.width, self.height, self.seed))[None] / 255

    @cached_property
    def detections(self) -> Any:
        return run_node("StagewrightToBoxes", **self.framing)[0]

    @cached_property
    def paths(self) -> str:
        """As a spline editor gives them: a point a frame for each object."""
        return run_node("StagewrightToTracks", **self.framing, points=1)[2]

    @property
    def prompt(self) -> str:
        """Model-written: a clause for each object."""
        ways = ("walks to the right", "moves left", "sits at the top")
        return ". ".join(f"A {item.label} {ways[n % 3]}" for n, item in enumerate(self.drawn.objects))

    def file(self, text: str) -> Path:
        (path := self.folder / "input.json").write_text(text, encoding="utf-8")
        return path

    def video(self, frames: int) -> torch.Tensor:
        return self.picture.expand(frames, -1, -1, -1)


def _node(name: str, **inputs: Any) -> Work:
    return partial(run_node, f"Stagewright{name}", **inputs)


def _plan_from_reply(shot: Shot) -> Work:
    """All that follows a server's answer."""
    places = np.random.default_rng(shot.seed).choice(["left", "right", "top", "bottom"], (shot.objects, 2)).tolist()
    cast = [{"id": item.id, "label": item.label, "path": places[n]} for n, item in enumerate(shot.drawn.objects)]
    return _node("Director", reply=json.dumps({"objects": cast, "relations": shot.drawn.to_dict()["relations"][::3]}))


def _steer(shot: Shot) -> Work:
    """Both patch nodes, with a tiny text encoder: finding the labels is most of it."""
    model, clip, scene = _tiny_wan()[0], random_models.wan_clip(), shot.framing["scene"]
    return lambda: _node("NoiseFlow", model=_node("Attention", model=model, clip=clip, scene=scene)()[0], scene=scene)()


@cache
def _tiny_wan() -> tuple[Any, Any]:
    return random_models.wan(), random_models.wan_vae()


def _drag(shot: Shot) -> Work:
    (model, vae), scene = _tiny_wan(), wired(crossing_scene(shot.objects, shot.seed))
    return _node("Drag", model=model, vae=vae, image=shot.picture, scene=scene, output_length=shot.length)


def _pick_take(shot: Shot) -> Work:
    """Four takes, with a detector's boxes in every frame."""
    takes = {"images": [shot.video(shot.length)] * 4, "detections": [shot.detections] * 4}
    return _node("PickTake", scene=[shot.framing["scene"]], takes=[1], **takes)


def _dataset(shot: Shot) -> Work:
    """A video for every three objects of the shot."""
    options = footage.write_videos(shot.folder / "videos", shot.objects // 3, shot.width, shot.height, shot.seed)
    return lambda: command("dataset", shot.folder / "videos", tempfile.mkdtemp(dir=shot.folder), *options)()


def _core_preview(shot: Shot) -> Work:
    draw = partial(run_node, "DrawBBoxes", image=shot.video(shot.length), bboxes=shot.detections)
    return lambda: ui.ImageSaveHelper.save_animated_webp(draw()[0], "core", io.FolderType.temp, None, 16, False, 85, 0)


_CROWD, _LONG = {"30-objects": (30, 1)}, {"10x-frames": (3, 10)}
_BOTH = _CROWD | _LONG
# A case's job, and its larger variants: objects, and a factor on the length.
FEATURES: dict[str, tuple[Callable[[Shot], Work], dict[str, tuple[int, int]]]] = {
    "motion/node": (lambda shot: _node("SceneBuilder", scene_json=shot.drawn.to_json(), image=shot.picture), _CROWD),
    "motion/route": (lambda shot: post(f"/stagewright/solve?frames={shot.length}", shot.drawn.to_json()), _BOTH),
    "motion/command": (lambda shot: command("boxes", shot.file(shot.drawn.to_json()), "--frames", shot.length), _BOTH),
    "import/node": (lambda shot: _node("Import", text=shot.paths, width=shot.width, height=shot.height), _BOTH),
    "import/command": (
        lambda shot: command("import", shot.file(shot.paths), f"--size={shot.width}x{shot.height}"),
        _BOTH,
    ),
    "export/tracks": (lambda shot: _node("ToTracks", **shot.framing), _BOTH),
    "export/boxes": (lambda shot: _node("ToBoxes", **shot.framing), _BOTH),
    "export/command": (
        lambda shot: command(
            "export", shot.file(shot.drawn.to_json()), "--format=ati", f"--size={shot.width}x{shot.height}"
        ),
        _CROWD,
    ),
    "export/masks": (lambda shot: _node("ToMasks", **shot.framing), _BOTH),
    "export/control": (lambda shot: _node("ToControlVideo", **shot.framing), _BOTH),
    "steer/node": (_steer, _CROWD),
    "preview/node": (lambda shot: _node("Preview", **shot.framing, images=shot.video(shot.length)), _BOTH),
    "drag/node": (_drag, _BOTH),
    "take/node": (_pick_take, _BOTH),
    "plan/reply": (_plan_from_reply, _CROWD),
    "plan/node": (lambda shot: _node("Director", prompt=shot.prompt, llm=_LLM), _CROWD),
    "plan/command": (lambda shot: command("plan", shot.prompt, "--llm", _LLM), _CROWD),
    "dataset/command": (_dataset, {"10-videos": (30, 1)}),
}
# Where ComfyUI's own nodes do the same job.
PEERS: dict[str, tuple[str, Callable[[Shot], Work]]] = {
    "preview/node": ("core's Draw BBoxes and its animated WebP", _core_preview),
}


def sample(bench: Bench, *sides: Work) -> list[Record]:
    """Sides take turns. The first turn is watched for memory, and its time counts only if it was too long to repeat."""
    records = [Record(0) for _ in sides]

    def watch(work: Work, record: Record) -> None:
        record.peak = resident_peak(work)

    for run in range(1 + bench.runs):
        for work, record in zip(sides, records, strict=True):
            if not run:
                release_free_memory()
            record.seconds.append(bench.time(work if run else partial(watch, work, record)))
        if sum(sum(record.seconds) for record in records) > (_PATIENCE if run else _FIRST_PATIENCE):
            break
    return [Record(record.peak, record.seconds[1:] or record.seconds) for record in records]


def rows(bench: Bench) -> Iterator[Row]:
    length, width, height = (9, 192, 128) if bench.size == "tiny" else (49, 832, 480)
    for name, (job, variants) in FEATURES.items():
        usual = None
        for case, (objects, times) in {
            name: (3, 1),
            **{f"{name}/{key}": value for key, value in variants.items()},
        }.items():
            if not bench.wants(case):
                continue
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
                shot = Shot(objects, length * times, width, height, bench.seed, Path(folder))
                size = f"{objects} objects, {width}x{height}x{shot.length}"
                if name in PEERS:
                    ours, peer = sample(bench, job(shot), PEERS[name][1](shot))
                    yield row(case, size, ours, PEERS[name][0], peer)
                else:
                    (ours,) = sample(bench, job(shot))
                    yield row(case, size, ours, "its usual size" if usual else None, usual)
            usual = ours if case == name else usual
