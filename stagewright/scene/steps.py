"""From timed acts to steps: who leads and who follows, and the order in which to solve them."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from .acts import Act, Move, Step
from .contact import Plough, Tie, Touch
from .geometry import dot
from .stage import TICKS, Stage, tick_before
from .travel import Go

_HELD_FOR_THE_SPAN = ("hold", "carry", "support", "rest on", "ride")  # a lift or a catch holds on afterwards


class _Plan:
    """Gives out each object's time. Whoever is moved by keys or an earlier claim leads, and the other party fits."""

    def __init__(self, stage: Stage) -> None:
        self.stage = stage
        self.steps: dict[Act, list[Step]] = defaultdict(list)
        self.claimed = np.zeros((len(stage.keys), TICKS + 1), bool)  # [who, tick]: on the move from this tick
        self.staying = np.zeros_like(self.claimed)

    def add(self, act: Act, move: Move, mover: int, other: int, start: int, end: int) -> None:
        self.steps[act].append(Step(act, move, mover, other, start, end, runs_up=start < act.start))
        if move.travels:
            self.claimed[mover, start:end] = True

    def add_move(self, act: Act, move: Move, start: int, end: int) -> None:
        mover, other = (act.source, act.target) if move.who == "source" else (act.target, act.source)
        if not (move.optional and (self.stage.free_from[mover] > start or self.claimed[mover, start:end].any())):
            self.add(act, move, mover, other, start, end)

    def is_busy(self, who: int, start: int, end: int) -> bool:
        return 2 * int(np.count_nonzero(self.claimed[who, start:end])) > end - start

    def is_led(self, who: int, start: int, end: int) -> bool:
        return self.is_busy(who, start, end) or self.stage.keyed_to_move(who, start, end)

    def add_act(self, act: Act) -> None:
        verb, start, end = act.verb, act.start, act.end
        if act.host:
            for move in verb.moves:
                if not move.travels:
                    self.add_move(act, move, start, end)
            return
        if act.ready < start:
            for move in verb.run_up:
                self.add_move(act, move, act.ready, start)
        if verb.run_up:
            self.add(act, Touch(), act.runner, act.source + act.target - act.runner, start, start)
        if end > start and verb.forces:
            self._add_force(act)
        elif end > start:
            for move in verb.moves:
                self.add_move(act, move, start, self._arrival(act))
            if verb.tie:
                self.add(act, Tie(optional=True), act.source, act.target, start, end)
            elif verb.idles and act.span:
                self.claimed[act.source, start:end] = self.staying[act.source, start:end] = True
        elif verb.moves:
            self.stage.note(
                act, act.source, start, "has no time left for it. Give it an earlier span, or fewer things to do"
            )
        if act.holder is not None and act.ready < end:
            self._add_tie(act, act.holder, act.source, act.ready, end, loose=True)

    def _arrival(self, act: Act) -> int:
        return act.onward.start if act.onward and act.onward.start > act.start else act.end

    def _add_tie(self, act: Act, mover: int, other: int, start: int, end: int, loose: bool = False) -> None:
        # A pusher whose keys hold it still gives a shove, and parting is no fault.
        shoves = act.verb.tie == "behind" and self.stage.free_from[mover] > start and not self.is_led(mover, start, end)
        tie = Tie(loose=loose, only_checks=self.is_busy(mover, start, end), optional=shoves)
        self.add(act, tie, mover, other, start, end)

    def _add_force(self, act: Act) -> None:
        stage, verb, source, target, start, end = self.stage, act.verb, act.source, act.target, act.start, act.end
        busy = self.is_busy(target, start, end)
        if busy and 2 * self.staying[target, start:end].sum() > end - start:
            stage.note(act, target, start, "is told to stay put then. Change one of the two spans")
        free = not busy and stage.free_from[target] <= start and target not in stage.destinations
        source_leads = free and self.is_led(source, start, end)
        ploughs = source_leads and verb.side > 0
        if source_leads and verb.tie and not ploughs:
            self.add(act, Tie(), target, source, start, end)
        for move in verb.moves:
            if move.who == "source" or not (busy or (source_leads and verb.tie in ("behind", "rigid"))):
                self.add_move(act, move, start, self._arrival(act) if move.who == "target" else end)
        if ploughs:
            self.steps[act].append(Step(act, Plough(), target, source, start, max(end, stage.free_from[source])))
            self.claimed[target, start:end] = True
        elif verb.tie and not source_leads:
            shunts = act.onward and act.onward.verb.tie == verb.tie == "behind"  # A pushes B, which pushes C
            until = act.onward.end if act.onward and shunts else min(end, self._arrival(act))
            self._add_tie(act, source, target, start, until, verb.tie == "loose")

    def add_grip(self, act: Act) -> None:
        """What was taken hold of goes along until its span is over or something else moves it."""
        holder, load = (act.source, act.target) if act.verb.keeps else (act.holder, act.source)
        lasting = act.verb.lasts
        start = act.start if lasting else act.end
        end = act.end if act.span and act.span[0] < act.span[1] and act.verb.name in _HELD_FOR_THE_SPAN else TICKS
        if holder is None or start >= end:
            return
        led = self.claimed[load, start] or self.stage.keyed_to_move(load, start, end)
        if led and act.runner == holder and lasting and not self.is_led(holder, start, end):
            holder, load = load, holder
        taken = self.claimed[load, start:end]
        end = start + int(taken.argmax()) if taken.any() else end
        if end > start:
            self.stage.loads[holder].append((load, start, end))
            self.add(act, Tie(optional=not lasting or act.runner != act.source), load, holder, start, end)


