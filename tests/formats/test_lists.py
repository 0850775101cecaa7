import contextlib
import json
import random
from pathlib import Path

import numpy as np
import pytest
from formats.reading import SAMPLES, SIZE, assert_near, boxes, centres, imported, labels

from stagewright.errors import StagewrightError
from stagewright.scene import parse_scene, solve

DOG = [[10 + 40 * frame, 200, 110 + 40 * frame, 300] for frame in range(6)]
CAT = [[700 - 30 * frame, 20, 760 - 30 * frame, 90] for frame in range(6)]
FRAMES = [list(frame) for frame in zip(DOG, CAT, strict=True)]
ABSENT = [np.nan] * 4


def sized(box):
    return [box[0], box[1], box[2] - box[0], box[3] - box[1]]


def core(box, **more):
    return dict(zip(("x", "y", "width", "height"), sized(box), strict=True), **more)


@pytest.mark.parametrize(
    "data",
    [
        DOG,
        [[box] for box in DOG],
        [sized(box) for box in DOG],
        [core(box) for box in DOG],
        [core(box, frame=10 * frame) for frame, box in enumerate(DOG)][::-1],
        [[value / side for value, side in zip(box, SIZE * 2, strict=True)] for box in DOG],
        {"boxes": DOG},
        {"label": "dog", "boxes": DOG},
        "\n".join(map(str, DOG)),
        str([tuple(box) for box in DOG]),
    ],
)
def test_one_object_a_box_a_frame(data):
    scene = imported(data, SIZE)
    assert_near(boxes(scene, 6, SIZE), [DOG])
    assert len(scene.objects[0].keys) == 2


@pytest.mark.parametrize(
    "data",
    [
        FRAMES,
        [DOG, CAT],
        [[core(box) for box in frame] for frame in FRAMES],
        {"frames": FRAMES, "width": 832, "height": 480},
        [{"frame": frame, "boxes": row} for frame, row in enumerate(FRAMES)],
        "\n".join(f"Frame {number}: {frame}" for number, frame in enumerate(FRAMES)),
    ],
)
def test_two_objects(data):
    assert_near(boxes(imported(data, SIZE), 6, SIZE), [DOG, CAT])


@pytest.mark.parametrize(
    "data",
    [
        {"dog": DOG, "box": CAT},
        {"objects": {"dog_1": {"boxes": DOG}, "box_1": {"boxes": CAT}}},
        {"objects": [{"label": "dog", "boxes": DOG}, {"name": "box", "path": CAT}]},
        [
            [{"label": "dog", "box": dog}, {"label": "box", "box": cat}][:: (-1) ** i]
            for i, (dog, cat) in enumerate(FRAMES)
        ],
        [{"frame": i, "label": name, "bbox": row[i]} for name, row in (("dog", DOG), ("box", CAT)) for i in range(6)],
        f"Sure!\n\n**Dog:**\n```\n{DOG}\n```\n\n**Box:**\n```\n{CAT}\n```",
    ],
)
def test_two_named_objects(data):
    scene = imported(data, SIZE)
    assert labels(scene) == ["dog", "box"]
    assert_near(boxes(scene, 6, SIZE), [DOG, CAT])


@pytest.mark.parametrize("names", [("box", "ball"), ("track", "train"), ("x", "y"), ("left", "right")])
def test_an_object_may_share_its_name_with_a_field(names):
    assert labels(imported(dict.fromkeys(names, DOG), SIZE)) == list(names)


def test_unlike_boxes_apart_are_separate_objects():
    assert_near(boxes(imported(FRAMES[0], SIZE), 1, SIZE)[:, 0], FRAMES[0])


def test_absence():
    scene = imported({"dog": [None, None, *DOG[2:]], "cat": [*CAT[:2], None, [], *CAT[4:]]}, SIZE)
    assert labels(scene) == ["dog", "cat", "cat"]
    expected = [[ABSENT] * 2 + DOG[2:], CAT[:2] + [ABSENT] * 4, [ABSENT] * 4 + CAT[4:]]
    assert_near(boxes(scene, 6, SIZE), expected)


