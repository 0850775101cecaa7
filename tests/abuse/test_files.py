"""Damaged adapters, names that reach for other folders, and a disk that fills, on a real server."""

import json
import shutil

import psutil
import pytest
from abuse.scenes import pair
from abuse.wiring import faults, training, unclear, workflow

from harness.install import ROOT
from harness.server import ServerError
from stagewright.graphvid.adapter import read_adapter

ADAPTER = ROOT / "tests" / "data" / "version_1" / "adapter.safetensors"
TRICKS = ["..", "../up", "..\\up", "a/../../up", "C:\\up", "C:up", "a\0b", "", ".", "NUL", "con.txt", "a:b", "a" * 5000]


def sampling(server, adapter):
    name = "StagewrightGraphVidSampler"
    return workflow(server.http.get(f"/object_info/{name}").json(), name, pair(), adapter=adapter)


def test_a_truncated_adapter_is_named(capped):
    folder, whole = capped.home / "models" / "graphvid", ADAPTER.read_bytes()
    folder.mkdir(parents=True, exist_ok=True)
    names = {size: f"first {size}.safetensors" for size in (0, 5, 100, len(whole) // 2, len(whole) - 1, len(whole))}
    for size, name in names.items():
        (folder / name).write_bytes(whole[:size])
    errors = faults(capped, {size: sampling(capped, name) for size, name in names.items()})
    assert errors.keys() == names.keys() - {len(whole)}
    assert all(f"{names[size]} is not a whole" in str(error) for size, error in errors.items())


def test_a_workflow_reaches_no_file_outside_its_folders(capped, tmp_path):
    outside = shutil.copy(ADAPTER, capped.home)
    shutil.copytree(capped.home / "datasets" / "squares", capped.home / "outside")
    before = set(capped.home.iterdir())
    for name in (outside, "../../adapter.safetensors", "..\\..\\adapter.safetensors"):
        with pytest.raises(ServerError, match="is not in models/graphvid"):
            capped.queue(sampling(capped, name))
        with pytest.raises(ServerError, match="not in list"):
            capped.queue(training("run", start_from=name))
    for name in (str(capped.home / "outside"), "../outside"):
        with pytest.raises(ServerError, match="not in ComfyUI's datasets"):
            capped.queue(training("run", dataset=name))
    names = [*TRICKS, str(tmp_path / "up")]
    errors = faults(capped, {name: training(name) for name in names})
    assert unclear(errors) == {} and all("name is" in str(errors.get(name)) for name in names)
    assert set(capped.home.iterdir()) - before <= {capped.home / "output", capped.home / "temp"}
    assert not [*tmp_path.iterdir(), *capped.home.glob("output/up")]


@pytest.mark.skipif(not psutil.LINUX, reason="only Linux can limit another process's files")
def test_a_disk_that_fills_during_training_loses_no_save(capped):
    """A limit on the size of files fails a write part of the way through, as a full disk does."""
    folder, process = capped.home / "output" / "graphvid" / "训练 1", psutil.Process(capped.process.pid)
    capped.run(training(folder.name, steps=2))
    saved = {name: (folder / name).read_bytes() for name in ("adapter.safetensors", "resume.state")}
    limits = process.rlimit(psutil.RLIMIT_FSIZE)
    process.rlimit(psutil.RLIMIT_FSIZE, (len(saved["resume.state"]) // 2, limits[1]))
    try:
        with pytest.raises(ServerError, match=r"Nothing more can be saved in .*Make room"):
            capped.run(training(folder.name, steps=4))
    finally:
        process.rlimit(psutil.RLIMIT_FSIZE, limits)
    assert all((folder / name).read_bytes() == content for name, content in saved.items())
    with (folder / "loss.jsonl").open("ab") as log:
        log.write(b'{"step": 5, "lo\0\0\0\n[]\n')
    capped.run(training(folder.name, steps=4))
    assert read_adapter(folder / "adapter.safetensors").card.trained_on.steps == 4
    assert [json.loads(line)["step"] for line in (folder / "loss.jsonl").read_bytes().splitlines()] == [1, 2, 3, 4]
    assert not list(folder.glob("*.partial"))
