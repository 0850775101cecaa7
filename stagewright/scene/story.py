"""From a scene's relations to acts that know of each other: what comes first, who holds what, what is aimed where."""

from collections.abc import Iterator
from dataclasses import replace

from .acts import Act
from .destinations import open_keys
from .geometry import NEAR, TOUCH, dot
from .goals import ENOUGH_ROOM
from .hosts import find_hosts, is_so_already
from .stage import TICKS, Stage
from .verbs import VERBS, find_verb, read_action, words_of


def tell_story(stage: Stage) -> list[Act]:
    """In the order in which they happen."""
    acts = list(_follow_loads(stage, _in_order(stage, list(_read_acts(stage)))))
    find_hosts(stage, acts)
    open_keys(stage, acts)
    _link(stage, acts)
    return acts


def _read_acts(stage: Stage) -> Iterator[Act]:
    objects = stage.scene.objects
    index_of = {item.id: index for index, item in enumerate(objects)}
    labels = [words_of(item.label) for item in objects]
    by_noun = {words[-1]: index for index, words in enumerate(labels) if words}
    for index, relation in enumerate(stage.scene.relations):
        source, target = index_of[relation.source], index_of[relation.target]
        names, words = {*labels[source], *labels[target]}, words_of(relation.action)
        named = next((by_noun[word] for word in words[1:] if word in by_noun and word not in names), None)
        if source == target and named is not None:  # "walks to the door", drawn on the walker
            target, named = named, None
        action = relation.action if source == target else f"{relation.action} it"  # "swims in it" is no entrance
        if source != target and _roams_over(stage, action, source, target):
            target = source
        phrases = read_action(action, source == target, names)
        t = relation.span[0] if relation.span else 0
        if not phrases:
            stage.note_relation(index, source, t, "is not moved by it, as it is no known verb. It is kept as text")
        for place, phrase in enumerate(phrases):
            verb = phrase.verb
            if source == target and not verb.solo:
                stage.note_relation(index, source, t, "needs something to do that to. Join it to another object")
                continue
            parties = (target, source) if phrase.passive != verb.flipped else (source, target)
            span = _part_of(relation.span, *((place, len(phrases)) if "then" in words else (0, 1)))
            act = Act(index, verb, *parties, span, phrase.direction, phrase.pace, phrase.returns, named)
            yield act if verb.paired else replace(act, target=act.source, aim=None)


def _roams_over(stage: Stage, action: str, source: int, target: int) -> bool:
    """ "Drives along" a road or "swims in" a pool that it is on already: the target is only the place."""
    mover, place = stage.body(source, 0), stage.body(target, 0)
    if place.area < 2 * mover.area or mover.gap(place) > NEAR or mover.gaps(place)[0] > -mover.half.real:
        return False
    alone, joined = find_verb(action, solo=True), find_verb(action, solo=False)
    return bool(alone and alone.gait and joined and joined.name in ("approach", "jump on", "pass in front of"))


def _part_of(span: tuple[float, float] | None, place: int, parts: int) -> tuple[int, int] | None:
    if span is None:
        return None
    first, last = (round((span[0] + (span[1] - span[0]) * part / parts) * TICKS) for part in (place, place + 1))
    return first, last


def _in_order(stage: Stage, acts: list[Act]) -> list[Act]:
    """The scene's order, except that spans keep theirs, what is so from the outset comes first, and so does a cause."""
    timed = iter(sorted((act for act in acts if act.span), key=lambda act: act.span or ()))
    acts = [next(timed) if act.span else act for act in acts]
    acts.sort(key=lambda act: bool(act.span) or not is_so_already(stage, act))
    causes: dict[int, Act] = {}
    for act in reversed(acts):
        if act.verb.forces:
            causes[act.target] = act
    ordered: dict[Act, None] = {}
    for act in acts:
        chain: dict[Act, None] = {}
        link: Act | None = act
        while link and link not in ordered and link not in chain:
            chain[link] = None
            cause = causes.get(_projectile(link))
            link = cause if cause and _sets_off(cause, link) else None
        ordered |= dict.fromkeys(reversed(chain))
    return list(ordered)


