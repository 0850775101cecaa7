import json

import pytest
import torch

from harness.inprocess import run_node

AMBER, SKY = [255, 176, 32], [53, 208, 255]


def preview(objects, scene_fields=None, **inputs):
    scene = run_node("StagewrightSceneBuilder", scene_json=json.dumps({"objects": objects, **(scene_fields or {})}))[0]
    return (run_node("StagewrightPreview", scene=scene, **inputs)[0] * 255).round().int()


def still(name, box, **fields):
    return {"id": name, "label": name, "keys": [{"t": 0, "box": box}], **fields}


def test_boxes_move_and_show_only_while_visible():
    dog = {
        "id": "dog",
        "label": "dog",
        "keys": [{"t": 0, "box": [0.1, 0.5, 0.3, 0.9]}, {"t": 1, "box": [0.7, 0.5, 0.9, 0.9]}],
    }
    frames = preview([dog, still("cat", [0.4, 0.2, 0.6, 0.4], visible=[0.6, 1])], width=200, height=100, length=3)
    assert frames.shape == (3, 100, 200, 3)
    assert [frames[f, 80, x].tolist() for f, x in enumerate((20, 80, 140))] == [AMBER] * 3
    assert [frames[f, 35, 80].tolist() == SKY for f in range(3)] == [False, False, True]


@pytest.mark.parametrize(("depth", "in_front"), [(0, SKY), (1, AMBER)])
def test_the_nearer_box_is_drawn_on_top(depth, in_front):
    objects = [still("a", [0.2, 0.4, 0.6, 0.8]), still("b", [0.2, 0.4, 0.6, 0.8], depth=depth)]
    assert preview(objects, width=100, height=100, length=1)[0, 70, 20].tolist() == in_front


def test_a_video_sets_the_size_and_length_keeps_its_pixels_and_crops_the_scene():
    video = torch.randint(256, (5, 100, 200, 3), generator=torch.Generator().manual_seed(0))
    frames = preview([still("a", [0.5, 0.45, 0.9, 0.7])], {"aspect": 1}, images=video / 255)
    assert torch.equal(frames[:, :, :90], video[:, :, :90].int())
    assert frames[4, 90, 140].tolist() == AMBER


def test_one_picture_backs_every_frame_and_odd_labels_are_drawn():
    objects = [still("小狗 🐶\n<b>" * 50, [0.5, 0.5, 0.5001, 0.5001]), still("far", [-10, -10, 10, 10])]
    frames = preview(objects, images=torch.ones(1, 64, 96, 4), length=7)
    assert frames.shape == (7, 64, 96, 3)
    assert frames[:, -1].min() == 255 > frames[:, 25].min()


def test_letters_past_ascii_are_not_all_drawn_as_one_box():
    pictures = [preview([still(label, [0.1, 0.5, 0.9, 0.9])], width=200, height=100, length=1) for label in ("ж", "ф")]
    assert not torch.equal(*pictures)


def test_a_huge_preview_is_refused_at_once():
    with pytest.raises(ValueError, match="10000 frames of 8192 x 8192 are past the limit"):
        preview([], width=8192, height=8192, length=10_000)
