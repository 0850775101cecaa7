import json
import subprocess
import sys

import pytest
import torch
from formats.reading import SAMPLES, SIZE, assert_near, centres, imported, labels

from harness.inprocess import run_node
from harness.install import ROOT
from stagewright.cli import main
from stagewright.scene import parse_scene

TRACKS = SAMPLES / "ltx_tracks.json"


def test_command_prints_the_scene_without_loading_torch():
    command = [sys.executable, "-X", "importtime", "-m", "stagewright", "import", str(TRACKS), "--size", "832x480"]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    assert parse_scene(result.stdout) == imported(TRACKS.read_text(), SIZE)
    assert not {"torch", "scipy"} & {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}


def test_command_faults(capsys):
    assert main(["import", str(TRACKS)]) == 1
    assert "ltx_tracks.json is in pixels" in capsys.readouterr().err
    with pytest.raises(SystemExit):
        main(["import", str(TRACKS), "--size", "832x0"])
    assert "'832x0' is not a size" in capsys.readouterr().err


def test_the_directors_plans_import_too(comfyui, tmp_path, capsys):
    plan = {"objects": [{"id": "fox", "label": "fox", "size": "small", "path": ["right", "left"]}]}
    reply = f"Sure!\n```json\n{json.dumps(plan)}\n```"
    (tmp_path / "reply.txt").write_text(reply, encoding="utf-16")
    assert main(["import", str(tmp_path / "reply.txt")]) == 0
    printed = capsys.readouterr().out
    assert printed.strip() == run_node("StagewrightImport", text=reply)[0].to_json()
    start, end = centres(parse_scene(printed), 2)[0, :, 0]
    assert start > 0.5 > end


def test_node_reads_text_and_names_objects(comfyui):
    scene = run_node("StagewrightImport", text=TRACKS.read_text(), width=832, height=480, labels="brown dog, ball,")[0]
    assert labels(scene) == ["brown dog", "ball"]
    assert_near(centres(scene, 2, SIZE)[0], [[250, 240], [582, 240]])


def test_node_reads_core_tracks(comfyui):
    fields = json.loads((SAMPLES / "core_TRACKS_from_kj.json").read_text())
    tracks = {name: torch.tensor(value) for name, value in fields.items()}
    tracks["track_visibility"][:2, 1] = False
    scene = run_node("StagewrightImport", tracks=tracks, width=832, height=480)[0]
    assert_near(centres(scene, 5, SIZE)[0], tracks["track_path"][:, 0].tolist())
    assert scene.objects[1].visible == (0.375, 1)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({}, "text is empty"),
        ({"text": str(TRACKS)}, "holds no boxes"),  # a path is never opened
        ({"text": "[[10, 10, 50, 50]]"}, "width and height"),
        ({"text": "[[10, 10, 50, 50]]", "width": 100}, "Set both"),
        ({"text": "[[0, 0, 1, 1]]", "labels": "a, b"}, "labels names 2 objects, and there are 1"),
    ],
)
def test_node_faults(comfyui, inputs, message):
    with pytest.raises(ValueError, match=message):
        run_node("StagewrightImport", **inputs)
