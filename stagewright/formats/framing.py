"""A scene in the pixels and frames of one video, which is where every export starts."""

import re
from dataclasses import dataclass

import numpy as np

from ..errors import StagewrightError
from ..scene import Motion, Scene, solve


@dataclass(frozen=True)
class Framed:
    """Objects that were not chosen are not exported, and still hide what is behind them."""

    motion: Motion
    width: int
    height: int
    chosen: list[int]  # places in the scene's list
    boxes_px: np.ndarray  # [N, F, 4], which may lie off screen
    nearness: np.ndarray  # [N, F] place in the drawing order; -1 while absent

    @property
    def length(self) -> int:
        return self.boxes_px.shape[1]

    def whole_boxes(self) -> np.ndarray:
        """[N, F, 4] whole pixels inside the frame, ends excluded. Empty while absent or off screen."""
        edges = np.rint(self.boxes_px).astype(int)
        edges[..., 2:] = np.maximum(edges[..., 2:], edges[..., :2] + 1)
        edges = edges.clip(0, [self.width, self.height] * 2)
        return edges * (self.motion.visible & (edges[..., 2:] > edges[..., :2]).all(axis=-1))[..., None]


def frame_scene(scene: Scene, width: int, height: int, length: int, objects: str = "") -> Framed:
    """`objects` lists ids or labels with commas between; empty means all."""
    chosen = _choose(scene, objects)
    motion = solve(scene, length).cropped(width / height)
    nearness = np.where(motion.visible, motion.back_to_front().argsort(axis=0), -1)
    return Framed(motion, width, height, chosen, motion.boxes * ([width, height] * 2), nearness)


def _choose(scene: Scene, objects: str) -> list[int]:
    if not scene.objects:
        raise StagewrightError("scene has no objects, so there is nothing to export. Draw a box, or wire a plan.")
    if whole := _named(scene, objects):  # a name may itself hold a comma
        return whole
    chosen: set[int] = set()
    for name in filter(str.strip, re.split(r"[,\n\N{FULLWIDTH COMMA}]", objects)):
        if not (found := _named(scene, name)):
            known = ", ".join(item.id for item in scene.objects[:20])
            raise StagewrightError(
                f"objects names {name.strip()!r:.80}, which is not in the scene. Use its ids ({known}) or labels, "
                "or leave objects empty for all."
            )
        chosen.update(found)
    return sorted(chosen) or list(range(len(scene.objects)))


def _named(scene: Scene, name: str) -> list[int]:
    """An exact id picks one of several twins; their label picks them all."""
    words = name.casefold().split()
    return [index for index, item in enumerate(scene.objects) if item.id == name.strip()] or [
        index
        for index, item in enumerate(scene.objects)
        if words in (item.id.casefold().split(), item.label.casefold().split())
    ]
