"""Solid things. A box may graze another, as things do in a picture, but its middle never goes through one."""

import cmath
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from .acts import Step
from .geometry import Body, dot, unit
from .stage import TICKS, Stage

_CLEARANCE = 0.03
_MOST_DETOURS = 3
_SAMPLES = 40  # of a path, when looking for what is in its way


def sunk(offset: Any, half: Any, other_half: Any) -> Any:
    """Whether two boxes overlap by more than half of the smaller one, both across and down."""
    across = abs(offset.real) < np.maximum(half.real, other_half.real)
    return across & (abs(offset.imag) < np.maximum(half.imag, other_half.imag))


def _nearby(stage: Stage, step: Step, area: Body, spare: int | None) -> np.ndarray:
    """What is solid to the mover and ever enters the area. An object not yet solved will give way in its own turn."""
    low, high = area.centre - area.half, area.centre + area.half
    x0, y0, x1, y1 = stage.bounds
    near = (x0 < high.real) & (x1 > low.real) & (y0 < high.imag) & (y1 > low.imag) & (stage.unsolved_from >= step.end)
    near &= (
        stage.solid[step.mover] & (stage.shown[:, 0] <= step.end / TICKS) & (stage.shown[:, 1] >= step.start / TICKS)
    )
    if spare is not None:
        near[spare] = False
    return near.nonzero()[0]


def is_taken(stage: Stage, step: Step, place: Body) -> bool:
    """Scenery that the other party stands in, such as a lawn, takes no place."""
    others = _nearby(stage, step, place, step.other)
    centre, half = stage.centre[others, step.end], stage.half[others, step.end]
    anchor = stage.body(step.other, step.end)
    takers = sunk(centre - place.centre, half, place.half) & ~sunk(centre - anchor.centre, half, anchor.half)
    return bool(takers.any())


class Obstacle(NamedTuple):
    who: int
    first: int  # the ticks at which the path goes into it and comes out
    last: int
    among: int  # how many things are in the way in all


class Course:
    """One step's path, as shifts from the mover's present track, and what stands in its way."""

    def __init__(self, stage: Stage, step: Step, start: int, body: Body, spare: int | None) -> None:
        """`body` is what must fit through, at the tick `start`. `spare` is no obstacle."""
        self.stage, self.step, self.start, self.body, self.spare = stage, step, start, body, spare
        self.stride = (step.end - start) // _SAMPLES + 1
        self.track = body.centre + stage.travelled(step.mover, start, step.end)

    def obstacle(self, shifts: np.ndarray) -> Obstacle | None:
        """The first thing that the path goes through."""
        path = (self.track + shifts)[:: self.stride]
        low, high = complex(path.real.min(), path.imag.min()), complex(path.real.max(), path.imag.max())
        area = Body((low + high) / 2, (high - low) / 2 + self.body.half)
        others = _nearby(self.stage, self.step, area, self.spare)
        if not others.size:
            return None
        ticks = slice(self.start, self.step.end + 1, self.stride)
        inside = sunk(self.stage.centre[others, ticks] - path, self.stage.half[others, ticks], self.body.half)
        inside[inside[:, 0]] = False  # it set out from there: scenery, or something that it rests on
        if self.step.move.seeks or self.step.arrives:
            inside[inside[:, -1]] = False
        met = inside.any(axis=0)
        if not met.any():
            return None
        row = inside[:, met.argmax()].argmax()
        first, last = (self.start + self.stride * inside[row].nonzero()[0][[0, -1]]).tolist()
        return Obstacle(others.item(row), first, last, int(np.count_nonzero(inside.any(axis=1))))

    def stopped(self, shift: complex, blocker: Obstacle) -> complex:
        """As much of a straight shift as brings the body up against the blocker."""
        gaps = self.body.gaps(self.stage.body(blocker.who, blocker.first))
        shares = [space / abs(length) for space, length in zip(gaps, (shift.real, shift.imag), strict=True) if length]
        return shift * min(max([0, *shares]), 1)

    def swerved(self, shifts: np.ndarray, progress: np.ndarray) -> np.ndarray:
        """The path bent round what is in its way, with its ends in place. Through a crowd it stays as it is."""
        origin, goal = self.track.item(0), self.track.item(-1) + shifts.item(-1)
        first = found = self.obstacle(shifts)
        if not first:
            return shifts
        bends: list[complex] = []
        for detours in range(_MOST_DETOURS, 0, -1):
            if not found or found.among > detours or abs(goal - origin) < _CLEARANCE:
                break
            swept = self.stage.body(found.who, found.first).joined(self.stage.body(found.who, found.last))
            bends = self._round([origin, *bends, goal], swept)
            detour = _along([origin, *bends, goal], progress) - origin - (goal - origin) * progress
            bent = shifts + _smoothed(detour)
            found = self.obstacle(bent)
        if not found:
            return bent
        self.stage.note(self.step.act, self.step.mover, first.first, f"finds no way round {self.stage.name(first.who)}")
        return shifts

    def _round(self, points: list[complex], blocker: Body) -> list[complex]:
        """The route's bends, with those added that take the nearest leg round the blocker the short way, in view."""
        legs = list(pairwise(points))
        index = int(np.argmin([_length([a, blocker.centre, b]) - abs(b - a) for a, b in legs]))
        before, after = legs[index]
        reach = blocker.half + self.body.half + _CLEARANCE * (1 + 1j)
        offsets = (reach, -reach, reach.conjugate(), -reach.conjugate())
        ways = []
        for turn in (-1j, 1j):
            side = (unit(after - before) or 1) * turn
            way = [offset for offset in offsets if dot(blocker.centre + offset - before, side) > 0]
            way.sort(key=lambda offset: -turn.imag * cmath.phase(offset / side))
            ways.append([blocker.centre + offset for offset in way])

        def cost(way: list[complex]) -> float:
            astray = sum(abs(Body(point, self.body.half).inside()) for point in way)
            return _length([before, *way, after]) + 3 * astray if way else np.inf

        return [*points[1 : index + 1], *min(ways, key=cost), *points[index + 1 : -1]]


def _length(points: list[complex]) -> float:
    return sum(abs(after - before) for before, after in pairwise(points))


def _along(points: list[complex], progress: np.ndarray) -> np.ndarray:
    distance = np.cumsum([0, *(abs(after - before) for before, after in pairwise(points))])
    return np.interp(progress * distance[-1], distance, points)


def _smoothed(values: np.ndarray) -> np.ndarray:
    """A moving mean, which rounds the corners and keeps both ends."""
    reach = len(values) // 14
    if not reach:
        return values
    padded = np.pad(values, reach, "reflect", reflect_type="odd")
    return np.convolve(padded, np.full(2 * reach + 1, 1 / (2 * reach + 1)), "valid")
