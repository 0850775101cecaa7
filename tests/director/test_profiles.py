import json
import sys

import pytest

from stagewright.director import BUILT_IN, open_llm
from stagewright.director.profiles import PRESETS, Profile, find_profile, llm_names
from stagewright.errors import StagewrightError

KEY = "sk-test-0123456789abcdef"


def test_built_in_models_come_first_and_a_broken_file_hides_none(profiles):
    profiles.write_text('{"mine": {"url": "http://127.0.0.1/v1"}}')
    assert llm_names(profiles) == [*BUILT_IN, "mine", *PRESETS]
    profiles.write_text("{")
    assert llm_names(profiles) == [*BUILT_IN, *PRESETS]


@pytest.mark.parametrize("name", ["http://example.invalid/v1", "../llm", "org/model", ""])
def test_a_workflow_can_name_only_what_is_set_up(profiles, name):
    with pytest.raises(StagewrightError, match=r"not set up here\. Choose one of smollm2"):
        find_profile(name, profiles)


def test_a_profile_without_a_model_asks_for_one(profiles):
    profiles.write_text('{"mine": {"url": "http://example.invalid/v1"}}')
    with pytest.raises(StagewrightError, match="needs a model"), open_llm("mine", profiles):
        pass
    with open_llm("mine", profiles, " typed ") as llm:
        assert llm.model == "typed"


def test_a_presets_variable_goes_only_to_its_own_server(profiles, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    profiles.write_text('{"openai": {"model": "m"}}')
    assert find_profile("openai", profiles).secret("openai") == KEY
    profiles.write_text('{"openai": {"url": "https://example.invalid/v1"}}')
    assert find_profile("openai", profiles).secret("openai") == ""


def test_a_missing_key_names_the_variable(profiles, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with pytest.raises(StagewrightError, match="Set OPENAI_API_KEY"):
        find_profile("openai", profiles).secret("openai")


@pytest.mark.parametrize("url", ["http://example.invalid", "HTTP://localhost.example.invalid/v1"])
def test_a_key_needs_https_beyond_loopback(url):
    with pytest.raises(StagewrightError, match="unencrypted"):
        Profile(url=url, key=KEY).secret("mine")
    assert Profile(url=url, key=KEY, key_over_http=True).secret("mine") == KEY


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_file_as_editors_save_it(profiles, encoding):
    fields = {"url": " http://[::1]:1/v1/chat/completions ", "key": f"{KEY}\n"}
    profiles.write_bytes(json.dumps({"mine": fields}, indent=1).replace("\n", "\r\n").encode(encoding))
    profile = find_profile("mine", profiles)
    assert (profile.url, profile.secret("mine")) == ("http://[::1]:1/v1", KEY)
    assert KEY not in repr(profile)
    assert sys.platform == "win32" or profiles.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    "text",
    [
        f'{{"mine": {{"key": "{KEY}"}}}}',
        f'{{"mine": {{"key": "{KEY}",}}}}',
        f'{{"mine": "{KEY}"}}',
        f'["{KEY}"]',
        f'{{"mine": {{"url": "https://example.invalid", "api_key": "{KEY}"}}}}',
        f'{{"mine": {{"url": "https://example.invalid", "key": ["{KEY}"]}}}}',
        f'{{"mine": {{"url": "https://example.invalid", "key_variable": "{KEY}"}}}}',
        f'{{"mine": {{"url": "https://example.invalid", "key": "{KEY}\\n{KEY}"}}}}',
        f'{{"mine": {{"url": "https://example.invalid?key={KEY}"}}}}',
        f'{{"mine": {{"url": "https://me:{KEY}@example.invalid"}}}}',
        f'{{"mine": {{"url": "https://example.invalid:{KEY}"}}}}',
        f'{{"mine": {{"url": "{KEY}"}}}}',
    ],
)
def test_a_mistake_in_the_file_is_reported_without_the_key(profiles, text):
    profiles.write_text(text)
    with pytest.raises(StagewrightError) as error:
        find_profile("mine", profiles).secret("mine")
    assert KEY not in str(error.value)
