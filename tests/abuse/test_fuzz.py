"""Sound files, damaged at random. Each reader gives a result that opens again, or one short message."""

import json
import random
import shutil
import warnings

import pytest
from abuse.scenes import NAN

from harness.install import ROOT
from stagewright.director import read_reply, summarise
from stagewright.director.profiles import find_profile, llm_names
from stagewright.director.replies import read_edit
from stagewright.errors import StagewrightError
from stagewright.graphvid.adapter import CARD_KEY, read_adapter
from stagewright.graphvid.files import read_tensors, write_tensors
from stagewright.scene import parse_scene, read_scene, solve
from stagewright.training.dataset import Dataset

SAVED = ROOT / "tests" / "data" / "version_1"
VALUES = [None, True, 0, -1, 0.5, 3, 1e-320, 1e308, 10**400, NAN, -1e999, "", " ", "a", "狗", "\ud83d", "x" * 3000]
VALUES += [[], [[]], [None], [0, 0], [1, 2, 3, 4], ["a"], {}, {"x": 1}, {"id": []}]
SCRAPS = [b"", b"\0", b"\xff", b'"', b"[", b"]", b"{", b"}", b",", b":", b"-", b"e999", b"\n", b"\\", b"(", b"9" * 400]
EXTRA = {"id": "dog", "waypoints": [{"x": 9, "y": 90}, {"x": 700, "y": 90}], "moving": {"start": 0.2, "end": 0.6}}
PLAN = {
    "prompt": "dogs push a ball",
    "objects": [
        {"id": "dog", "label": "dog", "count": 2, "size": "small", "path": ["left", "center"]},
        {"id": "ball", "label": "ball", "box": {"left": 500, "top": 500, "right": 600, "bottom": 600}},
    ],
    "relations": [{"source": "dog", "action": "push", "target": "ball", "during": {"start": 0.1, "end": 0.9}}],
    "extras": [EXTRA],
}
EDIT = {
    "add": [{"id": "cat", "label": "cat", "path": ["top"]}],
    "change": [EXTRA | {"id": "circle", "scale": 2, "delay": 0.2}, {"id": "square", "move_to": "left", "still": True}],
    "remove_relations": [1],
    "retime_relations": [{"relation": 0, "during": {"start": 0, "end": 0.5}}],
}
REPLIES = [
    "Frame 1: [{'id': 0, 'name': 'cat', 'box': [10, 20, 50, 60]}]\nFrame 2: [{'id': 0, 'name': 'cat', 'box': [90, 20, "
    "50, 60]}]\nBackground keyword: room",
    "Cat: (1, 10, 20) (2, 15, 22) (3, 30, 25)\nDog: (1, 100, 120) (2, 90, 110) (3, 70, 100)",
    json.dumps([{"src": "dog", "tgt": "ball", "rel": "push"}]),
    json.dumps(
        {"width": 64, "height": 64, "objects": [{"label": "cat", "boxes": [[1, 2, 30, 40], None, [5, 2, 35, 40]]}]}
    ),
]


def with_another_value(value, rng):
    if not (isinstance(value, dict | list) and value) or rng.random() < 0.08:
        return rng.choice(VALUES)
    copy, place = value.copy(), rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if rng.random() < 0.08:
        del copy[place]
    else:
        copy[place] = with_another_value(value[place], rng)
    return copy


def damaged(content, rng):
    if content.startswith((b"{", b"[")) and rng.random() < 0.7:
        return json.dumps(with_another_value(json.loads(content), rng)).encode()
    start = rng.randrange(len(content))
    end = rng.choice([start, start + 1, start + 1, start + 9, len(content)])
    return content[:start] + rng.choice(SCRAPS) + content[end:]


def check_scene(scene):
    assert parse_scene(scene.to_json()) == scene
    summarise(scene).encode()


@pytest.fixture(params=[1, pytest.param(30, marks=pytest.mark.slow)], ids=["quick", "soak"])
def fuzz(request):
    def run(read, samples, tries):
        rng, faults, refused = random.Random(request.param), {}, 0
        for _ in range(tries * request.param):
            content = damaged(rng.choice(samples), rng)
            try:
                with warnings.catch_warnings():
                    warnings.simplefilter("error", RuntimeWarning)
                    read(content)
            except StagewrightError as error:
                refused += 1
                if len(str(error)) > 1500:
                    faults["a long message"] = ascii(str(error))[:300]
            except Exception as error:
                faults[f"{error!r:.100}"] = content[:400]
        assert not faults, "\n".join(f"{fault}: {content}" for fault, content in faults.items())
        assert 0 < refused < tries * request.param

    return run


def test_scenes(fuzz):
    fuzz(lambda content: check_scene(parse_scene(content)), [(SAVED / "scene.json").read_bytes()], 500)


def test_other_tools_files(fuzz):
    samples = [path.read_bytes() for path in sorted((ROOT / "tests" / "formats" / "samples").iterdir())]
    fuzz(lambda content: check_scene(read_reply(content, (832, 480))), samples, 600)


def test_replies(fuzz):
    fuzz(lambda content: check_scene(read_reply(content, (512, 512))), [text.encode() for text in REPLIES], 500)


def test_plans(fuzz):
    fuzz(lambda content: check_scene(read_reply(content)), [json.dumps(PLAN).encode()], 150)


def test_edits(fuzz):
    motion = solve(read_scene(SAVED / "scene.json"), 49)
    fuzz(lambda content: check_scene(read_edit(content, motion, "reply", 0)), [json.dumps(EDIT).encode()], 200)


def test_profiles(fuzz, tmp_path):
    def read(content):
        (tmp_path / "llm.json").write_bytes(content)
        assert "ollama" in llm_names(tmp_path / "llm.json")
        find_profile("mine", tmp_path / "llm.json").secret("mine")

    profile = {"url": "http://127.0.0.1:9/v1", "model": "m", "key": "abcdefgh", "timeout": 5, "max_tokens": 9}
    fuzz(read, [json.dumps({"mine": profile}).encode()], 300)


def test_adapters(fuzz, tmp_path):
    tensors, metadata = read_tensors(SAVED / "adapter.safetensors")

    def read(content):
        write_tensors(tmp_path / "a.safetensors", tensors, {CARD_KEY: content.decode(errors="replace")})
        read_adapter(tmp_path / "a.safetensors").encoder()

    fuzz(read, [metadata[CARD_KEY].encode()], 80)


@pytest.mark.parametrize("pattern", ["dataset.json", "clips/*.safetensors"])
def test_data_sets(fuzz, tmp_path, pattern):
    folder = shutil.copytree(SAVED / "dataset", tmp_path / "data")
    (path,) = folder.glob(pattern)

    def read(content):
        path.write_bytes(content)
        assert Dataset(folder)[0].latent.ndim == 4

    fuzz(read, [path.read_bytes()], 150)
