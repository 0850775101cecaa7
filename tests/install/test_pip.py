"""The command line on its own, and what pip does to ComfyUI's packages."""

import json
import zipfile

import pytest
from install.environments import COMFYUIS, OURS, Environment
from packaging.utils import canonicalize_name

from harness.install import ROOT

# With no index, pip can only check the dependencies against what is there. It cannot change a borrowed package.
OFFLINE = ("--no-index", "--no-build-isolation", "--no-compile")


def check_commands(environment):
    scene = ROOT / "tests" / "data" / "scene_v1.json"
    boxes = json.loads(environment.run("stagewright", "boxes", scene, "--frames=3"))
    assert boxes["cat"] == [[0.25, 0.4, 0.37, 0.65]] * 3
    assert "a dog barks" in environment.run("python", "-m", "stagewright", "plan", "a dog barks", "--instructions")
    where = environment.run("python", "-c", "import stagewright; print(stagewright.__file__)")
    assert where.startswith(str(environment.packages))


@pytest.fixture
def environment(tmp_path):
    return Environment(tmp_path / "venv", COMFYUIS | OURS)


def test_a_wheel_holds_the_library_and_runs_the_commands(environment, clone, tmp_path):
    source = clone(tmp_path / "source")
    environment.pip("wheel", "--no-index", "--no-build-isolation", "--no-deps", "--wheel-dir", tmp_path, source)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        held = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert held == {path.relative_to(source).as_posix() for path in (source / "stagewright").rglob("*.*")}
    environment.pip("install", *OFFLINE, wheel)
    check_commands(environment)


@pytest.mark.slow
def test_a_git_url_installs_the_commands(environment, repository):
    environment.pip("install", *OFFLINE, f"git+{repository.as_uri()}")
    check_commands(environment)


def test_the_requirements_only_add_to_what_comfyui_has(tmp_path):
    """Against the real index, so this fails when a new release of a dependency starts to ask for more."""
    environment = Environment(tmp_path / "venv", COMFYUIS)
    report = environment.pip("install", "--dry-run", "--report=-", "-r", ROOT / "requirements.txt")
    added = {canonicalize_name(item["metadata"]["name"]) for item in json.loads(report)["install"]}
    assert {"peft", "torch-geometric"} <= added
    assert not added & COMFYUIS
