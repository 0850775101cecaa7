"""A clone in custom_nodes/ under an awkward name, cut down to the Registry's archive, with two packages missing."""

import json
import shutil
import subprocess
from urllib.parse import quote

import pytest
from install.environments import COMFYUIS, OURS, Environment

from harness.browser import Frontend, chromium
from harness.install import ROOT
from harness.server import Server, ServerError
from harness.workflows import to_prompt

NAME = "ComfyUI-Stage wright v0.2 (舞台 é)"
HEAVY = {"peft", "torch-geometric"}
PLAN = {"objects": [{"id": "a", "label": "red circle", "path": ["left", "right"]}]}


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    return Environment(tmp_path_factory.mktemp("venv"), (COMFYUIS | OURS) - HEAVY)


@pytest.fixture(scope="module")
def pack(tmp_path_factory, clone):
    folder = clone(tmp_path_factory.mktemp("My ComfyUI.d") / "custom_nodes" / NAME)
    ignored = ["git", "ls-files", "-z", "--cached", "--ignored", "--exclude-from", ROOT / ".comfyignore"]
    for name in subprocess.check_output(ignored, cwd=folder, encoding="utf-8").split("\0")[:-1]:
        (folder / name).unlink()
    return folder


@pytest.fixture(scope="module")
def installed(pack, environment):
    home = pack.parents[1]
    shutil.copytree(ROOT / "tests" / "data" / "version_1" / "dataset", home / "datasets" / "squares")
    with Server(home, python=environment.python, linked=False) as server:
        yield server


def template(server, name):
    workflow = server.http.get(f"/api/workflow_templates/{quote(NAME)}/{name}.json").json()
    return to_prompt(workflow, server.http.get("/object_info").json())


def test_the_archive_is_small_and_has_the_help(pack):
    files = [path for path in pack.rglob("*") if path.is_file() and ".git" not in path.parts]
    assert sum(path.stat().st_size for path in files) < 30e6
    assert {"docs", "web", "requirements.txt", "LICENSE"} <= {path.relative_to(pack).parts[0] for path in files}
    assert len(list(pack.glob("web/docs/*.md"))) == len(list(ROOT.glob("web/docs/*.md")))


def test_every_node_loads_and_a_steered_video_is_made(installed, comfyui):
    ours = {name for name in comfyui.NODE_CLASS_MAPPINGS if name.startswith("Stagewright")}
    assert ours <= installed.http.get("/object_info").json().keys()
    prompt = template(installed, "sandbox_text_to_video")
    director = next(node for node in prompt.values() if node["class_type"] == "StagewrightDirector")
    director["inputs"]["reply"] = json.dumps(PLAN)
    installed.run(prompt)
    assert list(installed.home.glob("output/**/*.mp4"))


def test_the_editor_the_help_and_the_templates_are_served(installed, pack):
    assert "sandbox_graphvid" in installed.http.get("/api/workflow_templates").json()[NAME]
    scripts = [path for path in installed.http.get("/extensions").json() if quote(NAME) in path]
    assert scripts and all("javascript" in installed.http.get(path).headers["Content-Type"] for path in scripts)
    help_page = installed.http.get(f"/extensions/{quote(NAME.partition('.')[0])}/docs/StagewrightDirector.md")
    assert help_page.content == (pack / "web" / "docs" / "StagewrightDirector.md").read_bytes()
    for trick in ("..%2Fpyproject.toml", "%2E%2E/pyproject.toml", quote(str(pack / "pyproject.toml"), safe="")):
        assert installed.http.get(f"/extensions/{quote(NAME)}/{trick}").status_code == 404


@pytest.mark.slow
def test_the_editor_opens(installed):
    with chromium() as browser:
        frontend = Frontend(browser, installed)
        frontend.load(json.loads((ROOT / "workflows" / "sandbox_graphvid.json").read_bytes()))
        frontend.page.locator(".sw-name", has_text="blue square").first.wait_for(state="attached")
        assert frontend.errors == []


def test_graphvid_says_which_package_it_lacks_and_runs_once_that_is_there(installed, environment):
    sampling = template(installed, "sandbox_graphvid")
    inputs = {"model": ["1", 0], "vae": ["1", 2], "dataset": "squares", "name": "squares"}
    inputs |= {"steps": 1, "batch": 1, "learning_rate": 1e-4, "rank": 1, "width": 4, "validation_clips": 0}
    training = {
        "1": {"class_type": "StagewrightSandboxLtxLoader", "inputs": {}},
        "2": {"class_type": "StagewrightGraphVidTrain", "inputs": inputs},
    }
    for prompt, missing in ((sampling, "torch_geometric"), (training, "peft")):
        with pytest.raises(ServerError, match=rf"No module named '{missing}'\. Run this.* -m pip install .*{missing}"):
            installed.run(prompt)
        environment.add(missing)
        installed.run(prompt)
    assert (installed.home / "output" / "graphvid" / "squares" / "adapter.safetensors").exists()
