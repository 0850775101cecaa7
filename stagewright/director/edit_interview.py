"""Editing with a small model: it says what kind of change each request is, and the words say to whom."""

import re
from collections import defaultdict
from typing import Any

from ..errors import StagewrightError
from ..scene import Motion, Scene
from ..scene.verbs import find_verb
from . import interview_examples as examples
from .builtin import LocalModel
from .casting import COLOURS, ask_cast
from .clauses import mentions
from .editing import delayed_span
from .interview import ask_script, planned_objects
from .plan import Edit, validated
from .wording import Phrase, words_of

Fields = dict[str, list[Any]]  # of an Edit
Named = dict[Phrase, list[str]]  # where a request mentions objects of the scene, and their ids

_DELAYS = {"later": 0.35, "earlier": -0.35}
_SCALES = {"bigger": 1.5, "smaller": 1 / 1.5}
_KINDS = (*_DELAYS, *_SCALES, "remove", "add", "replace", "stop", "action", "other")
_ORDERS = "make|let|have|add|remove|delete|replace|put|move|stop|turn|swap"
_NEWCOMER = re.compile(r"\b(an?|another|some|more|one|two|three|four|five|\d+)\b", re.I)
BUILT_IN_EDITS = (
    "A built-in llm can add, remove, replace, recolour, resize, move or stop an object, give it an action, or make it "
    "act earlier or later. For other changes, choose a profile or use Scene Graph Builder."
)
_NEXT_REQUEST = re.compile(rf"[.;\n]|(?:,|,? and)(?: also)? (?=(?:{_ORDERS}) (?:the|an?|\w+ \w+s)\b)", re.I)


def interview_edit(model: LocalModel, motion: Motion, change: str) -> Edit:
    fields: Fields = defaultdict(list)
    for request in filter(words_of, _NEXT_REQUEST.split(change)):
        for name, entries in _ask_change(model, motion, " ".join(request.split())).items():
            fields[name] += entries
    changes: dict[str, dict[str, Any]] = defaultdict(dict)
    for entry in fields["change"]:
        changes[entry["id"]].update(entry)
    return validated(Edit, {**fields, "change": list(changes.values())}, "the edit")


def _ask_change(model: LocalModel, motion: Motion, request: str) -> Fields:
    scene = motion.scene
    named = _named(scene, request)
    kind = _ask_kind(model, request)
    if kind == "add":
        return _addition(model, scene, request, named)
    if not named:
        labels = ", ".join(list(dict.fromkeys(item.label for item in scene.objects))[:20]) or "there are none"
        raise StagewrightError(
            f"prompt asks {request!r:.80}, which names no object of the wired scene ({labels}). Name one, or unplug "
            "scene to plan a new shot."
        )
    first, ids = next(iter(named.items()))
    rest = request[first.end :]
    if rest.strip().lower() in COLOURS:  # "make the ball blue"
        label = " ".join([rest.strip(), *(word for word in first.label.split() if word.lower() not in COLOURS)])
        return {"change": [{"id": name, "label": label} for name in ids]}
    everyone, verb = [name for names in named.values() for name in names], find_verb(rest)
    own = [number for number, relation in enumerate(scene.relations) if relation.source in ids]
    meant = [number for number in own if verb and find_verb(scene.relations[number].action) == verb]
    if kind in _DELAYS and meant:
        spans = {number: delayed_span(motion.spans[number], _DELAYS[kind]) for number in meant}
        return {"retime_relations": [{"relation": n, "during": {"start": a, "end": b}} for n, (a, b) in spans.items()]}
    if kind in _DELAYS:
        return {"change": [{"id": name, "delay": _DELAYS[kind]} for name in ids]}
    if kind in _SCALES:
        return {"change": [{"id": name, "scale": _SCALES[kind]} for name in everyone]}
    if kind == "remove":
        return {"remove": everyone}
    if kind == "stop":
        return {"remove_relations": meant or own, "change": [{"id": name, "still": not meant} for name in ids]}
    if kind == "replace":
        label = ask_cast(model, rest)[-1].phrase.label
        return {"change": [{"id": name, "label": label} for name in ids]}
    if kind == "other":
        raise StagewrightError(f"prompt asks {request!r:.80}. {BUILT_IN_EDITS}")
    return _restaging(model, request, named) | {"remove_relations": own if "instead" in rest else meant}


def _ask_kind(model: LocalModel, request: str) -> str:
    if (order := words_of(request.lower())[0]) in ("add", "remove", "replace"):
        return order
    ruled_out = {"add": not _NEWCOMER.search(request), "other": find_verb(request)}
    return model.answer(examples.EDITS, request.lower(), [kind for kind in _KINDS if not ruled_out.get(kind)])


def _named(scene: Scene, request: str) -> Named:
    """In the request's order. A label stands for all who share it."""
    groups: dict[str, list[str]] = defaultdict(list)
    for item in scene.objects:
        groups[item.label].append(item.id)
    typed = words_of(request)
    groups |= {item.id: [item.id] for item in scene.objects if item.id in typed and item.id not in groups}
    names, found = list(groups), {}
    for start, end, who in reversed(mentions(request, names)):
        found[who] = Phrase(start, end, names[who], None)
    return {phrase: groups[phrase.label] for phrase in sorted(found.values(), key=lambda phrase: phrase.start)}


def _restaging(model: LocalModel, request: str, named: Named) -> Fields:
    script, groups = ask_script(model, request, list(named)), list(named.values())
    is_placing = re.match(r"(move|put|place|shift)\b", request, re.I)
    changes = []
    for who, ids in enumerate(groups):
        stops = script.stops(who)
        start = stops.pop(0)[1] if stops and (stops[0][0] != "to" or (is_placing and len(stops) == 1)) else None
        fields = {"move_to": start, "path": [place for _, place in stops], "moving": script.moving(who)}
        changes += [{"id": name, "visible": script.seen.get(who), **fields} for name in ids]
    return {"change": changes, "add_relations": script.relations(groups)}


def _addition(model: LocalModel, scene: Scene, request: str, named: Named) -> Fields:
    """Here "the dog" is the one that is there, and "a dog" a new one."""
    old = {phrase: ids for phrase, ids in named.items() if request[phrase.start :].lower().startswith("the ")}
    text = re.sub(rf"^({_ORDERS})\b", lambda order: " " * len(order[0]), request, flags=re.I)  # which is no noun
    roles = [role for role in ask_cast(model, text) if not any(p.start <= role.phrase.start < p.end for p in old)]
    script = ask_script(model, text, [*(role.phrase for role in roles), *old])
    objects = planned_objects(roles, script, [item.id for item in scene.objects])
    return {"add": objects, "add_relations": script.relations([*([item["id"]] for item in objects), *old.values()])}
