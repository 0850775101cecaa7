"""Replies in the forms of LVD, MOVi and GraphVid. All are model-written for these tests."""

import numpy as np
import pytest
from formats.reading import assert_near, boxes, centres, imported, labels

from stagewright.errors import StagewrightError


def lvd(shown="xxxxxx"):
    frames = [
        [{"id": 0, "name": "baker's van", "box": [20 * frame, 30, 200, 100]}] * (mark == "x")
        for frame, mark in enumerate(shown)
    ]
    lines = [f"Frame {number}: {frame}" for number, frame in enumerate(frames, 1)]
    return "\n".join(["Reasoning: It's in [0, 512], from (1, 2, 3) on.", *lines, "Background keyword: lane"])


@pytest.mark.parametrize("shown", ["xxxxxx", "...xxx", "xx....", "..x...", "x..xx."])
def test_lvd(shown):
    scene = imported(lvd(shown))
    assert set(labels(scene)) == {"baker's van"}
    assert scene.aspect is None
    expected = [[20 * f, 30, 20 * f + 200, 130] if mark == "x" else [np.nan] * 4 for f, mark in enumerate(shown)]
    assert_near(np.fmax.reduce(boxes(scene, 6, (512, 512))), expected)


def test_lvd_changes_half_way_between_frames():
    assert imported(lvd("...xxx")).objects[0].visible == (0.5, 1)


@pytest.mark.parametrize(
    "dress",
    [
        lambda text: text.replace("Frame ", "- **Frame ").replace(": [{", ":** [{"),
        lambda text: text.replace(": [{", ":\n```python\n[{").replace("}]\n", "}]\n```\n"),
        lambda text: text.replace("\n", "\r\n\r\n"),
        lambda text: text.replace("\n", " "),
        lambda text: text.replace("[]", "None"),
        lambda text: text.replace("Frame", "\x1b[1mFrame\x1b[0m"),
        lambda text: text.replace("Frame", "FRAME").replace(": [", " : ["),
    ],
)
def test_lvd_as_chat_windows_show_it(dress):
    assert imported(dress(lvd("..xxx."))) == imported(lvd("..xxx."))


def test_lvd_on_another_canvas():
    assert_near(boxes(imported(lvd(), (1000, 500))), [[[0, 0.06, 0.2, 0.26]]])


def test_lvd_faults():
    with pytest.raises(StagewrightError, match="cut off"):
        imported(lvd()[:-40])
    with pytest.raises(StagewrightError, match="twice"):
        imported(lvd() + "\n" + lvd("...xxx"))


FOX, HEN = ["(1, 10, 50)", "(2, 30, 40)", "(3, 50, 50)"], ["(1, 90, 20)", "(2, 90, 20)", "(3, 80, 20)"]
PATHS = [[[10, 50], [30, 40], [50, 50]], [[90, 20], [90, 20], [80, 20]]]


@pytest.mark.parametrize(
    ("form", "between"),
    [
        ("Response: Here is one for both: Red Fox: {} Hen 2: {} The fox starts at (10, 50), or (1, 10, 50).", " "),
        ("Gladly! Red fox: {}. Hen: {}.", ", "),
        ("**Red Fox:**\n\n* {}\n\n**Hen 2:**\n\n* {}\n\nNote: it's a sketch.", "\n* "),
        ("### Red Fox\n{}\n### Hen\n{}", " - keeps going\n"),
        ("1. <Red Fox>: {}\r\n2. <Hen>: {}", " -> "),
        ("Format: (frame, x, y)\n```\nred_fox = [{}]\nhen = [{}]\n```", ", "),
        ("Object 1 (Red Fox): {}\nObject 2 (Hen): {}", ""),
        ("Red Fox's trajectory: {}\nHen (nervous): {}", "\n"),
        ("Red Fox\n{}\nHen\n{}", "\n"),
    ],
)
def test_movi(form, between):
    scene = imported(form.format(between.join(FOX), between.join(HEN)))
    assert labels(scene) == ["red fox", "hen"]
    assert_near(centres(scene, 3), 0.1 + np.array(PATHS) * 0.008)


def test_movi_frame_by_frame():
    expected = imported(f"Fox: {' '.join(FOX)} Hen: {' '.join(HEN)}")
    assert imported("\n".join(f"Fox: {fox}, Hen: {hen}" for fox, hen in zip(FOX, HEN, strict=True))) == expected
    lines = [[f"Frame {frame}: {tuple(place)}" for frame, place in enumerate(path, 1)] for path in PATHS]
    assert imported("\n".join(["Fox:", *lines[0], "Hen:", *lines[1]])) == expected


