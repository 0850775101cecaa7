"""Exports, as the library and the command line write them."""

import argparse
import json

import numpy as np
import pytest
from formats.exporting import CROSSING, item, scene

from stagewright.cli import export
from stagewright.errors import StagewrightError
from stagewright.formats import import_scene, points, regions
from stagewright.formats.framing import frame_scene
from stagewright.scene import solve, validate_scene


def placed(shot, count=5, length=21, size=(400, 200), objects=""):
    return points.place_points(frame_scene(shot, *size, length, objects), count)


def random_scene(seed):
    random = np.random.default_rng(seed)

    def box():
        corner = random.uniform(-0.3, 1, 2)
        return [*corner, *(corner + random.uniform(0.001, 0.5, 2))]

    objects = [
        item(f"o{index}", box(), box(), depth=int(random.integers(3)), visible=[random.choice([0, 0.3]), 0.9])
        for index in range(random.integers(1, 6))
    ]
    relations = [{"source": "o0", "target": "o0", "action": "rotates"}]
    return validate_scene({"objects": objects, "relations": relations, "aspect": random.uniform(0.5, 2)}, "scene")


def test_five_points_are_the_centre_and_a_cross_that_grows_with_the_box():
    paths = placed(scene(item("ball", [0.4, 0.4, 0.6, 0.6], [0.3, 0.3, 0.7, 0.7]))).paths[0]
    offsets = paths - [200, 100]
    assert sorted(offsets[:, 0].round().tolist()) == [[-24, 0], [0, -12], [0, 0], [0, 12], [24, 0]]
    np.testing.assert_allclose(offsets[:, -1], 2 * offsets[:, 0], atol=1e-6)


def test_a_ball_that_rolls_right_turns_its_points_clockwise():
    shot = scene(
        item("ball", [0.1, 0.4, 0.2, 0.6]), relations=[{"source": "ball", "target": "ball", "action": "rolls"}]
    )
    paths = placed(shot, length=121).paths[0]
    arm = (paths[1] - paths[0]) @ [1, 1j]  # y runs down, so a rising argument is clockwise
    assert np.unwrap(np.angle(arm))[-1] > np.pi
    np.testing.assert_allclose(np.unwrap(np.angle(arm)), solve(shot, 121).angle[0], atol=1e-6)


def test_points_gather_on_the_part_that_the_first_frame_shows():
    half_in = placed(scene(item("dog", [-0.2, 0.3, 0.15, 0.7], [0.5, 0.3, 0.85, 0.7])))
    assert half_in.carried.all()
    assert len(np.unique(half_in.paths[0, :, 0], axis=0)) == 5


def test_an_object_that_enters_later_is_named_and_left_to_the_formats_that_can_move_it():
    late = placed(scene(item("cat", [0.6, 0.1, 0.8, 0.4]), item("dog", [-0.3, 0.5, -0.1, 0.9], [0.4, 0.5, 0.6, 0.9])))
    assert points.core_tracks(late)["track_visibility"].any(axis=0).tolist() == [True] * 5 + [False] * 5
    assert "does not show dog." in late.warning()
    assert len(json.loads(points.ati_json(late))) == 5
    assert json.loads(points.ltx_json(late))[5][-1] == {"x": 200, "y": 140}


@pytest.mark.parametrize("seed", range(25))
def test_every_export_agrees_with_a_painted_frame(seed):
    shot, (width, height), length = random_scene(seed), (96, 64), 9
    framed, motion = frame_scene(shot, width, height, length), solve(shot, length).cropped(width / height)
    boxes, count = motion.boxes * [width, height, width, height], len(shot.objects)

    def owner(frame, x, y):
        found = np.full(np.shape(x), -1)
        for index in motion.back_to_front()[:, frame]:
            x0, y0, x1, y1 = boxes[index, frame]
            found[motion.visible[index, frame] & (x0 <= x) & (x < x1) & (y0 <= y) & (y < y1)] = index
        return np.where((x >= 0) & (x < width) & (y >= 0) & (y < height), found, -1)

    paths = points.place_points(framed, 4)
    seen = np.stack([owner(frame, *paths.paths[:, :, frame].transpose(2, 0, 1)) for frame in range(length)], axis=-1)
    own = seen == np.arange(count)[:, None, None]
    assert np.array_equal(paths.carried, own & own[..., :1])

    masks = np.zeros((count, length, height, width), np.float32)
    list(regions.draw_masks(framed, [[index] for index in range(count)], list(masks)))
    painted = np.array(
        [owner(frame, *np.meshgrid(np.arange(width) + 0.5, np.arange(height) + 0.5)) for frame in range(length)]
    )
    assert masks.sum(axis=0).max() <= 1
    if (boxes[..., 2:] - boxes[..., :2]).min() >= 1:  # a thinner box is widened to a pixel
        assert np.array_equal(masks > 0, painted == np.arange(count)[:, None, None, None])


