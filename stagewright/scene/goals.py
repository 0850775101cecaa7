"""Where a journey ends. A goal gives the shift to add to where the mover would otherwise be at the step's end."""

from collections.abc import Callable

import numpy as np

from .acts import Step
from .geometry import DOWN, LEFT, NEAR, RIGHT, TOUCH, UP, Body, clamp, dot, main_axis, unit
from .obstacles import is_taken
from .stage import Stage, body_of

Goal = Callable[[Stage, Step], complex]
ENOUGH_ROOM = 0.08
_MOST_LOADS = 8


def _parties(stage: Stage, step: Step, tick: int) -> tuple[Body, Body]:
    return stage.body(step.mover, tick), stage.body(step.other, tick)


def convoy(stage: Stage, step: Step) -> Body:
    """The mover at the step's start, with whoever is tied to it for the journey."""
    mover, other = _parties(stage, step, step.start)
    return mover.joined(other) if step.act.verb.tie == "rigid" and not step.runs_up else mover


def laden(stage: Stage, step: Step) -> Body:
    """The convoy with what the mover has in hand, all of which is to stay in view."""
    body = convoy(stage, step)
    for load, start, end in stage.loads[step.mover][:_MOST_LOADS]:
        if start <= step.start < end:
            body = body.joined(stage.body(load, start).moved(stage.moved(step.mover, start, step.start)))
    return body


def away(stage: Stage, step: Step) -> complex:
    mover, other = _parties(stage, step, step.start)
    return other.facing(mover)


def towards(stage: Stage, step: Step) -> complex:
    return -away(stage, step)


def glancing(stage: Stage, step: Step) -> complex:
    """On the way that the other party was going when it struck."""
    axis = away(stage, step)
    blow = unit(stage.moved(step.other, step.start - 2, step.start))
    return blow if dot(blow, axis) > 0.5 else axis


def roomy(stage: Stage, step: Step) -> complex:
    """The way that the mover's keys take it, or else the side with more room."""
    going = stage.moved(step.mover, step.start, step.end)
    if stage.free_from[step.mover] > step.start and abs(going) > NEAR:
        return unit(going)
    return RIGHT if stage.body(step.mover, step.start).centre.real <= 0.5 else LEFT


def forwards(stage: Stage, step: Step) -> complex:
    """Level and away from the other party, unless the frame ends there."""
    heading = away(stage, step)
    clear = heading.real and stage.body(step.mover, step.start).room(heading) > 2 * ENOUGH_ROOM
    return heading if clear and stage.free_from[step.mover] <= step.start else roomy(stage, step)


def escape(stage: Stage, step: Step) -> complex:
    """Away from the other party; when cornered, along the frame's edge."""
    mover, other = _parties(stage, step, step.start)
    heading = other.facing(mover)
    if mover.room(heading) > 2 * ENOUGH_ROOM:
        return heading
    ways = (heading, unit(heading * (1 + 2j)), unit(heading * (1 - 2j)))
    return max(ways, key=lambda way: abs(mover.centre + mover.kept_in_view(0.4 * way) - other.centre))


def ahead(distance: float, heading: Goal = roomy) -> Goal:
    def goal(stage: Stage, step: Step) -> complex:
        way = step.act.direction or heading(stage, step)
        body = laden(stage, step).moved(stage.moved(step.mover, step.start, step.end))
        return body.kept_in_view(way * distance * step.act.pace)

    return goal


def thrown(stage: Stage, step: Step) -> complex:
    """Ahead and, out of a tall thrower's hand, down to the ground that the thrower stands on."""
    mover, thrower = _parties(stage, step, step.start)
    drop = max(thrower.bottom - mover.bottom, 0) if towers(thrower, mover) and not step.act.direction.imag else 0
    return mover.kept_in_view(ahead(0.45, forwards)(stage, step) + DOWN * drop)


def if_directed(distance: float) -> Goal:
    """On the spot, unless the action names a side."""

    def goal(stage: Stage, step: Step) -> complex:
        return ahead(distance)(stage, step) if step.act.direction not in (0, UP) else 0j

    return goal


def _give(struck: Body, striker: Body) -> float:
    """1 for things of a size, down to 0 for a wall."""
    return clamp((12 - struck.area / striker.area) / 9, 0, 1)


def knocked(distance: float) -> Goal:
    def goal(stage: Stage, step: Step) -> complex:
        return ahead(distance * _give(*_parties(stage, step, step.start)), glancing)(stage, step)

    return goal


def rebound(distance: float) -> Goal:
    """Back off the other party, as far as that one has not given way."""

    def goal(stage: Stage, step: Step) -> complex:
        axis = away(stage, step)
        given = clamp(dot(stage.moved(step.other, step.start, step.end), -axis) / 0.1, 0, 1)
        came = unit(stage.moved(step.mover, step.start - 2, step.start))
        mirrored = came - 2 * dot(came, axis) * axis if dot(came, axis) < -0.5 else axis
        return stage.body(step.mover, step.end).kept_in_view(mirrored * distance * (1 - given))

    return goal


def _wish(stage: Stage, step: Step, target: Body) -> complex:
    """The way that the target is meant to go after the run-up, if anything says."""
    act = step.act
    if act.target in stage.destinations:
        return body_of(stage.destinations[act.target]).centre - target.centre
    if act.aim is not None:
        return target.facing(stage.body(act.aim, act.end))
    going = stage.moved(act.target, act.start, act.end)
    return going if abs(going) > NEAR else act.direction


