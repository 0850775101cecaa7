"""The command line ends with a result, or with status 1 and a message that has no traceback."""

import json
import os
import subprocess
import sys

import numpy as np
import psutil
import pytest
from abuse.scenes import INVALID, ODD, USABLE, WORDY, pair
from training.filming import film, frame

from harness.install import ROOT
from stagewright.cli import COMMANDS, main

VALID = USABLE | ODD | WORDY
READERS = [["boxes", "--frames=1"], ["import"], ["export", "--format=tracks", "--size=96x64", "--frames=5"]]


@pytest.mark.parametrize("case", [*VALID, *INVALID])
def test_each_command_that_reads_a_scene(tmp_path, capsys, case):
    path = tmp_path / "-场景 (1) & $x.json"
    path.write_text(VALID[case] if case in VALID else INVALID[case][0], encoding="utf-8")
    for command in (reader for reader in READERS if reader[0] in COMMANDS):
        status, (printed, complaint) = main([*command, str(path)]), capsys.readouterr()
        if status == 0:
            assert case in VALID
            json.loads(printed, parse_constant=pytest.fail)
        else:
            assert case not in USABLE and not printed
            assert f"stagewright {command[0]}: " in complaint and len(complaint) < 1000


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["boxes", "SCENE", "--frames=10001"], "Use 1 to 10,000"),
        (["boxes", "FOLDER", "--frames=1"], "FOLDER"),
        (["plan", "a" * 4001], "past the limit of 4,000"),
        (["plan", "a dog \udce9"], "broken character"),
        (["plan", "a dog", "--llm=../../model"], "not set up here"),
        (["plan", "a dog", "--image=SCENE"], "cannot identify image"),
        (["dataset", "FOLDER", "FOLDER", "--loader=x", "--camera-limit=nan"], "--camera-limit is nan"),
        (["dataset", "FOLDER", "FOLDER", "--loader=x", "--frames=1"], "frames is 1"),
        (["train", "FOLDER", "FOLDER", "--loader=x", "--learning-rate=nan"], "learning_rate is nan"),
        (["train", "FOLDER", "FOLDER", "--loader=x", f"--seed={2**64}"], "seed is"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else value[0],
)
def test_a_wrong_option_is_named(tmp_path, monkeypatch, capsys, arguments, words):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "SCENE").write_text(pair(), encoding="utf-8")
    (tmp_path / "FOLDER").mkdir()
    assert main(arguments) == 1
    assert words in capsys.readouterr().err


HEAVY = {
    "a long name that a group repeats": json.dumps({"objects": [{"id": "a", "label": "a" * 7**8, "count": 256}]}),
    "a long name that keeps returning": json.dumps({"a" * 7**8: [[0.1, 0.1, 0.3, 0.3], None] * 256}),
    "millions of pieces": "[] " * 2_500_000,
}


@pytest.mark.skipif(not psutil.LINUX, reason="only Linux can limit another process")
@pytest.mark.parametrize("case", HEAVY)
def test_megabytes_are_refused_within_a_gigabyte_and_seconds(tmp_path, case):
    (tmp_path / "text").write_text(HEAVY[case], encoding="utf-8")
    command = [sys.executable, "-m", "stagewright", "import", tmp_path / "text"]
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    with psutil.Popen(command, cwd=ROOT, env=environment, stderr=subprocess.PIPE) as process:
        process.rlimit(psutil.RLIMIT_DATA, (2**30, 2**30))
        process.rlimit(psutil.RLIMIT_CPU, (15, 15))
        complaint = process.stderr.read().decode()
    assert process.returncode == 1 and complaint.startswith("stagewright import: ")
    assert "past the limit" in complaint or "at most 500" in complaint


def test_a_data_set_takes_odd_names_and_skips_odd_videos(comfyui, tmp_path):
    videos, frames = tmp_path / "videos", [frame(8 + number) for number in range(17)]
    odd_names = ["-i 视频 %d & $x", "caf\udce9" if psutil.LINUX else "café"]
    scenes = dict.fromkeys(odd_names, pair()) | {"wordy": WORDY["long prompt"], "chinese": ODD["Chinese"]}
    scenes |= {"empty": ODD["no objects"], "nan": INVALID["NaN"][0], "sliver": pair(), "cut off": pair()}
    whole = film(tmp_path / "whole.mp4", frames).read_bytes()
    videos.mkdir()
    for name, scene in scenes.items():
        (videos / f"{name}.mp4").write_bytes(whole[: len(whole) // 2] if name == "cut off" else whole)
        (videos / f"{name}.json").write_text(scene, encoding="utf-8")
    film(videos / "sliver.mp4", [np.zeros((2, 4096, 3), np.uint8)] * 17)
    options = ["--loader=graphvid.tiny:load", "--width=96", "--height=64", "--frames=9"]
    assert main(["dataset", str(videos), str(tmp_path / "data"), *options]) == 0
    index = json.loads((tmp_path / "data" / "dataset.json").read_bytes())
    assert [clip["source"][:3] for clip in index["clips"]] == ["-i ", "caf"]
    reasons = {skip["source"].removesuffix(".mp4"): skip["reason"] for skip in index["skipped"]}
    expected = {"wordy": "past the limit", "chinese": "no words for", "empty": "none of its scene's objects"}
    expected |= {"nan": "is nan", "sliver": "sliver", "cut off": "cannot be read"}
    assert [name for name, words in expected.items() if words not in reasons[name]] == []
