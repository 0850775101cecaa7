"""The primitives that take an object somewhere on its own: straight, in pursuit, or round."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from .acts import Move, Step
from .geometry import DOWN, MIDDLE, NEAR, TOUCH, UP, Body, clamp, dot, ease, unit
from .goals import Goal, berth, convoy, laden, towers
from .keyframes import EASES
from .obstacles import Course
from .stage import Stage, body_of, ramp

# (stage, step, u, the straight path's shifts) -> what to add to them
Shape = Callable[[Stage, Step, np.ndarray, np.ndarray], np.ndarray]
HELD_BY_KEYS = "follows its keys, which do something else. Remove the keys there, or change the span"


def _under_ceiling(stage: Stage, step: Step, shifts: np.ndarray, profile: np.ndarray, height: float) -> np.ndarray:
    headroom = laden(stage, step).top + shifts.imag
    return UP * profile * clamp((headroom / np.maximum(profile, 1e-9))[profile > 0.1].min(initial=1), NEAR, height)


def arc(height: float, clears: bool = False, eased: bool = False) -> Shape:
    """A parabola in time, as in free flight, or an eased one for what is set down gently."""

    def shape(stage: Stage, step: Step, u: np.ndarray, shifts: np.ndarray) -> np.ndarray:
        u = ease(u) if eased else u
        hurdle = stage.body(step.mover, step.start).bottom - stage.body(step.other, step.start).top if clears else 0
        return _under_ceiling(stage, step, shifts, 4 * u * (1 - u), max(height, 1.5 * hurdle + 0.05))

    return shape


def waves(height: float) -> Shape:
    def shape(stage: Stage, step: Step, u: np.ndarray, shifts: np.ndarray) -> np.ndarray:
        return unit(shifts.item(-1)) * 1j * height * np.sin(4 * np.pi * u) * np.sin(np.pi * u)

    return shape


def bounces(stage: Stage, step: Step, u: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """Three hops that die away. Something high in the frame starts at the top of the first."""
    body = stage.body(step.mover, step.start)
    drop = body.room(DOWN) if body.bottom < 0.55 and not step.arrives else 0
    lengths = np.array([1, 0.75, 0.55])
    landings = np.cumsum([0, *lengths])
    hop, phase = np.divmod(np.interp(np.interp(u, [0, 1], [0.5 if drop else 0, landings[-1]]), landings, range(4)), 1)
    profile = 4 * phase * (1 - phase) * lengths.take(hop.astype(int), mode="clip") ** 2
    return DOWN * drop * (1 - profile) if drop else _under_ceiling(stage, step, shifts, profile, 0.3)


@dataclass(frozen=True)
class Go(Move):
    goal: Goal
    speeds: tuple[float, float] = (0, 0)  # at the start and the end, as multiples of the mean
    shape: Shape | None = None
    stops: bool = False  # at an obstacle, where something that moves itself would go round
    may_stay: bool = False  # going nowhere is no fault
    seeks: bool = field(default=False, kw_only=True)

    def apply(self, stage: Stage, step: Step) -> None:
        start = stage.opening(step.mover, step.start, step.end)
        if start is None:
            self._check_keys(stage, step)
            return
        act, u = step.act, ramp(step.end - start)
        sent = step.arrives or self._is_aimed(step)
        shift, progress = self._shift(stage, step), self._progress(stage, step, u)
        if step.arrives:
            growth = body_of(stage.destinations[step.mover]).half - stage.half.item(step.mover, step.end)
            stage.resize(step.mover, start, growth * progress)
        if not shift and (not self.shape or self.seeks):
            self._check_room(stage, step, shift, "the edge of the frame")
            return
        partner = step.other if self.stops or (act.verb.tie and not step.runs_up) else act.holder
        course = Course(stage, step, start, convoy(stage, step), partner)
        shifts = self._shaped(stage, step, u, shift * progress)
        found = None if self.seeks or sent else course.obstacle(shifts)
        if found and (self.stops or found.last + course.stride > step.end):
            shift = course.stopped(shift, found)
            shifts = self._shaped(stage, step, u, shift * progress)
            self._check_room(stage, step, shift, stage.name(found.who))
        elif found or self.seeks or sent:
            shifts = course.swerved(shifts, progress)
        stage.shift(step.mover, start, shifts)

    def _is_aimed(self, step: Step) -> bool:
        return step.act.aim is not None and step.mover == step.act.subject and not step.runs_up

    def _shift(self, stage: Stage, step: Step) -> complex:
        act, mover = step.act, stage.body(step.mover, step.end)
        if step.arrives:
            return body_of(stage.destinations[step.mover]).centre - mover.centre
        if act.aim is not None and self._is_aimed(step):
            return berth(stage, step, mover if act.onward else convoy(stage, step), act.aim)
        return complex(self.goal(stage, step))

    def _progress(self, stage: Stage, step: Step, u: np.ndarray) -> np.ndarray:
        act, (first, last) = step.act, self.speeds
        if step.arrives and (keyed := stage.keys[step.mover][0].ease) != "linear":
            return EASES[keyed](u)
        if step.arrives and act.verb.tie and stage.keyed_to_move(step.other, step.end - len(u) + 1, step.end):
            paces = abs(np.diff(stage.centre[step.other, step.end - len(u) + 1 : step.end + 1])).cumsum()
            return np.append(0, paces / paces[-1])  # in step with a keyed pusher
        if act.returns and not step.arrives:
            return ease(1 - abs(1 - 2 * u))
        if act.verb.tie and act.ready == act.start:  # no run-up, so no speed to carry on with
            first = 0
        if not stage.body(step.mover, step.start).in_view():  # it is under way by the time that it shows
            first = max(first, 1)
        if act.onward and self._is_aimed(step):
            first, last = min(first, 1.3), max(last, 0.9)
        return ease(u, (first, last))

    def _shaped(self, stage: Stage, step: Step, u: np.ndarray, shifts: np.ndarray) -> np.ndarray:
        return shifts + self.shape(stage, step, u, shifts) if self.shape else shifts

    def _check_room(self, stage: Stage, step: Step, shift: complex, limit: str) -> None:
        moves = abs(shift + stage.moved(step.mover, step.start, step.end)) > 2 * TOUCH
        if not (moves or self.seeks or self.optional or self.may_stay or self.shape or self._is_aimed(step)):
            stage.note(step.act, step.mover, step.start, f"has no room to move: it is at {limit}")

    def _check_keys(self, stage: Stage, step: Step) -> None:
        """Keys that go the verb's way at all have met it. Contact has a check of its own."""
        if self.optional or self.may_stay or step.runs_up:
            return
        travelled = stage.travelled(step.mover, step.start, step.end)
        wanted = self._shift(stage, step) + (travelled.item(-1) if self.seeks else 0)
        if self.seeks and abs(wanted) < NEAR:
            return
        way = unit(wanted) if self.seeks else step.act.direction or unit(wanted)
        if (dot(travelled, way) if way else abs(travelled)).max() < NEAR / 2:
            stage.note(step.act, step.mover, step.start, HELD_BY_KEYS)


