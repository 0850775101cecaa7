"""The shipped adapter, on the shipped miniature."""

import json
from dataclasses import replace

import pytest
import torch

from harness.inprocess import boot, run_node
from harness.install import ROOT
from harness.server import ServerError
from harness.workflows import to_prompt
from sandbox.codec import shrink
from sandbox.ltx import codec, world

boot()
from benchmarks.graphvid import obedience  # noqa: E402


@pytest.fixture(scope="module")
def models():
    return run_node("StagewrightSandboxLtxLoader").args


def test_the_judge_passes_the_truth_and_nothing_else():
    episodes, _ = obedience.shots("twins", 16, seed=0)
    for number in range(16):
        told = episodes[[number]]
        assert obedience.is_right(codec.unfold(codec.fold(world.film(told)))[0], told)
        twin = [2, 1, 0] if told.colour[0, 0] == told.colour[0, 2] else [0, 2, 1]
        wrong = [replace(told, action=(told.action + step) % len(world.RELATIONS)) for step in (1, 2, 3)]
        videos = [world.film(other)[0] for other in (*wrong, replace(told, start=told.start[:, twin]))]
        videos.append(world.film(told)[0, :1].expand(world.FRAMES, -1, -1, -1))
        assert not any(obedience.is_right(video, told) for video in videos)


@pytest.mark.parametrize("case", ["relations", "twins", "arrows"])
def test_the_adapter_does_what_the_graph_says(models, case):
    assert obedience.share_right(case, "graph", models, count=8, seed=5) >= 7 / 8


def test_the_video_starts_from_the_picture(models):
    episodes, verbs = obedience.shots("relations", 1, seed=5)
    first = shrink(codec.enlarge(world.film(episodes)[0, :1], "bicubic"))[0]
    torch.testing.assert_close(next(obedience.videos("graph", episodes, verbs, models, 0))[0], first, atol=0.03, rtol=0)


def test_the_shipped_files_are_small():
    files = [*(ROOT / "sandbox" / "ltx").rglob("*.safetensors"), *obedience.ABLATIONS.iterdir()]
    assert len(files) == 5
    assert max(file.stat().st_size for file in files) < 10**7


def test_the_template_runs_on_a_server_which_explains_a_missing_adapter(server):
    workflow = json.loads((ROOT / "workflows" / "sandbox_graphvid.json").read_bytes())
    prompt = to_prompt(workflow, server.http.get("/object_info").json())
    number, sampler = next(item for item in prompt.items() if item[1]["class_type"] == "StagewrightGraphVidSampler")
    assert {name: sampler["inputs"][name] for name in obedience.SAMPLING} == obedience.SAMPLING
    assert "red circle lifts blue square" in server.run(prompt)[number]["text"][0]
    sampler["inputs"]["adapter"] = "someone_elses.safetensors"
    with pytest.raises(ServerError, match="train an adapter"):
        server.run(prompt)
