"""Where keys say where an object gets to and a relation says how. Every key is still met at its own time."""

import numpy as np

from .acts import Act
from .document import Key
from .geometry import NEAR, corners
from .stage import BRISK, TICKS, Stage, body_of
from .verbs import VERBS

_SHORTEST_JOURNEY = 0.1  # of the clip, between two keys, for a relation to shape it


def open_keys(stage: Stage, acts: list[Act]) -> None:
    """The first act that has a claim on an object's keys settles how they are read."""

    def key_count(who: int) -> int:
        return len(stage.keys[who]) if stage.keys[who] is stage.scene.objects[who].keys else 0

    for act in acts:
        if act.host:
            continue
        if act.verb.name == "enter" and key_count(act.source):
            _key_entrance(stage, act)
        if key_count(act.subject) == 2:
            _free_destination(stage, act)
        if act.verb.forces and key_count(act.source) == 2:
            _hurry(stage, act)


def _free_destination(stage: Stage, act: Act) -> None:
    """What is pushed, thrown or leaps gets to its second key in the verb's own way, and not before its cause."""
    first, last = stage.keys[act.subject]
    # With a late first key it waits anyway, and the source can be there by then.
    forced = act.verb.forces and first.box != last.box and first.t < _SHORTEST_JOURNEY
    leaps = act.verb.name in ("jump", "bounce", "jump over")
    in_time = not act.span or (first.t * TICKS < act.span[1] and act.span[0] < (last.t - NEAR) * TICKS)
    if (forced or leaps) and in_time and first.ease != "hold" and last.t - first.t >= _SHORTEST_JOURNEY:
        stage.destinations[act.subject] = last
        stage.set_keys(act.subject, [first])


def _hurry(stage: Stage, act: Act) -> None:
    """A pusher whose path ends at its target, too late to do anything there, makes the same journey sooner."""
    first, last = stage.keys[act.source]
    start, end = act.span or (0, TICKS)
    touching = stage.gaps(act.source, act.target, 0, TICKS) <= NEAR
    t = max(start / TICKS, first.t + 0.4 * (end / TICKS - first.t) if start < BRISK else 0)
    if touching[-1] and touching.argmax() > max(end - BRISK, start) and first.t < t < last.t and first.ease != "hold":
        stage.set_keys(act.source, [first, last.model_copy(update={"t": t}), last])


def _key_entrance(stage: Stage, act: Act) -> None:
    """An object first keyed in view, some way into the clip, comes in from outside to that key."""
    first = stage.keys[act.source][0]
    t, body = act.span[0] / TICKS if act.span else 0, body_of(first)
    if body.in_view() and first.t - t >= NEAR:
        box = corners(np.array(body.centre + body.outside(-act.direction)), np.array(body.half))
        stage.set_keys(act.source, [Key.model_construct(t=t, box=tuple(box), ease="out"), *stage.keys[act.source]])
        act.verb, act.span = VERBS["stay"], (round(t * TICKS), round(first.t * TICKS))