def plan_steps(stage: Stage, acts: list[Act]) -> list[Step]:
    """In order of time."""
    plan = _Plan(stage)
    # Of things that go the same way together, the one in front is solved first, so that the rest queue behind it.
    acts = sorted(acts, key=lambda act: (act.start, -dot(stage.centre.item(act.source, 0), act.direction)))
    # What an object does itself comes before what is done to it, and that before running ahead of a pursuer.
    for act in sorted(acts, key=lambda act: (any(move.optional for move in act.verb.moves), act.verb.forces)):
        plan.add_act(act)
    # A later grip ends an earlier one, and a hand comes before a table.
    for act in sorted(acts, key=lambda act: (act.start, act.runner == act.source))[::-1]:
        if not act.host and (act.verb.keeps or not act.verb.lands):
            plan.add_grip(act)
    steps = sorted((step for act in acts for step in plan.steps[act]), key=lambda step: step.start)
    _mark_arrivals(stage, steps)
    return steps


def _mark_arrivals(stage: Stage, steps: list[Step]) -> None:
    """An object's last journey before its destination key ends there."""
    waiting = {who: tick_before(key.t) for who, key in stage.destinations.items()}
    for step in reversed(steps):
        journey = isinstance(step.move, Go) and not step.runs_up and step.mover == step.act.subject
        if journey and step.start < waiting.get(step.mover, 0):
            step.arrives, step.end = True, min(step.end, waiting.pop(step.mover))


def _reads(step: Step) -> list[tuple[int, int]]:
    """(object, tick): the tracks that the step looks at, and how far."""
    act, move = step.act, step.move
    reads = [(step.other, step.end if move.seeks else step.start)]
    if isinstance(move, Go) and act.aim is not None:
        reads.append((act.aim, act.end))
    if step.runs_up and isinstance(move, Go) and move.seeks:
        reads.append((step.mover, step.end))
    return reads


def in_solving_order(stage: Stage, steps: list[Step]) -> Iterator[Step]:
    """Each step after those that move what it looks at. In a cycle, a step takes the track as it stands."""
    cosmetic = [step for step in steps if step.move.cosmetic]
    steps = [step for step in steps if not step.move.cosmetic]
    rank = {step: place for place, step in enumerate(steps)}
    queues: dict[int, list[Step]] = defaultdict(list)  # each object's steps, the next one last
    for step in reversed(steps):
        queues[step.mover].append(step)
    for who, queue in queues.items():
        stage.unsolved_from[who] = queue[-1].start

    def needed(step: Step) -> Iterator[Step]:
        for who, tick in _reads(step):
            queue = queues[who]
            while queue and (queue[-1].start < tick or rank[queue[-1]] < rank[step]):
                yield queue.pop()

    for first in steps:
        queue = queues[first.mover]
        stack = [(queue.pop(), needed(first))] if queue and queue[-1] is first else []
        while stack:
            step, needs = stack[-1]
            if need := next(needs, None):
                stack.append((need, needed(need)))
                continue
            stack.pop()
            yield step
            rest = queues[step.mover]
            stage.unsolved_from[step.mover] = rest[-1].start if rest else TICKS
    yield from cosmetic
