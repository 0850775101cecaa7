"""The MOVi paper's two measures, which are VBench's multi-object score and dynamic degree, and ours."""

import itertools
from dataclasses import replace

import cv2
import numpy as np
from torch import Tensor

from stagewright.formats.sightings import read_sightings
from stagewright.scene import Scene, solve
from stagewright.steering.judging import Verdict, judge

from .detectors import Detector

# VBench's values.
_FPS = 8
_FASTEST = 0.05  # the share of a frame's pixels whose flow counts
_MOVING = 6 / 256  # of the shorter side, from one frame to the next
_MOVING_FRAMES = 0.25  # the share of a dynamic video's frames that move
_FLOW_SIDE = 256


def judged_frames(length: int, fps: float) -> list[int]:
    return list(range(0, length, max(round(fps / _FPS), 1)))


def examine(scene: Scene, length: int, frames: list[int], videos: list[Tensor], detector: Detector) -> Verdict:
    """Each video is these frames of `length`. Objects for which the detector has no class are left out."""
    classes = {index: name for index, item in enumerate(scene.objects) if (name := detector.class_of(item.label))}
    known, (height, width) = list(classes), videos[0].shape[1:3]
    objects = tuple(scene.objects[index].model_copy(update={"label": name}) for index, name in classes.items())
    motion = solve(scene, length).cropped(width / height)
    motion = replace(
        motion,
        scene=scene.model_copy(update={"objects": objects}),
        boxes=motion.boxes[known],
        visible=motion.visible[known],
    )
    boxes = [row for video in videos for row in detector(video, list(classes.values()))]
    return judge(motion, frames, read_sightings(boxes, len(boxes), (width, height)))


def obedience(verdict: Verdict, video: int) -> dict[str, float]:
    """`accuracy` is the share of frames that hold every object, wherever they are."""
    whole = (verdict.found[video] == verdict.due).all(0)[verdict.due.any(0)]
    return {
        "accuracy": float(whole.mean()),
        "present": float(whole.all()),
        "iou": float(verdict.iou[video, verdict.due.any(1)].mean()),
    }


def movement(frames: Tensor) -> dict[str, float]:
    """From the judged frames, [F, H, W, 3]. `motion` is in shares of the shorter side from one to the next."""
    scale, flow = _FLOW_SIDE / min(frames.shape[1:3]), cv2.DISOpticalFlow.create(cv2.DISOpticalFlow_PRESET_MEDIUM)
    greys = (cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in (frames * 255).round().byte().cpu().numpy())
    small = (cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA) for grey in greys)
    speeds = []
    for earlier, later in itertools.pairwise(small):
        lengths = np.linalg.norm(flow.calc(earlier, later, np.zeros(0, "f")), axis=2)
        speeds.append(lengths[lengths >= np.quantile(lengths, 1 - _FASTEST)].mean() / _FLOW_SIDE)
    moving = np.count_nonzero(np.array(speeds) > _MOVING)
    return {"dynamic": float(moving >= max(round(_MOVING_FRAMES * len(frames)), 1)), "motion": float(np.mean(speeds))}
