"""A scene's motion: where every object is in every frame."""

from dataclasses import dataclass, replace

import numpy as np

from ..errors import StagewrightError
from .document import Scene
from .keyframes import interpolate

MAX_FRAMES = 10_000


@dataclass(frozen=True)
class Note:
    """Something that the scene asks for and does not get. `message` is a whole sentence that names both."""

    object_id: str
    t: float
    message: str
    relation: int | None = None  # index into the scene's relations


@dataclass(frozen=True)
class Motion:
    """Objects in the scene's order. Frame f is at time f / (F - 1)."""

    scene: Scene
    boxes: np.ndarray  # [N, F, 4] shares of the frame
    visible: np.ndarray  # [N, F] bool
    depth: np.ndarray  # [N, F], larger is further away
    spans: np.ndarray  # [R, 2] the start and end that each relation got
    notes: tuple[Note, ...] = ()

    def back_to_front(self) -> np.ndarray:
        """[N, F]: each frame's object indices in drawing order."""
        return np.argsort(-self.depth, axis=0, kind="stable")

    def boxes_by_id(self) -> dict[str, list[list[float] | None]]:
        rows = zip(self.scene.objects, self.boxes.round(6).tolist(), self.visible.tolist(), strict=True)
        return {
            item.id: [box if shown else None for box, shown in zip(boxes, visible, strict=True)]
            for item, boxes, visible in rows
        }

    def cropped(self, aspect: float) -> "Motion":
        """The motion in a video of this width / height, to which ComfyUI centre-crops the scene's picture."""
        ratio = (self.scene.aspect or aspect) / aspect
        if ratio == 1:
            return self
        return replace(self, boxes=0.5 + (self.boxes - 0.5) * np.tile([max(ratio, 1), max(1 / ratio, 1)], 2))


def solve(scene: Scene, frames: int) -> Motion:
    if not 1 <= frames <= MAX_FRAMES:
        raise StagewrightError(f"frames is {frames:,}. Use 1 to {MAX_FRAMES:,}.")
    times = np.arange(frames) / max(frames - 1, 1)
    boxes = np.array([interpolate(item.keys, times) for item in scene.objects]).reshape(-1, frames, 4)
    spans = np.array([item.visible or (0, 1) for item in scene.objects]).reshape(-1, 2)
    visible = (spans[:, :1] - 1e-9 <= times) & (times <= spans[:, 1:] + 1e-9)
    depth = np.array([item.depth for item in scene.objects])[:, None].repeat(frames, axis=1)
    acts = np.array([relation.span or (0, 1) for relation in scene.relations], float).reshape(-1, 2)
    return Motion(scene, boxes, visible, depth, acts)
