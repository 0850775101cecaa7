"""Plays a scene's relations out on a stage, then reports what did not come true."""

import numpy as np

from .acts import Act
from .contact import report_miss
from .geometry import NEAR, ease
from .stage import TICKS, Stage, body_of, ramp, tick_after, tick_before
from .steps import in_solving_order, plan_steps
from .story import tell_story
from .timing import schedule


def perform(stage: Stage) -> np.ndarray:
    """Moves everything, and returns the [R, 2] spans that the relations got."""
    acts = tell_story(stage)
    schedule(stage, acts)
    for step in in_solving_order(stage, plan_steps(stage, acts)):
        if not step.act.failed:
            step.move.apply(stage, step)
    for who in stage.destinations:
        _hold_to_destination(stage, who)
    for act in acts:
        if not act.host and not act.failed:
            _check(stage, act)
    return _spans(stage, acts)


def _hold_to_destination(stage: Stage, who: int) -> None:
    """The key wins, even if the relation that should have led there failed or another one pulled the object off."""
    key = stage.destinations[who]
    start, end, goal = stage.free_from[who], tick_before(key.t), body_of(key)
    ticks = np.arange(start, tick_after(key.t) + 1)
    weight, at = ease(ramp(end - start)).take(ticks - start, mode="clip"), np.maximum(ticks, end)
    stage.shift(who, start, (goal.centre - stage.centre[who, at]) * weight)
    stage.resize(who, start, (goal.half - stage.half[who, at]) * weight)


def _check(stage: Stage, act: Act) -> None:
    """On the finished tracks, because a later step can undo what an earlier one achieved."""
    verb, target = act.verb, act.target
    if verb.run_up and not stage.touching(act.source, target, act.start):
        report_miss(stage, act, act.start)
    if verb.lands and stage.gaps(act.source, target, act.start, act.end).min() > NEAR:
        report_miss(stage, act, act.end)
    if not verb.forces:
        return
    source, first, last = stage.name(act.source), stage.body(target, act.start), stage.body(target, act.end)
    if stage.free_from[target] > act.start:
        if verb.tie and act.fresh and stage.keyed_to_move(target, act.ready, act.start):
            trouble = f"is moved by its keys before {source} touches it. Add a key that holds it until then"
            stage.note(act, target, act.ready, trouble)
    elif target not in stage.destinations and first.in_view() and not last.in_view():
        stage.note(act, target, act.end, f"is taken out of the frame by the path of {source}")


def _end_of(stage: Stage, act: Act) -> int:
    """A hold with no span lasts for as long as the two stay together."""
    if act.span or act.failed or not act.verb.lasts:
        return act.end
    apart = stage.gaps(act.source, act.target, act.start, TICKS) > NEAR
    return act.start + int(apart.argmax()) if apart.any() else TICKS


def _spans(stage: Stage, acts: list[Act]) -> np.ndarray:
    given = np.array([relation.span or (0, 1) for relation in stage.scene.relations], float).reshape(-1, 2)
    ticks: dict[int, tuple[int, int]] = {}
    for act in acts:
        start, end = ticks.get(act.relation, (TICKS, 0))
        ticks[act.relation] = (min(start, act.start), max(end, _end_of(stage, act)))
    spans = given.copy()
    spans[list(ticks)] = np.reshape(list(ticks.values()), (-1, 2)) / TICKS
    return np.where(abs(spans - given) < 0.6 / TICKS, given, spans)  # a span that was only rounded stays as written