def test_identity_survives_another_object_leaving():
    scene = imported([*FRAMES[:3], *([box] for box in CAT[3:])], SIZE)
    assert_near(boxes(scene, 6, SIZE), [DOG[:3] + [ABSENT] * 3, CAT])


def test_our_scenes_pass_through_whole():
    document = json.loads((Path(__file__).parents[1] / "data" / "scene_v1.json").read_text())
    text = json.dumps(document | {"prompt": "a sign reads </think> Frame 1: none (1, 2, 3)", "aspect": 2}, indent=1)
    assert imported(text, SIZE) == parse_scene(text)
    assert imported(f"```json\n{json.dumps(document)}\n```") == parse_scene(json.dumps(document))
    assert imported({"version": 1, "objects": []}).objects == ()


@pytest.mark.parametrize("seed", range(10))
def test_thinning_keeps_within_its_tolerance(seed):
    rng = np.random.default_rng(seed)
    frames = int(rng.integers(40, 400))
    waves = np.sin(np.linspace(0, rng.uniform(1, 8, 2), frames)) * 0.3 + 0.4
    path = waves + rng.normal(0, 0.02 * (seed % 2), waves.shape)
    scene = imported({"dog": np.hstack([path, path + 0.1]).tolist()})
    assert_near(boxes(scene, frames)[0, :, :2], path, 0.00501)
    assert seed % 2 or len(scene.objects[0].keys) < 30


def test_a_pause_survives_thinning():
    xs = [*np.linspace(0.1, 0.5, 30), *[0.5] * 30, *np.linspace(0.5, 0.9, 30)]
    scene = imported([{"x": x, "y": 0.5} for x in xs])
    assert len(scene.objects[0].keys) == 4
    assert_near(centres(scene, 90)[0, :, 0], xs)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("", "holds no boxes"),
        ("[]", "holds no boxes"),
        ({"steps": 20}, "holds no boxes"),
        ({"nodes": [], "links": []}, "Export"),
        (json.dumps(DOG)[:-9], "cut off"),
        ([*DOG[:3], [230, 200, 130, 300], *DOG[4:]], r"inverted or empty box \[230, 200, 130, 300\]"),
        ([[1, 2, 3]], "where a box or a point belongs"),
        ([{"x": "left", "y": 3}], "'left' .* where a number belongs"),
        ("[[1, 2, NaN, 4]]", "where a number belongs"),
        ([[0, 0, 50_000, 50]], "Check the size"),
        ([[{"x": 1, "y": 1}]] * 257, "limit of 256"),
        (f"First {DOG}, or better {CAT}", "2 separate pieces"),
        (b"{'caf\xe9': [1, 2]}", "UTF-8"),
        (" " * (8 * 2**20 + 1), "limit of 8 MB"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_faults_are_named(data, message):
    with pytest.raises(StagewrightError, match=f"^the text .*{message}"):
        imported(data, SIZE)


def damaged(value, rng):
    if isinstance(value, list | dict) and value and rng.random() < 0.8:
        place = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
        copy = value.copy()
        copy[place] = damaged(value[place], rng)
        if rng.random() < 0.1:
            del copy[place]
        return copy
    return rng.choice([None, True, "", "a", 0, -1, 1e308, 10**400, [], {}, [[]], [None], [value], {"boxes": value}])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rounds", [1500, pytest.param(60_000, marks=pytest.mark.slow)])
def test_damaged_data_gives_a_scene_or_a_message(rounds):
    rng = random.Random(rounds)
    originals = [json.loads(path.read_text()) for path in sorted(SAMPLES.glob("*.json"))]
    graph = {
        "nodes": [{"id": 0, "box": DOG[0]}, {"id": 1, "box": CAT[0]}],
        "edges": [{"src": 0, "tgt": 1, "rel": "hits"}],
    }
    originals += [FRAMES, {"dog": DOG}, graph, [[{"id": 0, "name": "dog", "box": box, "frame": 1}] for box in DOG]]
    scenes = 0
    for _ in range(rounds):
        with contextlib.suppress(StagewrightError):
            scene = imported(damaged(damaged(rng.choice(originals), rng), rng), rng.choice([SIZE, None]))
            scenes += np.isfinite(solve(scene, 3).boxes).all()
    assert scenes > rounds / 20
