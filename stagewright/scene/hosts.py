"""Relations that are one journey. "Dog runs" beside "dog chases cat" says how, and "ball grows" goes on as it rolls."""

from collections import defaultdict

from .acts import Act
from .geometry import dot
from .stage import Stage
from .verbs import VERBS


def find_hosts(stage: Stage, acts: list[Act]) -> None:
    """Sets `host` on each act that makes no journey of its own."""
    _join_mutual(acts)
    journeys: dict[int, list[Act]] = defaultdict(list)
    for act in acts:
        if act.verb.passes:
            stage.solid[act.source, act.target] = stage.solid[act.target, act.source] = False
        for who in {act.source, *(act.party(move.who) for move in act.verb.moves if move.travels)}:
            journeys[who].append(act)
    for who, own in journeys.items():
        _adopt(stage, who, own, host_is_later=False)
        _adopt(stage, who, own[::-1], host_is_later=True)


def is_so_already(stage: Stage, act: Act) -> bool:
    """Holding or supporting, between boxes that are drawn in touch."""
    return act.verb.lasts and act.verb.name != "catch" and stage.touching(act.source, act.target, 0)


def _join_mutual(acts: list[Act]) -> None:
    """Two opposite edges are one meeting or collision."""
    seen: dict[tuple[object, ...], Act] = {}
    for act in acts:
        if act.verb.both_ways:
            twin = seen.pop((act.target, act.source, act.verb.both_ways, act.span), None)
            if twin:
                twin.verb, act.host = VERBS[act.verb.both_ways], twin
            else:
                seen[act.source, act.target, act.verb.both_ways, act.span] = act


def _adopt(stage: Stage, who: int, acts: list[Act], host_is_later: bool) -> None:
    """Offers each of one object's acts to the journey just before it in this list."""
    host = travelling = None
    adjacent = False  # no walk of its own lies between the host and the act
    for act in acts:
        verb = act.verb
        if act.host:
            continue
        if verb.name in ("grow", "shrink", "rotate"):
            if travelling and not act.span:
                act.host, travelling = travelling, None
        elif host and act.source == who and _describes(stage, act, host, adjacent, host_is_later):
            act.host = host
        elif verb.travels or (verb.run_up and not is_so_already(stage, act)):
            travelling, adjacent = act, not verb.gait
            if not (verb.gait or verb.passes):
                host = act


def _describes(stage: Stage, act: Act, host: Act, adjacent: bool, host_is_later: bool) -> bool:
    """Whether the act only says how, or past what, its source makes the host's journey."""
    name, here = act.verb.name, stage.body(act.source, 0)
    way = stage.centre.item(host.target, 0) - here.centre or host.direction
    leads_in = host_is_later and host.runner == act.source and bool(host.verb.run_up) and not host.in_touch
    apart = act.span and host.span and (act.span[1] < host.span[0] or host.span[1] < act.span[0])
    if apart or (act.span and (act.direction or not act.verb.gait)):
        return False
    if act.verb.passes:
        landmark = stage.body(act.target, 0)
        along = (landmark.centre - here.centre).real
        on_the_way = along * way.real > 0 and abs(along) < abs(way.real) and here.gaps(landmark)[1] < 0
        return name != "go into" and host.source == act.source and on_the_way and len(stage.keys[act.source]) == 1
    if host.source == host.target:
        return False
    if name in ("approach", "reach"):
        return adjacent and leads_in and host.target == act.target
    if name == "flee":
        return host.verb.name in ("chase", "follow") and host.source == act.target
    if name == "enter":
        return host.source == act.source and not here.in_view()
    if not act.verb.gait or act.returns:
        return False
    goes_along = not host.verb.run_up or (host.verb.steers and (bool(host.verb.tie) or host.target == act.source))
    if not act.direction:
        return goes_along or leads_in or host.verb.name in ("hit", "kick", "collide", "catch")
    if adjacent and goes_along and host.verb.steers and host.direction in (0, act.direction):
        host.direction = act.direction
        return True
    return adjacent and (leads_in or not host.verb.run_up) and host.source == act.source and dot(way, act.direction) > 0