def _sets_off(cause: Act, effect: Act) -> bool:
    is_impact = effect.verb.name in ("hit", "kick", "bounce off", "catch")
    return is_impact and cause.verb.launches and cause.source != effect.target and not (cause.span and effect.span)


def _projectile(act: Act) -> int:
    """The party that may arrive by being thrown or pushed."""
    return act.target if act.verb.name == "catch" else act.source


def _follow_loads(stage: Stage, acts: list[Act]) -> Iterator[Act]:
    """Tracks who has what in hand. "Man places on table" is about the cup that he holds."""
    grips: dict[int, Act] = {}  # by load
    last_load: dict[int, int] = {}  # by holder

    def holder_of(load: int, act: Act) -> int | None:
        grip = grips.get(load)
        over = grip and grip.span and act.span and grip.span[1] < act.span[0] and grip.verb.name in ("hold", "carry")
        return grip.source if grip and not over else None

    for act in acts:
        if act.verb.name in ("place on", "put down"):
            load, held = last_load.get(act.source), holder_of(act.target, act) == act.source
            if act.aim is not None:  # "places on the table", drawn to the cup
                if not held:
                    grips[act.target] = replace(act, verb=VERBS["hold"], aim=None, span=act.span and (act.span[0],) * 2)
                    yield grips[act.target]
                act.verb, act.source, act.target, act.aim = VERBS["place on"], act.target, act.aim, None
            elif held:
                act.verb = VERBS["put down"]
            elif load is not None and holder_of(load, act) == act.source:
                act.verb, act.source = VERBS["place on"], load
        act.in_touch = holder_of(act.target, act) == act.source
        if act.source != act.target and holder_of(act.source, act) != act.target:
            act.holder = holder_of(act.source, act)
        if act.verb.keeps and act.runner == act.source:
            grips[act.target], last_load[act.source] = act, act.target
        elif act.verb.forces or act.verb.lands or (act.verb.travels and act.source == act.target):
            grips.pop(act.subject, None)
        yield act


def _link(stage: Stage, acts: list[Act]) -> None:
    """Aims what is launched at the next thing that it meets, and sees who is in touch from the outset."""
    latest: dict[int, Act] = {}
    openers = []
    for act in acts:
        if act.host or not (act.verb.travels or act.verb.run_up):
            continue
        who = _projectile(act)
        earlier = latest.get(who)
        if earlier and earlier.verb.launches and earlier.subject == who and _can_aim(stage, earlier, act):
            earlier.aim = act.source if who == act.target else act.target
            if act.verb.run_up:
                earlier.onward, act.in_touch = act, True
        act.fresh = act.target not in latest
        if act.fresh and act.source not in latest:
            openers.append(act)
        pursuit = latest.get(act.source)
        act.close = bool(pursuit and pursuit.verb.name in ("chase", "follow") and pursuit.target == act.target)
        if not is_so_already(stage, act):
            latest |= dict.fromkeys(act.cast, act)
    for act in openers:
        act.in_touch |= _is_in_place(stage, act)


def _is_in_place(stage: Stage, act: Act) -> bool:
    """Whether the source is drawn touching the target, and on a side from which it can act."""
    source, target = stage.body(act.source, 0), stage.body(act.target, 0)
    if len(stage.keys[act.source]) > 1 or source.gap(target) > (NEAR if act.verb.keeps else TOUCH):
        return False
    heading = source.facing(target) * act.verb.side
    sent = act.aim is not None or act.target in stage.destinations or len(stage.keys[act.target]) > 1
    return not heading or (
        not sent and target.room(heading) > ENOUGH_ROOM and dot(act.direction or heading, heading) > 0
    )


def _can_aim(stage: Stage, launch: Act, act: Act) -> bool:
    who = launch.subject
    keyed = (
        len(stage.keys[who]) > 1
        or who in stage.destinations
        or (launch.verb.tie and len(stage.keys[launch.source]) > 1)
    )
    if keyed or {act.source, act.target} == {launch.source, launch.target}:
        return False
    if act.verb.name == "catch":
        return not launch.verb.keeps
    return act.verb.name == "place on" or (bool(act.verb.run_up) and act.runner == who and not act.verb.keeps)
