"""The primitives by which one object follows from another that it touches."""

from dataclasses import dataclass

import numpy as np

from .acts import Act, Move, Step
from .geometry import NEAR, TOUCH, clamp, dot, extent, main_axis
from .goals import towers
from .stage import TICKS, Stage, ramp


@dataclass(frozen=True)
class Touch(Move):
    """Moves nothing. Without contact an act has no effect, so that no effect ever comes before its cause."""

    travels = False

    def apply(self, stage: Stage, step: Step) -> None:
        act, t = step.act, step.start / TICKS
        absent = [
            who for who in (act.source, act.target) if not stage.shown[who, 0] - 1 / TICKS <= t <= stage.shown[who, 1]
        ]
        if absent:
            act.failed = True
            stage.note(act, absent[0], step.start, "is not visible then. Change the span, or when it is visible")
        elif not stage.touching(act.source, act.target, step.start):
            act.failed = True
            report_miss(stage, step.act, step.start)


def report_miss(stage: Stage, act: Act, tick: int) -> None:
    who, other = (act.source, act.target) if act.runner == act.source else (act.target, act.source)
    keyed = stage.free_from[who] >= tick > 0
    cause = "its keys keep it away. Move a key, or change the span" if keyed else "it is busy, or has too little time"
    stage.note(act, who, tick, f"does not reach {stage.name(other)}: {cause}")


@dataclass(frozen=True)
class Tie(Move):
    """The mover keeps its place on the other party, edge to edge even if either changes size."""

    loose: bool = False  # a tall mover steps along only as far as it must to stay in reach
    only_checks: bool = False  # something else moves it

    def apply(self, stage: Stage, step: Step) -> None:
        start = None if self.only_checks else stage.opening(step.mover, step.start, step.end)
        if start is None:
            parted = stage.gaps(step.mover, step.other, step.start, step.end) > 2 * NEAR
            if parted.any() and not self.optional:
                trouble = f"loses touch with {stage.name(step.other)}: keys or other relations take them apart"
                stage.note(step.act, step.mover, step.start + int(parted.argmax()), trouble)
            return
        mover, other = stage.body(step.mover, start), stage.body(step.other, start)
        offset, reach = mover.centre - other.centre, mover.half + other.half
        shifts = stage.travelled(step.other, start, step.end)
        if self.loose and towers(mover, other):
            shifts.real *= _share(shifts.item(-1).real, offset.real, mover.half.real - other.half.real)
            shifts.imag *= _share(shifts.item(-1).imag, offset.imag, mover.half.imag - other.half.imag)
        growth = stage.half[step.mover, start : step.end + 1] + stage.half[step.other, start : step.end + 1] - reach
        if growth.any():
            axis = other.facing(mover)
            shifts += axis * extent(growth, axis) * min(dot(offset, axis) / extent(reach, axis), 1)
        stage.shift(step.mover, start, shifts)


def _share(travel: float, offset: float, slack: float) -> float:
    """Of a load's travel along one axis, the share that its holder must make too."""
    slack = max(slack, abs(offset))
    return (travel - clamp(travel, offset - slack, offset + slack)) / travel if abs(travel) > 1e-9 else 0


@dataclass(frozen=True)
class Plough(Move):
    """The mover is driven before the other party while that one advances on it, and left behind when it turns."""

    def apply(self, stage: Stage, step: Step) -> None:
        start = stage.opening(step.mover, step.start, step.end)
        if start is None:
            return
        mover, other = stage.body(step.mover, start), stage.body(step.other, start)
        ticks = slice(start, step.end + 1)
        advance = stage.moved(step.other, start, min(start + TICKS // 10, step.end))
        axis = other.facing(mover)
        if dot(advance, axis) <= 0 < dot(mover.centre - other.centre, advance):  # it clips a corner
            axis = main_axis(advance)
        offsets = (stage.centre[step.mover, ticks] - stage.centre[step.other, ticks]).tolist()
        reaches = (stage.half[step.mover, ticks] + stage.half[step.other, ticks]).tolist()
        rest = min(mover.gap(other), 0) if mover.gap(other) < -NEAR else 0  # an overlap that was drawn stays
        shifts = [0j]
        for before, offset, reach in zip(offsets, offsets[1:], reaches[1:], strict=False):
            shift = shifts[-1]
            sunk = extent(reach, axis) + rest - dot(offset + shift, axis)
            level = abs(dot(before + shift, axis * 1j)) < extent(reach, axis * 1j) + NEAR
            if level and sunk > 0 and dot(before + shift, axis) > 0:
                shift += sunk * axis + dot(before - offset, axis * 1j) * axis * 1j
            shifts.append(shift)
        stage.shift(step.mover, start, np.array(shifts))
        if abs(shifts[-1]) < TOUCH and step.act.verb.tie:
            stage.note(step.act, step.other, start, f"touches {stage.name(step.mover)} but does not move into it")


@dataclass(frozen=True)
class Squash(Move):
    """The mover gives way under the other party, and springs back."""

    travels = False
    depth: float

    def apply(self, stage: Stage, step: Step) -> None:
        start = stage.opening(step.mover, step.start, step.end)
        if start is None:
            return
        mover = stage.body(step.mover, start)
        axis = stage.body(step.other, start).facing(mover)
        dent = self.depth * extent(mover.half, axis) * np.sin(np.pi * ramp(step.end - start)) ** 2
        stage.resize(step.mover, start, -dent * complex(abs(axis.real), abs(axis.imag)))
        stage.shift(step.mover, start, dent * axis)
