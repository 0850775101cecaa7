"""A scene's motion: where every object is in every frame."""

from dataclasses import dataclass, replace

import numpy as np

from ..errors import StagewrightError
from .document import Scene
from .solver import perform
from .stage import TICKS, Note, Stage

MAX_FRAMES = 10_000


@dataclass(frozen=True)
class Motion:
    """Objects in the scene's order. Frame f is at time f / (F - 1)."""

    scene: Scene
    boxes: np.ndarray  # [N, F, 4] shares of the frame
    visible: np.ndarray  # [N, F] bool
    depth: np.ndarray  # [N, F], larger is further away
    spans: np.ndarray  # [R, 2] the start and end that each relation got
    angle: np.ndarray  # [N, F] radians, clockwise on the screen; boxes stay upright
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
    stage = Stage(scene)
    spans = perform(stage)
    depth = stage.depth[:, np.rint(times * TICKS).astype(int)]
    notes = tuple(stage.notes[index] for index in sorted(stage.notes))
    return Motion(scene, stage.boxes(times), _visible(stage.shown, times), depth, spans, stage.angles(times), notes)


def _visible(shown: np.ndarray, times: np.ndarray) -> np.ndarray:
    """[N, 2] spans -> [N, F]. A span that falls between two frames shows in the nearer one."""
    visible = (shown[:, :1] - 1e-9 <= times) & (times <= shown[:, 1:] + 1e-9)
    visible[np.arange(len(shown)), np.rint(shown.mean(axis=1) * (len(times) - 1)).astype(int)] |= ~visible.any(axis=1)
    return visible
