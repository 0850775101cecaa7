import json

import numpy as np
import pytest
from formats.reading import SAMPLES, SIZE, assert_near, boxes, centres, imported, labels

from stagewright.errors import StagewrightError

SPLINE = [[0, 480], [183, 321], [385, 188], [606, 89], [832, 0]]
KJ = [SPLINE, [[328, 372]] * 5]
LTX = [[[x, 240] for x in (250, 333, 416, 499, 582)], [[331, 307]] * 5]
DRAWN = [[[286, 195, 364, 330]], [[468, 300, 520, 375]], [[0, 270, 156, 390]]]
NEED_NO_SIZE = {
    "core_CreateBoundingBoxes_api",
    "core_elements_output",
    "kj_points_api",
    "kj_spline_api",
    "qq_coord_out",
}
NAMES = sorted(path.stem for path in SAMPLES.glob("*.json"))


def sample(name):
    return (SAMPLES / f"{name}.json").read_text()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("kj_spline_coord_str_one", [SPLINE]),
        ("kj_spline_normalized_str", [SPLINE]),
        ("kj_spline_coord_str_multi", KJ),
        ("kj_spline_api", KJ),
        ("core_TRACKS_from_kj", KJ),
        ("ltx_tracks", LTX),
        ("ltx_editor_api", LTX),
        ("kj_points_positive_coords", [[[416, 240]] * 5, [[328, 266]] * 5]),
        ("kj_points_api", [[[416, 240]] * 5, [[328, 266]] * 5, [[508, 340]] * 5]),
    ],
)
def test_points_become_centres(name, expected):
    scene = imported(sample(name), SIZE)
    assert_near(centres(scene, 5, SIZE), expected, 0.5)
    assert_near(np.diff(boxes(scene, 1, SIZE)[0, 0].reshape(2, 2), axis=0), [[96, 96]])
    assert scene.aspect == 832 / 480


@pytest.mark.parametrize(
    ("name", "expected", "names"),
    [
        ("core_BOUNDING_BOX_output", DRAWN, ["object"] * 3),
        ("core_CreateBoundingBoxes_api", DRAWN, ["cat", "ball", "dog"]),
        ("core_elements_output", DRAWN, ["cat", "ball", "dog"]),
        ("core_BOUNDING_BOX_primitive", [[[0, 0, 512, 512]]], ["object"]),
        ("kj_points_BBOX_xyxy", [[[459, 292, 556, 387]]], ["object"]),
    ],
)
def test_boxes(name, expected, names):
    scene = imported(sample(name), SIZE)
    assert_near(boxes(scene, 1, SIZE), expected, 0.5)
    assert labels(scene) == names


def test_dense_paths_come_back_as_their_three_keys():
    ati, qq = imported(sample("ati_tracks_121"), (208, 120)), imported(sample("qq_coord_out"))
    assert [len(scene.objects[0].keys) for scene in (ati, qq)] == [3, 3]
    assert_near(
        centres(ati, 121, (208, 120)), [[[p["x"], p["y"]] for p in json.loads(sample("ati_tracks_121"))[0]]], 1.5
    )
    assert_near(
        centres(qq, 81), [[[p["x"], p["y"]] for p in json.loads(sample("qq_coord_out"))["coordinates"]]], 0.0025
    )


@pytest.mark.parametrize("name", NAMES)
def test_a_size_is_asked_for_only_where_it_is_needed(name):
    if name in NEED_NO_SIZE:
        assert imported(sample(name)).objects
    else:
        with pytest.raises(StagewrightError, match="--size WxH"):
            imported(sample(name))


@pytest.mark.parametrize("name", NAMES)
def test_however_it_was_saved_or_pasted(name):
    text, value = sample(name), json.loads(sample(name))
    for variant in (
        text.encode("utf-8-sig"),
        text.encode("utf-16"),
        json.dumps(value, indent=2, sort_keys=True).replace("\n", "\r\n"),
        repr(value),
        json.dumps(text),
        f"<think>[[1, 2, 3, 4]]</think>Here it is, for [832, 480]:\n```json\n{text}\n```\nEnjoy!",
    ):
        assert imported(variant, SIZE) == imported(text, SIZE)


def test_an_editors_own_canvas_wins():
    assert imported(sample("kj_spline_api"), (100, 100)) == imported(sample("kj_spline_api"))


def test_the_editor_is_found_in_a_whole_workflow():
    editor, other = json.loads(sample("kj_spline_api")), {"class_type": "LoadImage", "inputs": {}}
    assert imported({"1": other, "2": editor}) == imported(editor)
    with pytest.raises(StagewrightError, match="with 2 of the editors"):
        imported({"1": editor, "2": editor})


@pytest.mark.parametrize("xs", [[0.1, 0.5, 0.9], [0.1 * i for i in range(1, 8)], [x / 832 for x in (100, 333, 700)]])
def test_plain_shares_are_not_taken_for_flipped_ones(xs):
    assert_near(centres(imported([{"x": x, "y": 0.25} for x in xs], SIZE), len(xs)), [[[x, 0.25] for x in xs]])


def test_power_spline_layers_and_scales():
    grows = [{"x": 0.5, "y": 0.5, "frame": 1}, {"x": 0.5, "y": 0.5, "frame": 9, "scale": 2, "h_scale": -0.5}]
    path, point = [{"x": 0.1, "y": 0.1}, {"x": 0.9, "y": 0.1}], {"x": 0.2, "y": 0.8}
    scene = imported({"coordinates": [grows, path], "p_coordinates": [point], "coord_width": 1.0})
    assert_near(boxes(scene, 2)[:, 1], [[0.4, 0.3, 0.6, 0.7], [0.8, 0, 1, 0.2], [0.1, 0.7, 0.3, 0.9]])
