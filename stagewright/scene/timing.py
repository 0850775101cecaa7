"""When each act happens. A span covers the action itself; the run-up to it comes before."""

from collections import defaultdict

import numpy as np

from .acts import Act
from .geometry import NEAR, TOUCH
from .stage import BRISK, TICKS, Stage, tick_after, tick_before

_RUN_UP_WEIGHT = 0.55  # beside a verb's length
_SHORTEST = TICKS // 20  # an action, where there is time
_LONGEST_RUN_UP = TICKS // 2

Window = tuple[int, int]


def schedule(stage: Stage, acts: list[Act]) -> None:
    """Sets `ready`, `start` and `end` of every act."""
    own = [act for act in acts if not act.host]
    fixed, windows = set(), {}
    for act in own:
        span = act.span or _span_from_keys(stage, act)
        if span:
            act.start = _keyed_contact(stage, act, *span) or span[0]
            act.end = min(max(span[1], act.start + (_SHORTEST if act.start == span[0] else BRISK)), TICKS)
            fixed.add(act)
        else:
            windows[act] = _window_from_keys(stage, act)
    _narrow(own, fixed, windows)
    _share_out(windows)
    _add_run_ups(stage, own)
    for act in acts:
        if act.host:
            _go_along(act)


def _span_from_keys(stage: Stage, act: Act) -> Window | None:
    """When the keys already make the act's journey, it takes their time."""
    who = act.subject
    crosses = act.verb.passes and stage.gaps(who, act.target, 0, TICKS).min() < 0
    if len(stage.keys[who]) == 1 or not (act.verb.gait or act.verb.forces or crosses):
        return None
    moving = (abs(np.diff(stage.centre[who])) > 1e-9).nonzero()[0]
    if not moving.size or (act.verb.forces and moving[0] == 0):
        return None
    return int(moving[0]), int(moving[-1]) + 1


def _keyed_contact(stage: Stage, act: Act, start: int, end: int) -> int | None:
    """The tick at which a keyed runner's own path brings it into touch, nearest to `start` and by `end`."""
    if not (act.verb.run_up and act.fresh and len(stage.keys[act.runner]) > 1):
        return None
    gaps = stage.gaps(act.source, act.target, 0, end)
    touching = gaps <= (TOUCH if gaps.min() <= TOUCH else min(gaps.min() + TOUCH, NEAR))
    if not touching[start:].any():
        return None
    if touching[start]:
        apart = (~touching[:start]).nonzero()[0]
        tick = int(apart[-1]) + 1 if apart.size else start
    else:
        tick = start + int(touching[start:].argmax())
    arrived = stage.free_from[act.runner]
    if tick < arrived < end and not stage.keyed_to_move(act.runner, tick):
        return arrived  # the keys only bring it there, so the verb does the rest
    return tick


def _window_from_keys(stage: Stage, act: Act) -> Window:
    """The time that the parties' keys and visibility leave."""
    shown = stage.shown[[act.source, act.target]]
    low, high = tick_after(shown[:, 0].max()), tick_before(shown[:, 1].min())
    if high <= low:
        low, high = 0, TICKS
    if act.subject in stage.destinations:
        high = max(min(high, tick_before(stage.destinations[act.subject].t)), low)
    contact = None if act.in_touch else _keyed_contact(stage, act, low, max(high - _SHORTEST, low))
    if contact is not None:
        act.in_touch = True
        return contact, high
    if not act.verb.moves and (act.in_touch or not act.verb.run_up):
        return low, high
    frees = (stage.free_from[who] for who in (act.subject, act.runner))
    return max([low, *(tick for tick in frees if tick <= high - BRISK)]), high


