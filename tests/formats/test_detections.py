import numpy as np
import pytest
import skimage
import torch
from formats.reading import assert_near, boxes, labels

from harness.inprocess import run_node
from stagewright.errors import StagewrightError
from stagewright.formats.detections import scene_from_detections
from stagewright.scene import solve

SIZE = (200, 100)
BOX = {"x": 20, "y": 10, "width": 40, "height": 50}


@pytest.mark.parametrize(
    ("detections", "label"),
    [
        (BOX, "object"),
        ([BOX | {"score": 0.9}], "object"),
        ([[BOX | {"label": "cat", "score": 0.9}, BOX | {"width": 0}]], "cat"),
        ([[BOX | {"metadata": {"type": "obj", "text": "", "desc": "grey cat", "palette": []}}]], "grey cat"),
        ([(20, 10, 60, 60)], "object"),
        ([{key: np.float32(value) for key, value in BOX.items()}], "object"),
    ],
)
def test_every_shape_of_bounding_box(detections, label):
    scene = scene_from_detections(detections, SIZE)
    assert_near(boxes(scene), [[[0.1, 0.1, 0.3, 0.6]]])
    assert (labels(scene), scene.aspect) == ([label], 2)


def test_a_video_is_tracked_through_reordering_crossing_and_misses():
    rng = np.random.default_rng(0)
    xs = np.array([np.arange(16) * 10, 155 - np.arange(16) * 10])
    frames = [[BOX | {"x": x, "label": "dog", "score": 0.9} for x in rng.permutation(pair)] for pair in xs.T]
    frames[4].pop()
    frames[11] = []
    lefts = boxes(scene_from_detections(frames, SIZE), 16, SIZE)[..., 0]
    assert_near(lefts[np.argsort(lefts[:, 0])], xs)


def two_masks():
    masks = torch.zeros(2, 100, 200)
    masks[0, 10:60, 20:60] = masks[1, 50:90, 100:120] = masks[1, 50:90, 160:180] = 1
    masks[0, 99, 199] = 1  # a speck
    return masks


def test_one_object_a_mask():
    scene = scene_from_detections(two_masks(), None)
    assert_near(boxes(scene, 1, SIZE)[:, 0], [[20, 10, 60, 60], [100, 50, 180, 90]])
    assert scene.aspect == 2
    assert scene_from_detections(two_masks().numpy(), (400, 200)) == scene


def test_one_object_a_blob_in_a_single_mask():
    scene = scene_from_detections(two_masks().amax(0, keepdim=True), None)
    assert_near(boxes(scene, 1, SIZE)[:, 0], [[20, 10, 60, 60], [100, 50, 120, 90], [160, 50, 180, 90]])


def test_a_trackers_masks_are_one_moving_object():
    masks = torch.zeros(12, 100, 200)
    for frame in range(12):
        masks[frame, 10:60, 5 * frame : 5 * frame + 40] = 1
    assert_near(boxes(scene_from_detections(masks, None), 12, SIZE), [[[5 * f, 10, 5 * f + 40, 60] for f in range(12)]])


def test_the_coins_of_a_photograph():
    photo = skimage.data.coins()
    mask = skimage.filters.gaussian(photo, 2) > np.linspace(0.56, 0.36, len(photo))[:, None]
    assert len(scene_from_detections(mask[20:], None).objects) == 24


@pytest.mark.parametrize(
    ("detections", "message"),
    [([[BOX]], "Wire that picture to image"), ([[]], "threshold"), (torch.zeros(1, 8, 8), "threshold")],
)
def test_faults_name_the_fix(detections, message):
    with pytest.raises(StagewrightError, match=message):
        scene_from_detections(detections, None)


def detect(photo):
    """DETR's answer in the form of core's RTDETR_detect."""
    from transformers import AutoImageProcessor, DetrForObjectDetection

    processor = AutoImageProcessor.from_pretrained("facebook/detr-resnet-50")
    model = DetrForObjectDetection.from_pretrained("facebook/detr-resnet-50")
    with torch.inference_mode():
        output = model(**processor(photo, size={"shortest_edge": 400, "longest_edge": 600}, return_tensors="pt"))
    (found,) = processor.post_process_object_detection(output, 0.9, [photo.shape[:2]])
    rows = zip(*(found[name].tolist() for name in ("scores", "labels", "boxes")), strict=True)
    return [
        {"x": x0, "y": y0, "width": x1 - x0, "height": y1 - y0, "label": model.config.id2label[label], "score": score}
        for score, label, (x0, y0, x1, y1) in sorted(rows, reverse=True)
    ]


def test_a_real_detector_through_the_scene_builder(comfyui):
    photo = skimage.data.coffee()
    image = torch.from_numpy(photo / 255).float()[None]
    scene = run_node("StagewrightSceneBuilder", image=image, detections=[detect(photo)])[0]
    assert sorted(labels(scene)) == ["cup", "dining table", "spoon"]
    assert scene.aspect == 1.5
    assert_near(scene.objects[labels(scene).index("cup")].keys[0].box, [0.285, 0.05, 0.69, 0.705], 0.05)
    assert labels(scene)[solve(scene, 1).back_to_front()[0, 0]] == "dining table"
