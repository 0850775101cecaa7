import json

import pytest

from stagewright.director import Brief, direct, open_llm


@pytest.fixture
def profiles(tmp_path):
    return tmp_path / "llm.json"


@pytest.fixture
def plan_on(profiles):
    """Plans through a profile for the given URL."""

    def plan(url, brief=None, progress=lambda doing, share: None, **fields):
        profiles.write_text(json.dumps({"mine": {"url": url, "model": "planner", **fields}}))
        brief = brief or Brief("a brown dog pushes a red ball")
        return direct(brief, lambda: open_llm("mine", profiles, progress=progress))

    return plan