def _narrow(acts: list[Act], fixed: set[Act], windows: dict[Act, Window]) -> None:
    """An act with no span goes between its neighbours that have one or, failing that, where its cast is idle."""
    blocking = {act for act in fixed if act.span and (act.verb.travels or act.verb.idles)}
    taken: dict[int, np.ndarray] = defaultdict(lambda: np.zeros(TICKS, bool))
    after: dict[int, int] = {}
    lows = {}
    for act in acts:
        if act in blocking:
            for who in act.cast:
                after[who] = max(after.get(who, 0), act.end)
                taken[who][act.start : act.end] = True
        elif act in windows:
            lows[act] = max(after.get(who, 0) for who in act.cast)
    before: dict[int, int] = {}
    for act in reversed(acts):
        if act in blocking:
            before |= dict.fromkeys(act.cast, act.start)
        elif act in windows and _weight(act):
            first, last = windows[act]
            low, high = max(first, lows[act]), min(last, *(before.get(who, TICKS) for who in act.cast))
            if high - low < BRISK:
                low, high = _longest_gap(np.any([taken[who] for who in act.cast], axis=0), first, last)
            windows[act] = (low, high)


def _longest_gap(taken: np.ndarray, low: int, high: int) -> Window:
    edges = np.array([low - 1, *(low + taken[low:high].nonzero()[0]), high])
    widest = np.diff(edges).argmax()
    first, last = int(edges[widest]) + 1, int(edges[widest + 1])
    return (first, last) if last - first >= BRISK else (low, high)


def _run_up_weight(act: Act) -> float:
    return _RUN_UP_WEIGHT / (4 if act.close else 1) if act.verb.run_up and not act.in_touch else 0


def _weight(act: Act) -> float:
    holds_on = act.verb.lasts and act.in_touch and act.fresh
    return 0 if holds_on else act.verb.length + _run_up_weight(act)


def _share_out(windows: dict[Act, Window]) -> None:
    """Acts that share an object take turns. Each gets its share of the longest chain that it begins."""
    chains: dict[Act, float] = {}
    following: dict[int, Act] = {}
    for act in reversed(windows):
        later = (following[who] for who in act.cast if who in following)
        chains[act] = _weight(act) + max([0, *(chains[it] for it in later if windows[it][0] < windows[act][1])])
        following |= dict.fromkeys(act.cast, act)
    done: dict[int, float] = {}
    for act, (low, high) in windows.items():
        begin = max([low, *(done[who] for who in act.cast if done.get(who, TICKS + 1) <= high)])
        scale = (high - begin) / chains[act] if _weight(act) else 0
        start, share = begin + scale * _run_up_weight(act), scale * act.verb.length
        length = min(share, TICKS * act.verb.length) if act.verb.travels else share
        if not act.verb.run_up:  # a lone jump comes a little way in, and is not stretched into slow motion
            start += (share - length) / 4
        act.start, act.end = round(start), round(start + length)
        done |= dict.fromkeys(act.cast, start + length)


def _add_run_ups(stage: Stage, acts: list[Act]) -> None:
    """From when the runner is free. Where that is too late, the run-up takes the first part of the span."""
    latest: dict[int, Act] = {}
    for act in sorted(acts, key=lambda act: act.start):
        act.ready, runner = act.start, act.runner
        if act.verb.run_up and not act.in_touch and stage.free_from[runner] < act.start + BRISK:
            free = max(stage.free_from[runner], tick_after(stage.shown[runner, 0]), act.start - _LONGEST_RUN_UP)
            if earlier := latest.get(runner):
                blends = earlier.verb.gait and earlier.end > act.start - BRISK
                free = max(free, earlier.start if blends else min(earlier.end, act.start))
            act.ready = min(free, act.end)
            if act.span or act.start == 0:
                borrowed = min(
                    act.ready + (BRISK if act.ready else 2 * BRISK), act.start + (act.end - act.start) * 2 // 5
                )
                act.start = borrowed if act.start - act.ready < BRISK // 2 else act.start
            act.ready = min(act.ready, act.start)
        if act.verb.travels or act.verb.tie or act.verb.idles:
            latest |= dict.fromkeys({act.source, act.subject}, act)


def _go_along(act: Act) -> None:
    host = act
    while host.host:
        host = host.host
    leads_in = act.verb.name in ("approach", "reach", "enter") and host.ready < host.start
    runs_too = act.source == host.runner and not act.verb.both_ways
    first = host.ready if runs_too or leads_in else host.start
    act.start, act.end = act.span or (first, host.start if leads_in else host.end)
    act.ready = act.start
