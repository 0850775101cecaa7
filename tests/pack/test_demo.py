"""The main job, from a prompt to a video, as the README gives it."""

import json
import re
import subprocess
import sys

import av

from harness.install import ROOT
from stagewright.scene import read_scene, solve


def test_a_prompt_becomes_a_planned_steered_video(tmp_path):
    prompt = "a red circle moves left to right while a blue square rises"
    command = [sys.executable, "scripts/demo.py", prompt, "--output", tmp_path]
    finished = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
    measured = dict(re.findall(r"^(.+): IoU ([\d.]+)$", finished.stdout, re.MULTILINE))
    assert set(measured) == {"red circle", "blue square"}
    assert min(map(float, measured.values())) > 0.4  # an unsteered video scores about 0.1

    (video,) = tmp_path.glob("*.mp4")
    circle, square = solve(read_scene(video.with_suffix(".json")), 2).boxes
    assert circle[1, 0] - circle[0, 0] > 1 / 3 < square[0, 1] - square[1, 1]
    with av.open(video) as file:
        assert prompt in json.dumps(json.loads(file.metadata["workflow"]))
        assert [(frame.width, frame.height) for frame in file.decode(video=0)] == [(384, 256)] * 17
