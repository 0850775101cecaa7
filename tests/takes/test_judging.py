"""Scoring takes from a detector's answer, with no model."""

import numpy as np
import pytest
import torch

from stagewright.errors import StagewrightError
from stagewright.formats.sightings import read_sightings
from stagewright.scene import solve, validate_scene
from stagewright.steering.judging import judge

LEFT, RIGHT, SIZE = [0.1, 0.2, 0.3, 0.6], [0.6, 0.2, 0.9, 0.6], (200, 100)


def still(label, box, **fields):
    return {"id": f"{label}{box[0]}", "label": label, "keys": [{"t": 0, "box": box}], **fields}


def seen(box, label=None):
    x0, y0, x1, y1 = (np.array(box) * (SIZE * 2)).tolist()
    return {"x": x0, "y": y0, "width": x1 - x0, "height": y1 - y0, "score": 0.9, **({"label": label} if label else {})}


def verdict_of(objects, detections, frames=1):
    motion = solve(validate_scene({"objects": objects}), frames)
    return judge(motion, range(frames), read_sightings(detections, len(detections), SIZE))


PETS = [still("brown dog", LEFT), still("grey cat", RIGHT)]


def test_iou_and_presence_are_means_over_the_frames_in_which_an_object_is_due():
    objects = [still("dog", LEFT), still("cat", RIGHT, visible=[0.9, 1]), still("bird", [1.2, 0, 1.4, 0.2])]
    half = seen([0.1, 0.2, 0.2, 0.6], "dog")
    verdict = verdict_of(objects, [[seen(LEFT, "dog")], [], [half, seen(RIGHT, "cat")]], frames=3)
    assert verdict.describe(0) == [
        "dog: IoU 0.50, present 2/3",
        "cat: IoU 1.00, present 1/1",
        "bird: not due in these frames",
    ]
    assert verdict.scores[0] == pytest.approx(0.9 * 0.75 + 0.1 * 5 / 6)


def test_a_second_dog_does_not_pass_for_the_cat():
    verdict = verdict_of(PETS, [[seen(LEFT, "dog"), seen(RIGHT, "dog")]])
    assert verdict.presence.tolist() == [[1, 0]]


def test_swapped_objects_are_present_and_lose():
    verdict = verdict_of(PETS, [[seen(RIGHT, "dog"), seen(LEFT, "cat")], [seen(LEFT, "Dog"), seen(RIGHT, "cats")]])
    assert verdict.presence.all()
    np.testing.assert_allclose(verdict.iou, [[0, 0], [1, 1]])
    assert verdict.report(["a", "b"]).startswith("Best: b, score 1.00. brown dog: IoU 1.00, present 1/1; grey cat")


@pytest.mark.parametrize(
    ("name", "other", "meant"),
    [
        ("dog", "dog bowl", "brown dog"),
        ("sports ball", "dog", "red ball"),
        ("red ball", "blue ball", "red ball 2"),
        ("person", "dog", "people"),
    ],
)
def test_a_label_goes_to_the_object_that_it_fits_best(name, other, meant):
    verdict = verdict_of([still(other, LEFT), still(meant, RIGHT)], [[seen(LEFT, name)]])
    assert verdict.presence.tolist() == [[0, 1]]


def test_an_object_that_the_detector_has_no_word_for_is_matched_by_place_and_reported():
    verdict = verdict_of([still("old man", LEFT), still("frog", RIGHT)], [[seen(LEFT, "person")]])
    assert verdict.presence.tolist() == [[1, 0]]
    assert verdict.report(["a"]).endswith("never named them: old man, frog")


def test_twins_need_a_box_each():
    twins = [still("dog", LEFT), still("dog", RIGHT)]
    verdict = verdict_of(twins, [[seen(RIGHT, "dog")], [seen(RIGHT, "dog"), seen(LEFT, "dog")]])
    np.testing.assert_allclose(verdict.iou, [[0, 1], [1, 1]])


@pytest.mark.parametrize("seed", range(10))
def test_masks_boxes_and_their_order_all_give_one_verdict(seed):
    rng = np.random.default_rng(seed)
    boxes = np.array([LEFT, RIGHT]) + rng.integers(-2, 3, (6, 2, 4)) / 50
    masks = torch.zeros(6, 50, 50)
    for mask, row in zip(masks, np.rint(boxes * 50).astype(int), strict=True):
        for x0, y0, x1, y1 in row:
            mask[y0:y1, x0:x1] = 1
    forms = [masks, boxes.tolist(), [[seen(box) for box in rng.permutation(row)] for row in boxes]]
    first, *others = (verdict_of(PETS, form, frames=2).iou for form in forms)
    assert first.shape == (3, 2) and first.min() > 0.3
    for other in others:
        np.testing.assert_allclose(other, first)


@pytest.mark.parametrize(
    ("detections", "message"),
    [
        ([[seen(LEFT)]] * 3, "boxes for 3 of 4 frames"),
        ([seen(LEFT)] * 4, "boxes for 1 of 4 frames"),
        (torch.ones(7, 8, 8), "individual_masks"),
        ([[{"x": 5, "y": 5}]] * 4, "points"),
        ([[{"x": float("nan"), "y": 5, "width": 2, "height": 2}]] * 4, "where a number belongs"),
    ],
)
def test_detections_that_are_not_of_these_frames_are_refused(detections, message):
    with pytest.raises(StagewrightError, match=f"^detections .*{message}"):
        read_sightings(detections, 4, SIZE)


def test_no_take_is_chosen_when_nothing_was_found():
    with pytest.raises(StagewrightError, match="nothing to choose by"):
        verdict_of(PETS, [[], []]).best()
