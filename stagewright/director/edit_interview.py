"""Editing with a small model: it says what kind of change each request is, and the words say to whom."""

import re
from typing import Any

from ..errors import StagewrightError
from ..scene import Motion, Scene
from ..scene.verbs import find_verb
from . import interview_examples as examples
from .builtin import LocalModel
from .clauses import mentions
from .editing import delayed_span
from .interview import ask_cast, direct_cast, interview
from .plan import Edit, validated
from .wording import Phrase, phrases, slug, words_of

_DELAYS = {"later": 0.35, "earlier": -0.35}
_SCALES = {"bigger": 1.5, "smaller": 1 / 1.5}
_KINDS = (*_DELAYS, *_SCALES, "remove", "add", "replace", "stop", "action")
_NEXT_REQUEST = re.compile(
    r"[.;\n]|(?:,|\band\b)(?= (?:also )?(?:make|let|have|add|remove|delete|replace|put)\b)", re.I
)


def interview_edit(model: LocalModel, motion: Motion, change: str) -> Edit:
    fields: dict[str, list[Any]] = {name: [] for name in Edit.model_fields if name != "prompt"}
    for request in filter(words_of, _NEXT_REQUEST.split(change)):
        request = " ".join(request.split())
        kind = model.choose("edits", f"{examples.EDITS}{request} =", [f" {kind}" for kind in _KINDS]).strip()
        for name, entries in _fields(model, motion, request, kind).items():
            fields[name] += entries
    changes: dict[str, dict[str, Any]] = {}
    for entry in fields["change"]:
        changes.setdefault(entry["id"], {}).update(entry)
    return validated(Edit, fields | {"change": list(changes.values())}, "the edit")


def _fields(model: LocalModel, motion: Motion, request: str, kind: str) -> dict[str, list[Any]]:
    scene = motion.scene
    named = _named(scene, request)
    if kind == "add":
        return _addition(model, scene, request, named)
    if not named:
        labels = ", ".join(list(dict.fromkeys(item.label for item in scene.objects))[:20]) or "there are none"
        raise StagewrightError(
            f"prompt asks {request!r:.80}, which names no object of the wired scene ({labels}). Name one, or unplug "
            "scene to plan a new shot."
        )
    first, ids = next(iter(named.items()))
    verb = find_verb(request[first.end :])
    own = [number for number, relation in enumerate(scene.relations) if relation.source in ids]
    meant = [number for number in own if verb and find_verb(scene.relations[number].action) == verb]
    if kind in _DELAYS and meant:
        spans = {number: delayed_span(motion.spans[number], _DELAYS[kind]) for number in meant}
        return {"retime_relations": [{"relation": n, "during": {"start": a, "end": b}} for n, (a, b) in spans.items()]}
    if kind in _DELAYS:
        return {"change": [{"id": name, "delay": _DELAYS[kind]} for name in ids]}
    everyone = [name for names in named.values() for name in names]
    if kind in _SCALES:
        return {"change": [{"id": name, "scale": _SCALES[kind]} for name in everyone]}
    if kind == "remove":
        return {"remove": everyone}
    if kind == "stop":
        return {"remove_relations": meant or own, "change": [{"id": name, "hold_still": not meant} for name in ids]}
    if kind == "replace":
        return {"change": [{"id": name, "label": _new_label(model, request[first.end :])} for name in ids]}
    return _restaging(model, request, named)


def _named(scene: Scene, request: str) -> dict[Phrase, list[str]]:
    """The scene's objects that the request mentions, in its order. A label stands for all who share it."""
    groups: dict[str, list[str]] = {}
    for item in scene.objects:
        groups.setdefault(item.label, []).append(item.id)
    groups |= {item.id: [item.id] for item in scene.objects if item.id not in groups and item.id in request.split()}
    names, found = list(groups), {}
    for start, end, index in mentions(request, names, []):
        found.setdefault(index, Phrase(start, end, names[index], len(groups[names[index]])))
    return {phrase: groups[phrase.label] for phrase in found.values()}


def _new_label(model: LocalModel, rest: str) -> str:
    return ask_cast(model, rest, list(phrases(rest)))[-1].label


def _restaging(model: LocalModel, request: str, named: dict[Phrase, list[str]]) -> dict[str, list[Any]]:
    groups = {names[0]: names for names in named.values()}
    directed, relations = direct_cast(model, request, dict(zip(groups, named, strict=True)))
    changes = [
        {"id": name, "path": part.path[part.implied_start :], "visible": part.visible}
        for leader, part in directed.items()
        for name in groups[leader]
    ]
    return {"change": changes, "add_relations": relations}


def _addition(model: LocalModel, scene: Scene, request: str, named: dict[Phrase, list[str]]) -> dict[str, list[Any]]:
    return {}