def test_an_outline_is_open_where_its_object_leaves_the_frame():
    video = np.zeros((1, 100, 100, 3), np.float32)
    list(regions.draw_layout(frame_scene(scene(item("dog", [-0.5, 0.2, 0.5, 0.8])), 100, 100, 1), video))
    assert np.flatnonzero(video[0, 50, :, 0] == 0).tolist() == [47, 48, 49]
    assert np.flatnonzero(video[0, :, 0, 0] == 0).tolist() == [20, 21, 22, 77, 78, 79]


@pytest.mark.parametrize(
    ("objects", "chosen"),
    [
        ("", [0, 1, 2]),
        (" , ", [0, 1, 2]),
        ("dog", [0]),
        ("Brown  Dog", [0, 1]),
        ("ball\N{FULLWIDTH COMMA}pup,", [1, 2]),
        ("big, red", [2]),
    ],
)
def test_objects_are_chosen_by_id_or_label(objects, chosen):
    labels = {"dog": "brown dog", "pup": "brown dog", "ball": "big, red"}
    shot = scene(*(item(name, [0, 0, 1, 1], label=label) for name, label in labels.items()))
    assert frame_scene(shot, 64, 64, 1, objects).chosen == chosen


def test_faults_name_the_input_and_the_fix():
    with pytest.raises(StagewrightError, match=r"objects names 'cow'.*ids \(dog, cat\)"):
        placed(CROSSING, objects="dog, cow")
    with pytest.raises(StagewrightError, match="no objects"):
        placed(scene())
    with pytest.raises(StagewrightError, match="points is 0"):
        placed(CROSSING, count=0)
    with pytest.raises(StagewrightError, match="past the limit of 1,048,576"):
        placed(scene(*(item(f"o{index}", [0, 0, 1, 1]) for index in range(8))), count=16, length=10_000)


def printed(shot, options, tmp_path, capsys):
    (tmp_path / "scene.json").write_text(shot.to_json())
    parser = argparse.ArgumentParser()
    export.add_arguments(parser)
    export.run(parser.parse_args([str(tmp_path / "scene.json"), "--size", "832x480", *options.split()]))
    return capsys.readouterr().out


@pytest.mark.parametrize("kind", ["tracks", "ati", "ltx", "kjnodes", "boxes"])
@pytest.mark.parametrize("objects", ["dog", "dog,cat"])
def test_what_the_command_prints_imports_again(kind, objects, tmp_path, capsys):
    dog = item("dog", [0.1, 0.6, 0.3, 0.8], [0.6, 0.5, 0.9, 0.8], label="brown dog")
    shot = scene(dog, item("cat", [0.7, 0.2, 0.8, 0.3], [0.2, 0.2, 0.3, 0.3]), aspect=1.4)
    again = import_scene(printed(shot, f"--format {kind} --points 1 --objects {objects}", tmp_path, capsys), (832, 480))
    got, wanted = solve(again, 81).boxes, solve(shot, 81).cropped(832 / 480).boxes[: len(objects.split(","))]
    if kind == "boxes":
        assert (again.objects[0].id, again.objects[0].label) == ("dog", "brown dog")
    else:
        got, wanted = ((boxes[..., :2] + boxes[..., 2:]) / 2 for boxes in (got, wanted))
    np.testing.assert_allclose(got, wanted, atol=0.006)


@pytest.mark.parametrize("kind", ["tracks", "ati", "ltx", "kjnodes", "boxes"])
def test_an_object_that_vanishes_is_out_of_view_when_imported_again(kind, tmp_path, capsys):
    shot = scene(item("dog", [0.1, 0.5, 0.3, 0.8], [0.6, 0.5, 0.8, 0.8], visible=[0, 0.55]))
    again = solve(import_scene(printed(shot, f"--format {kind} --points 1", tmp_path, capsys), (832, 480)), 11)
    assert (again.visible[0] & (again.boxes[0, :, 2] > 0)).tolist() == [True] * 6 + [False] * 5
