"""The primitives that change how an object looks, and leave it where it is."""

from dataclasses import dataclass

import numpy as np

from .acts import Move, Step
from .geometry import clamp, ease
from .stage import TICKS, Stage, body_of, extend, ramp
from .travel import HELD_BY_KEYS


@dataclass(frozen=True)
class Scale(Move):
    travels = False
    factor: float

    def apply(self, stage: Stage, step: Step) -> None:
        start = stage.opening(step.mover, step.start, step.end)
        first, last = stage.body(step.mover, step.start), stage.body(step.mover, step.end)
        destination = stage.destinations.get(step.mover)
        if start is None or (destination and destination.t * TICKS > step.start):
            if ((body_of(destination) if destination else last).area - first.area) * (self.factor - 1) <= 1e-9:
                stage.note(step.act, step.mover, step.start, HELD_BY_KEYS)
            return
        size = 2 * max(last.half.real, last.half.imag)
        factor = clamp(self.factor**step.act.pace, min(0.01 / size, 1), max(1.5 / size, 1))
        stage.resize(step.mover, start, last.half * (factor - 1) * ease(ramp(step.end - start)))


@dataclass(frozen=True)
class Spin(Move):
    """One turn or, when rolling, as many as the distance makes."""

    travels, cosmetic = False, True
    rolls: bool = False

    def apply(self, stage: Stage, step: Step) -> None:
        if self.rolls:
            radius = max(stage.half.item(step.mover, step.start).real, 0.01)
            turn = stage.travelled(step.mover, step.start, step.end).real / radius
        else:
            turn = (-2 if step.act.direction.real < 0 else 2) * np.pi * ease(ramp(step.end - step.start))
        extend(stage.angle[step.mover], step.start, turn)


@dataclass(frozen=True)
class Layer(Move):
    """Just in front of (-1) or behind (1) the other party, from the step's start until they have come apart."""

    travels, cosmetic = False, True
    side: int

    def apply(self, stage: Stage, step: Step) -> None:
        overlap = stage.gaps(step.mover, step.other, step.start, TICKS) < 0
        length = step.end - step.start
        if not overlap[: length + 1].any():
            stage.note(step.act, step.mover, step.start, f"never crosses {stage.name(step.other)}. Move one of them")
        ticks = slice(step.start, step.end + 1 + int(np.append(overlap[length:], False).argmin()))
        stage.layer(step.mover, step.other, ticks, self.side)


@dataclass(frozen=True)
class Show(Move):
    """The object appears or disappears in the middle of the step."""

    travels = False
    appears: bool

    def apply(self, stage: Stage, step: Step) -> None:
        if stage.scene.objects[step.mover].visible is None:  # the artist's own span says it better
            shown = stage.shown[step.mover]
            shown[0 if self.appears else 1] = (step.start + step.end) / (2 * TICKS)
            if shown[0] > shown[1]:
                shown[0] = 0
                stage.note(step.act, step.mover, step.start, "cannot come back. Add a second object for its return")