def test_movi_keeps_namesakes_apart_and_takes_the_prompt():
    scene = imported(f"Prompt: Two foxes play.\nFox: {' '.join(FOX)}\nFox: {' '.join(HEN)}")
    assert ([item.id for item in scene.objects], scene.prompt) == (["fox 1", "fox 2"], "Two foxes play.")


@pytest.mark.parametrize("seed", range(20))
def test_movi_fits_the_frame_and_keeps_directions(seed):
    rng = np.random.default_rng(seed)
    paths = rng.integers(-50, rng.choice([60, 200, 1000]), (3, 8, 2))
    text = " ".join(
        f"Ant {number}: " + " ".join(f"({frame}, {x}, {y})" for frame, (x, y) in enumerate(path, 1))
        for number, path in enumerate(paths)
    )
    scene = imported(text)
    assert 0 <= boxes(scene, 8).min() < boxes(scene, 8).max() <= 1 + 1e-5
    moves, expected = np.diff(centres(scene, 8), axis=1), np.diff(paths, axis=1)
    assert_near(moves / np.abs(moves).max(), expected / np.abs(expected).max())


def test_movi_with_a_size_or_in_shares():
    assert_near(centres(imported("Fox: (1, 50, 50) (9, 150, 25)", (200, 100)), 2), [[[0.25, 0.5], [0.75, 0.25]]])
    assert_near(centres(imported("Fox: (0, 0.2, 0.5) (9, .8, .5)"), 2), [[[0.2, 0.5], [0.8, 0.5]]])
    assert_near(boxes(imported("Fox: (1, 10, 20, 30, 40)")), [[[0.1, 0.2, 0.3, 0.4]]])


def test_movi_cut_off():
    with pytest.raises(StagewrightError, match="cut off"):
        imported("Fox: (1, 10, 50) (2, 30, 40) (3, 5")


def edges(scene):
    names = {item.id: item.label for item in scene.objects}
    return [(names[edge.source], edge.action, names[edge.target]) for edge in scene.relations]


def test_graphvid_list_gets_places():
    scene = imported(
        [
            {"src": "brown_dog_1", "tgt": "Ball", "rel": "pushing"},
            {"src": "ball", "tgt": "ball", "rel": "rolling"},
            {"src": "obj_002", "tgt": None, "rel": "falling"},
        ]
    )
    assert edges(scene) == [
        ("brown dog", "pushing", "ball"),
        ("ball", "rolling", "ball"),
        ("object", "falling", "object"),
    ]
    first = np.array([item.keys[0].box for item in scene.objects])
    assert len(first) == 3
    assert (first[:-1, 2] < first[1:, 0]).all()


@pytest.mark.parametrize(
    ("nodes", "ends"),
    [
        ([{"id": "obj_000", "label": "dog"}, {"id": "obj_001", "label": "ball"}], ("obj_001", "obj_000")),
        ([{"id": 1, "name": "dog"}, {"id": 0, "name": "ball"}], (0, 1)),
        ([{"label": "dog"}, {"label": "ball"}], (1, 0)),
        ([{"label": "dog"}, {"label": "ball"}], ("Ball", "dog")),
    ],
)
@pytest.mark.parametrize("places", [None, ([0.1, 0.5, 0.3, 0.7], [0.6, 0.5, 0.8, 0.7])])
def test_graphvid_with_its_objects(nodes, ends, places):
    nodes = [node | {"box": box} for node, box in zip(nodes, places, strict=True)] if places else nodes
    relations = [{"src": ends[0], "tgt": ends[1], "rel": "hits"}]
    scene = imported({"nodes": nodes, "edges": relations})
    assert edges(scene) == [("ball", "hits", "dog")]
    assert imported(f"Objects: {nodes}\nRelations: {relations}") == scene
    if places:
        assert_near([item.keys[0].box for item in scene.objects], places)


def test_graphvid_names_match_however_they_were_typed():
    scene = imported([{"src": "caf\u00e9 cat", "tgt": " cafe\u0301\u00a0cat", "rel": "jumps"}])
    assert labels(scene) == ["caf\u00e9 cat"]


def test_graphvid_unknown_end():
    with pytest.raises(StagewrightError, match=r"'cow', which is not .* dog"):
        imported({"nodes": ["dog"], "edges": [{"src": "dog", "tgt": "cow", "rel": "chases"}]})
