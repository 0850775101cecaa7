"""The shipped templates, in the real frontend."""

import json

import pytest

from harness.browser import Frontend, chromium
from harness.install import ROOT
from harness.workflows import to_prompt

TEMPLATES = sorted((ROOT / "workflows").glob("*.json"))


@pytest.fixture(scope="module")
def frontend(server):
    with chromium() as browser:
        yield Frontend(browser, server)


@pytest.mark.parametrize("path", TEMPLATES, ids=lambda path: path.stem)
def test_a_template_is_listed_and_opens_as_the_prompt_that_our_scripts_queue(server, frontend, path):
    assert path.stem in server.http.get("/api/workflow_templates").json()["stagewright"]
    assert path.with_suffix(".jpg").exists()
    workflow = json.loads(path.read_bytes())
    frontend.load(workflow)
    exported = frontend.export()["output"]
    ours = to_prompt(workflow, server.http.get("/object_info").json())
    assert ours.keys() == exported.keys()
    for node_id, node in ours.items():
        assert node["inputs"].items() <= exported[node_id]["inputs"].items()
    assert frontend.errors == []