@dataclass(frozen=True)
class Trail(Move):
    """After the other party, on a leash that shortens until the boxes are `space` apart."""

    space: float

    def apply(self, stage: Stage, step: Step) -> None:
        start = stage.opening(step.mover, step.start, step.end)
        mover, other = stage.body(step.mover, start or step.start), stage.body(step.other, start or step.start)
        if start is None:
            if dot(stage.travelled(step.mover, step.start, step.end), unit(other.centre - mover.centre)).max() < NEAR:
                stage.note(step.act, step.mover, step.start, HELD_BY_KEYS)
            return
        ticks, progress = slice(start, step.end + 1), ease(ramp(step.end - start))
        # Things of unlike height run with their feet level, not their middles.
        slack = abs(mover.half.imag - other.half.imag) if mover.facing(other).real else 0
        level = DOWN * clamp((mover.centre - other.centre).imag, -slack, slack)
        reach = mover.half + other.half + DOWN * abs(level)

        def apart(offset: complex) -> float:
            """1 where the boxes touch."""
            return max(abs(offset.real) / reach.real, abs(offset.imag) / reach.imag, 1e-9)

        first = apart(mover.centre - other.centre - level)
        last, nearest = min(first, 1 + self.space / max(reach.real, reach.imag)), min(first, 1)
        place, path = mover.centre, []
        leashes = (first + (last - first) * progress).tolist()
        for leader, leash in zip((stage.centre[step.other, ticks] + level).tolist(), leashes, strict=True):
            distance = apart(place - leader)
            place = leader + (place - leader) * (clamp(distance, nearest, leash) / distance)
            path.append(place)
        shifts = np.array(path) - stage.centre[step.mover, ticks]
        stage.shift(step.mover, start, Course(stage, step, start, mover, step.other).swerved(shifts, progress))


@dataclass(frozen=True)
class Orbit(Move):
    """Once round the other party, or round a point towards the middle of the frame."""

    def apply(self, stage: Stage, step: Step) -> None:
        start = stage.opening(step.mover, step.start, step.end)
        if start is None:
            if not stage.keyed_to_move(step.mover, step.start, step.end):
                stage.note(step.act, step.mover, step.start, HELD_BY_KEYS)
            return
        mover, u = stage.body(step.mover, start), ramp(step.end - start)
        hub, radii = self._ring(stage, step, mover, stage.body(step.other, start))
        offset = mover.centre - hub
        first = complex(offset.real / radii.real, offset.imag / radii.imag)
        turn = np.exp((-2j if step.act.direction.real < 0 else 2j) * np.pi * ease(u, (0.3, 0.3)))
        ring = (first + ((unit(first) or 1) - first) * ease(np.minimum(4 * u, 1))) * turn
        shifts = ring.real * radii.real + 1j * ring.imag * radii.imag - offset
        if step.other != step.mover:
            shifts += stage.travelled(step.other, start, step.end)
            stage.layer(step.mover, step.other, slice(start, step.end + 1), np.where(ring.imag < 0, 1, -1))
        stage.shift(step.mover, start, shifts)

    @staticmethod
    def _ring(stage: Stage, step: Step, mover: Body, other: Body) -> tuple[complex, complex]:
        """Its centre and two radii: round on the screen, as far as the frame and the thing in the middle allow."""
        aspect = stage.scene.aspect or 1.5
        if step.other == step.mover:
            hub, radius, least = mover.centre, 0.25, 0.03 + 0.03j
            inwards = unit(MIDDLE - hub) or UP
            hub += radius * complex(inwards.real / aspect, inwards.imag)
        else:
            hub, least = other.centre, 1.45 * (mover.half + other.half) + NEAR * (1 + 1j)
            offset = mover.centre - hub
            radius = abs(complex(offset.real * aspect, offset.imag))
        room = MIDDLE - mover.half - complex(abs(hub.real - 0.5), abs(hub.imag - 0.5))
        if towers(other, mover) and abs(other.bottom - mover.bottom) < 0.06:  # round the foot of a tree
            hub, room = complex(hub.real, mover.centre.imag), complex(room.real, 0)
        if room.imag < least.imag:  # no way over and under, so it goes behind and in front, on the ground
            least, hub = complex(least.real, 0.04), hub + DOWN * Body(hub, mover.half + 0.04j).inside().imag
        return hub, complex(clamp(radius / aspect, least.real, room.real), clamp(radius, least.imag, room.imag))
