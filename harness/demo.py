"""What scripts/demo.py does once its environment is set up."""

import json
import tempfile
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image

from sandbox import codec, detector, world
from stagewright.scene import Scene, parse_scene, solve

from .install import ROOT, comfyui_path
from .server import Server
from .workflows import to_prompt

WORKFLOW = ROOT / "workflows" / "sandbox_text_to_video.json"


def serve() -> None:
    """Settings, saved workflows and outputs stay in .demo/. The models are the ComfyUI's own."""
    options = ["--auto-launch", "--models-directory", str(comfyui_path() / "models")]
    has_gpu = torch.cuda.is_available() or torch.backends.mps.is_available()
    with Server(ROOT / ".demo", options if has_gpu else [*options, "--cpu"], echo=True) as server:
        print(
            f"\nOpen {server.url}/?template={WORKFLOW.stem}&source=stagewright and press Run. Ctrl+C stops the server."
        )
        server.process.wait()


def render(prompt: str, seed: int, folder: Path) -> None:
    workflow = json.loads(WORKFLOW.read_bytes())
    nodes = {node["type"]: node for node in workflow["nodes"]}
    director = nodes["StagewrightDirector"]["widgets_values"]
    director[0], director[3], nodes["KSampler"]["widgets_values"][0] = prompt, seed, seed
    ids = {kind: str(node["id"]) for kind, node in nodes.items()}
    folder.mkdir(parents=True, exist_ok=True)
    print("Starting ComfyUI", flush=True)
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home,
        Server(Path(home), ["--cpu", "--output-directory", str(folder.resolve())]) as server,
    ):
        queued = to_prompt(workflow, server.http.get("/object_info").json())
        queued["clean"] = {"class_type": "PreviewImage", "inputs": {"images": [ids["VAEDecode"], 0]}}
        print("Planning and sampling. The first run downloads SmolLM2-360M and flan-t5-small, 1 GB.", flush=True)
        outputs = server.run(queued, workflow)
        frames = [
            Image.open(BytesIO(server.http.get("/view", params=image).content)) for image in outputs["clean"]["images"]
        ]
    scene = parse_scene(json.loads(outputs[ids["StagewrightSceneBuilder"]]["stagewright_inputs"][0])["plan"]["text"])
    video = _saved_path(folder, outputs[ids["SaveVideo"]])
    video.with_suffix(".json").write_text(scene.to_json(), encoding="utf-8")
    print(outputs[ids["StagewrightDirector"]]["text"][0], *report(scene, np.array(frames)), sep="\n")
    print(f"Video: {video}")


def _saved_path(folder: Path, output: dict[str, Any]) -> Path:
    return folder / output["images"][0]["subfolder"] / output["images"][0]["filename"]


def report(scene: Scene, frames: np.ndarray) -> list[str]:
    """A line an object, measured on frames [F, H, W, 3] of bytes that have no plan drawn over them."""
    colours = [
        next((word for word in item.label.lower().split() if word in world.COLOURS), "") for item in scene.objects
    ]
    known, motion = np.flatnonzero(colours).tolist(), solve(scene, len(frames))
    video = codec.shrink(torch.from_numpy(frames) / 255).numpy()
    score = detector.score(video, [colours[n] for n in known], motion.boxes[known], motion.visible[known])
    results = {
        n: f"IoU {iou:.2f}" + ("" if seen else ", missing from some frames")
        for n, iou, seen in zip(known, score.iou, score.present, strict=True)
    }
    unknown = f"not measured, because the sandbox finds objects by colour ({', '.join(world.COLOURS)})"
    return [f"{item.label}: {results.get(n, unknown)}" for n, item in enumerate(scene.objects)]