def berth(stage: Stage, step: Step, mover: Body, anchor: int, space: float = 0, side: int = 0) -> complex:
    """Up against the anchor, on the nearest side that is in view, is free, and leaves room for what comes next."""
    other = stage.body(anchor, step.end)
    wish = _wish(stage, step, other) * side if side else 0j
    natural = mover.facing(other)
    if abs(wish) > NEAR:
        axes = [main_axis(wish)]
    elif step.act.direction and not (step.act.verb.steers or step.act.verb.direction):  # "to the left of"
        axes = [-main_axis(step.act.direction)]
    else:
        turned = natural * 1j if dot(other.centre - mover.centre, natural * 1j) >= 0 else natural * -1j
        axes = [natural, -natural, turned, -turned] if natural.real else [natural, turned, -turned, -natural]
    there = mover.gap(other) <= space + TOUCH

    def suits(axis: complex, shift: complex) -> bool:
        placed = mover.moved(shift)
        if side and (other if side > 0 else other.joined(placed)).room(axis * side) < ENOUGH_ROOM:
            return False
        shows = placed.in_view() if axis == natural else Body(placed.centre, 0j).in_view()
        return not shift or (shows and not is_taken(stage, step, placed))

    def shift_to(axis: complex) -> complex:
        return 0j if there and axis == natural else mover.onto(other, axis, space)

    return shift_to(next((axis for axis in axes if suits(axis, shift_to(axis))), axes[0]))


def beside(space: float = 0) -> Goal:
    def goal(stage: Stage, step: Step) -> complex:
        return berth(stage, step, stage.body(step.mover, step.end), step.other, space, step.act.verb.side)

    return goal


def halfway(stage: Stage, step: Step) -> complex:
    """The mover's share of the way to a meeting."""
    mover = stage.body(step.mover, step.end)
    keyed = stage.opening(step.other, step.start, step.end) is None
    other = stage.body(step.other, step.end if keyed else step.start)
    share = 1 if keyed else _give(mover, other) / 2
    return mover.onto(other, mover.facing(other)) * share if mover.gap(other) > 0 else 0j


def on_top(stage: Stage, step: Step) -> complex:
    mover, other = _parties(stage, step, step.end)
    return mover.onto(other, DOWN)


def at_foot(stage: Stage, step: Step) -> complex:
    """On the ground beside the other party, off its nearer edge."""
    mover, other = _parties(stage, step, step.end)
    side = RIGHT if (step.act.direction.real or (mover.centre - other.centre).real) >= 0 else LEFT
    across = max(dot(mover.onto(other, -side, 2 * NEAR), side), 0)
    return mover.kept_in_view(side * across + DOWN * max(other.bottom - mover.bottom, 0))


def within(stage: Stage, step: Step) -> complex:
    mover, other = _parties(stage, step, step.end)
    return complex(other.centre.real - mover.centre.real, other.bottom - mover.bottom)


def past(level: bool) -> Goal:
    """Out on the other party's far side: across its box, or keeping its own level."""

    def goal(stage: Stage, step: Step) -> complex:
        mover, other = _parties(stage, step, step.end)
        first, anchor = _parties(stage, step, step.start)
        axis = first.facing(anchor)
        if level and not axis.real:
            axis = RIGHT if anchor.centre.real >= first.centre.real else LEFT
        shift = Body(mover.centre, 0j).kept_in_view(mover.onto(other, -axis, 0.06))  # half of it shows, at least
        return shift.real if level else shift

    return goal


def raised(stage: Stage, step: Step) -> complex:
    """Up as far as a tall lifter reaches. What a keyed lifter has done already counts."""
    load, lifter = _parties(stage, step, step.start)
    height = clamp(load.top - lifter.top, 0.1, 0.25) if towers(lifter, load) else 0.22
    done = -stage.moved(step.mover, step.start, step.end).imag
    return stage.body(step.mover, step.end).kept_in_view(UP * max(height * step.act.pace - done, 0))


def towers(holder: Body, load: Body) -> bool:
    """A tall holder moves its load about with its arms. A small one is a hand, and goes along."""
    return holder.half.imag > 1.6 * load.half.imag


def lowered(at_most: float) -> Goal:
    """Down to where the mover first stood, or to the other party's feet, or towards the foot of the frame."""

    def goal(stage: Stage, step: Step) -> complex:
        mover = stage.body(step.mover, step.end)
        holder = stage.body(step.other, step.start)
        floors = (stage.body(step.mover, 0).bottom, holder.bottom)
        grounded = towers(holder, mover) and abs(holder.bottom - mover.bottom) <= 2 * NEAR
        rest = 0 if grounded else at_most
        drop = next((floor - mover.bottom for floor in floors if floor - mover.bottom > 2 * NEAR), rest)
        return mover.kept_in_view(DOWN * drop + 0.25 * step.act.direction.real)

    return goal


def onstage(stage: Stage, step: Step) -> complex:
    mover = stage.body(step.mover, step.end)
    if not mover.inside():
        stage.note(step.act, step.mover, step.start, "is in view already. Draw it off screen, or key it later")
    shift, deeper = mover.inside(), mover.inside(0.25)
    return complex(deeper.real if shift.real else 0, deeper.imag if shift.imag else 0)


def offstage(stage: Stage, step: Step) -> complex:
    return stage.body(step.mover, step.end).outside(step.act.direction)


def centre_stage(stage: Stage, step: Step) -> complex:
    return stage.body(step.mover, step.end).inside(np.inf)
