import json

import pytest
from scene.shots import EXAMPLE

from stagewright.cli import main
from stagewright.errors import StagewrightError
from stagewright.scene import parse_scene, read_scene, validate_scene

KEY = {"t": 0, "box": [0.1, 0.1, 0.3, 0.3]}
DOG = {"id": "dog", "label": "dog", "keys": [KEY]}
RUNS = {"source": "dog", "target": "dog", "action": "runs"}


def with_dog(**fields):
    return {"objects": [DOG | fields]}


def test_a_version_1_scene_comes_back_whole():
    scene = read_scene(EXAMPLE)
    assert scene.to_dict() == json.loads(EXAMPLE.read_text())
    assert parse_scene(scene.to_json()) == scene


def test_optional_fields_come_back_whole():
    dog = DOG | {"label": "chien ☃", "keys": [KEY | {"ease": "hold"}], "visible": [0.2, 0.4], "depth": -1}
    document = {"version": 1, "prompt": "", "aspect": 1.5, "objects": [dog], "relations": [RUNS]}
    assert parse_scene(json.dumps(document)).to_dict() == document


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32"])
def test_files_as_windows_saves_them(encoding):
    text = EXAMPLE.read_text().replace("\n", "\r\n")
    assert parse_scene(text.encode(encoding)) == parse_scene("\ufeff" + text) == read_scene(EXAMPLE)


def test_a_scene_as_copied_from_a_chat():
    text = EXAMPLE.read_text().replace('"version": 1', '"version": "1"')
    assert parse_scene(f"```json\n{text}\n```\n") == read_scene(EXAMPLE)


@pytest.mark.parametrize(
    ("document", "words"),
    [
        ([], "the scene must be a JSON object"),
        ({}, "objects is missing"),
        ({"version": 2, "objects": [], "lights": 1}, "version 2.*Update the pack"),
        ({"objects": [], "relation": []}, "relation is not a field"),
        ({"objects": [DOG, DOG]}, "2 objects have the id 'dog'"),
        ({"objects": [7]}, r"objects\[0\] must be a JSON object"),
        (with_dog() | {"relations": [RUNS | {"target": "cat"}]}, r"relations\[0\].target is 'cat'.*\(dog\)"),
        (with_dog() | {"relations": [RUNS | {"span": [0.9, 0.1]}]}, "ends before it starts"),
        (with_dog(label=" "), "object 'dog' label is empty"),
        (with_dog(keys=[]), "at least one key"),
        (with_dog(keys=[KEY, KEY]), "two keys are at t = 0"),
        (with_dog(keys=[KEY | {"t": 40}]), r"object 'dog' keys\[0\].t: 40 is outside the clip"),
        (with_dog(keys=[KEY | {"box": [0.5, 0.2, 0.1, 0.4]}]), "inverted or empty"),
        (with_dog(keys=[KEY | {"box": [10, 20, 300, 400]}]), "divide pixels"),
        (with_dog(keys=[KEY | {"box": [0, 0, 1]}]), "write 4 numbers"),
        (with_dog(keys=[KEY | {"box": [0, 0, 1, float("nan")]}]), "finite"),
        ({"objects": [None] * 257}, "limit of 256 objects"),
        (with_dog() | {"relations": [None] * 2049}, "limit of 2,048 relations"),
        (with_dog(keys=[None] * 4097), "limit of 4,096 keys"),
    ],
)
def test_faults_name_the_input_the_place_and_the_fix(document, words):
    with pytest.raises(StagewrightError, match=f"^scene_json.*{words}"):
        validate_scene(document, "scene_json")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"objects": [\n,]}', "not valid JSON.*line 2"),
        ('{"prompt": "café"}'.encode("cp1252"), "Save it as UTF-8"),
        (" \n", "is empty"),
        ("[" * 100_000, "far too long"),
        (" " * (8 * 2**20 + 1), "limit of 8 MB"),
    ],
    ids=["syntax", "encoding", "empty", "nesting", "size"],
)
def test_unreadable_text(text, words):
    with pytest.raises(StagewrightError, match=words):
        parse_scene(text)


def test_the_boxes_command(tmp_path, capsys):
    path = tmp_path / "scene.json"
    path.write_text(json.dumps(with_dog(visible=[0.5, 1]) | {"relations": [RUNS | {"action": "dreams"}]}))
    assert main(["boxes", str(path), "--frames", "3"]) == 0
    printed = capsys.readouterr()
    assert json.loads(printed.out) == {"dog": [None, KEY["box"], KEY["box"]]} and "dreams" in printed.err


@pytest.mark.parametrize(("name", "frames", "words"), [("absent.json", 3, "absent.json"), (EXAMPLE, 0, "frames is 0")])
def test_the_boxes_command_fails_in_one_line(tmp_path, capsys, name, frames, words):
    assert main(["boxes", str(tmp_path / name), "--frames", str(frames)]) == 1
    printed = capsys.readouterr()
    assert printed.out == "" and words in printed.err and printed.err.count("\n") == 1
