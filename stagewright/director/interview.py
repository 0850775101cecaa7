"""Planning with a small model, which cannot be trusted with a whole plan and so answers one short question at a time.

What a clause says outright, such as a place or a verb that the scene knows, is taken as it stands. The model decides
the rest: what is an object, what an unknown verb comes to, and whether anyone enters, exits or is seen only for a
while. Those last questions are put only where a clause speaks of coming or going, since a small model that is offered
an entry takes it.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..scene.verbs import find_verb, read_action
from . import interview_examples as examples
from .builtin import LocalModel
from .casting import Role, ask_cast
from .clauses import Clause, clauses
from .plan import Period, Plan, validated
from .script import Act, Script, Stop, full_path, in_lane
from .wording import DETERMINERS, Phrase, named_places, noun_of, slug, words_of

_SEEN = {"first half": Period(end=0.5), "second half": Period(start=0.5), "throughout": Period()}
_ON_THE_SPOT = ("jump", "bounce", "rotate", "grow", "shrink", "circle")
_TOGETHER = "none approach carry catch chase circle flee follow hit hold lift pull push throw".split()
_WAYS: dict[str, list[Stop]] = {
    "up": [("to", "top")],
    "down": [("to", "bottom")],
    "across": [("to", "right")],
    "around": [("to", "right"), ("to", "left")],
    "still": [],
}
_CROSSES_EDGE = re.compile(
    r"\b(enter|exit|leav(e|ing)|arriv|depart|com(es?|ing) in\b|in from|off.?(screen|stage|camera)"
    r"|(into|out of|off) (the )?(view|frame|shot|picture|screen|scene|sight))",
    re.I,
)
_COMES_OR_GOES = re.compile(
    r"\b(disappear|vanish|materiali[sz]|(show|pop)\w* up\b|fad\w* (in|out|away)\b)"
    r"|\bappear\w*($| (in|on|at|above|behind|beside|from|after|out|later|suddenly)\b)"  # not "appears tired"
    r"|\b(visible|invisible|seen|gone|there|present|absent|only|appear\w*)\b"
    r".*\b(half|halfway|midway|start|beginning|end)\b",
    re.I,
)
_SAYS_WHEN = re.compile(r"\b(first|second|last|opening|start|beginning|end|only|until)\b", re.I)
_UP_OR_DOWN = re.compile(r"\b(up|down)(?:wards?\b|$| (?=on|at|in|into|to|from)\b)", re.I)
_ASIDE = re.compile(
    r" (across|along|through|down|up|in|over) (an?|the)( \w+){1,3}?(?= (to|towards?|after|from|into)\b)"
)
_PASSED = re.compile(r" (past|behind|beside|near|under|across|along|through) (an?|the)\b.*?(?= (to|from)\b|$)")
_PASSIVE = re.compile(r"\b\w+(ed|wn|en|ught) by\b", re.I)


def interview(model: LocalModel, prompt: str) -> Plan:
    text = re.sub(r"[^\S\n]+", " ", prompt)
    roles = ask_cast(model, text)
    script = ask_script(model, text, [role.phrase for role in roles])
    objects = planned_objects(roles, script, [])
    relations = script.relations([[item["id"]] for item in objects])
    return validated(Plan, {"prompt": prompt, "objects": objects, "relations": relations}, "the plan")


def planned_objects(roles: Sequence[Role], script: Script, taken: list[str]) -> list[dict[str, Any]]:
    objects: list[dict[str, Any]] = []
    for who, role in enumerate(roles):
        name = slug(role.phrase.label, [*taken, *(item["id"] for item in objects)])
        travel = {"path": full_path(script.stops(who)), "moving": script.moving(who), "visible": script.seen.get(who)}
        objects.append({"id": name, "label": role.phrase.label, "count": role.count, "size": role.size, **travel})
    return objects


def ask_script(model: LocalModel, prompt: str, cast: Sequence[Phrase]) -> Script:
    script = Script()
    for clause in clauses(prompt, cast):
        stops = named_places(clause.text)
        if len(stops) > 1 and stops[0][0] == stops[1][0] == "to":  # "left to right"
            stops[0] = "from", stops[0][1]
        if _COMES_OR_GOES.search(clause.text):
            script.seen |= dict.fromkeys(clause.subjects, _ask_seen(model, clause.text))
            stops = [("at", stops[0][1])] if len(stops) == 1 else stops
            script.acts += [Act(who, clause.beat, stops, "", who) for who in clause.subjects]
        elif acts := _ask_edge(model, clause, stops) or _ask_together(model, clause, stops, cast):
            script.acts += acts
        elif not _redirects(script, clause, stops):
            clause = _mounted(script, clause)
            action, stops = _ask_alone(model, clause.text, stops, noun_of(cast[clause.subjects[-1]].label))
            script.acts += [Act(who, clause.beat, stops, action, who) for who in clause.subjects]
            if clause.others and stops:  # "from the left of a tree" needs the tree in between
                script.landmarks.add(clause.others[0])
    for who, phrase in enumerate(cast):
        *describing, noun = words_of(phrase.label)
        doing = " ".join(word for word in describing if word.endswith("ing"))  # "a flying bird"
        is_busy = any((act.stops or act.action) and who in (act.who, act.target) for act in script.acts)
        if find_verb(doing) and not is_busy:
            action, stops = _ask_alone(model, doing, [], noun)
            script.acts.append(Act(who, 0, stops, action, who))
    return script


def _ask_seen(model: LocalModel, text: str) -> Period:
    verb = find_verb(text, solo=True)
    if verb and verb.name in ("appear", "disappear") and not _SAYS_WHEN.search(text):
        return Period(start=0.5) if verb.name == "appear" else Period(end=0.5)
    return _SEEN[model.answer(examples.SEEN, text.lower(), list(_SEEN))]


def _ask_edge(model: LocalModel, clause: Clause, stops: list[Stop]) -> list[Act]:
    """An entry or an exit, with any travel after or before it."""
    if not _CROSSES_EDGE.search(clause.text):
        return []
    crossing = model.answer(examples.EDGE, clause.text.lower(), ["enters", "exits", "inside"])
    if crossing == "inside":
        return []
    role = "from" if crossing == "enters" else "to"
    sides = [stop for stop in stops if stop[0] in (role, "at") and stop[1] != "center"]
    side = sides[:1] if role == "from" else sides[-1:]
    steps: list[tuple[list[Stop], str]] = [([], crossing + "".join(f" {role} the {place}" for _, place in side))]
    if rest := [stop for stop in stops if stop not in side]:
        steps.insert(int(role == "from"), (rest, ""))
    return [Act(who, clause.beat, places, action, who) for who in clause.subjects for places, action in steps]


def _ask_together(model: LocalModel, clause: Clause, stops: list[Stop], cast: Sequence[Phrase]) -> list[Act]:
    """The acts between a clause's subjects and the other object in it, if it has any."""
    if not clause.others:
        return []
    target = clause.others[0]
    action, rest = _around(clause.text, cast[target].label)
    if action.endswith(" of") and named_places(action):  # "to the left of" names a place, and nothing that is done
        return []
    action = {"on": "resting on", "on top of": "resting on", "atop": "resting on"}.get(action, action)
    if stops or len(clause.others) > 1:  # the solver reads "to the left" and "on the table"; the rest is scenery
        action = f"{action} {rest}".strip()
    phrase = next(iter(read_action(f"{action} it", solo=False)), None)
    alone, travels = find_verb(clause.text, solo=True), any(role != "at" for role, _ in stops)
    if phrase is None:
        action = "none" if travels else model.answer(examples.TOGETHER, clause.text.lower(), _TOGETHER)
        passive = bool(_PASSIVE.search(clause.text))
    else:
        verb, passive = phrase.verb, phrase.passive
        if verb.passes and travels and re.search(r"behind|in front", action):  # keys cross, and the verb gives depth
            return [Act(who, clause.beat, stops, verb.name, target) for who in clause.subjects]
        climbs = action.endswith((" up", " down"))
        goes_its_way = alone and (alone.direction.imag or (alone.gait and (travels or climbs) and not verb.steers))
        if not verb.paired or (goes_its_way and not verb.forces and not verb.lands):
            return []
        action = f"{verb.name} {rest if stops else ''}".strip() if passive else action
    if action == "none":
        return []
    if passive:
        return [Act(target, clause.beat, [], action, who) for who in clause.subjects]
    return [Act(who, clause.beat, [stop for stop in stops if not travels], action, target) for who in clause.subjects]


def _around(text: str, label: str) -> tuple[str, str]:
    """The words before and after those that stand for the object with this label."""
    names = f"{re.escape(label)}|{re.escape(noun_of(label))}|it|them|him|her$|each other|one another"
    parts = re.split(rf"(?:\b(?:{'|'.join(sorted(DETERMINERS))}|\d+) )*\b(?:{names})\b", text, maxsplit=1, flags=re.I)
    before, after = _ASIDE.sub("", parts[0]).strip(), _PASSED.sub("", "".join(parts[1:])).strip()
    particle = re.match(r"(up|down|away)$|up\b", after)  # "picks it up"
    return (f"{before} {particle[0]}", after[particle.end() :].strip()) if particle else (before, after)


def _redirects(script: Script, clause: Clause, stops: list[Stop]) -> bool:
    """Reads "kicks a ball, which rolls left" as one kick with a direction. Keys on the ball would undo its cause."""
    last = script.acts[-1] if script.acts else None
    if last is None or last.target == last.who or clause.subjects != (last.target,) or last.beat != clause.beat:
        return False
    cause, effect = find_verb(f"{last.action} it", solo=False), find_verb(clause.text, solo=True)
    if not (cause and cause.steers and effect and effect.gait):
        return False
    if stops and stops[-1][0] == "to":
        script.acts[-1] = replace(last, action=f"{last.action} to the {stops[-1][1]}")
    return True


def _mounted(script: Script, clause: Clause) -> Clause:
    """In "a boy on a bike goes left", it is the bike that goes, and takes him along."""
    verb = find_verb(clause.text, solo=True)
    for act in script.acts[-1:]:
        is_on = act.action in ("resting on", "riding") and clause.subjects == (act.who,)
        if is_on and not clause.others and (verb.gait if verb else named_places(clause.text)):
            return replace(clause, subjects=(act.target,))
    return clause


def _ask_alone(model: LocalModel, text: str, stops: list[Stop], noun: str) -> tuple[str, list[Stop]]:
    """Any action on the spot, and the stops."""
    phrase = next(iter(read_action(text, solo=True)), None)
    name = phrase.verb.name if phrase else ""
    action = name if name in _ON_THE_SPOT else ""
    if name == "stay":
        return "", [("at", place) for _, place in stops]
    if action or any(role != "at" for role, _ in stops):
        return action, in_lane(stops)
    if stated := _UP_OR_DOWN.search(text) if phrase and phrase.verb.gait else None:
        way = stated[1].lower()
    elif phrase and phrase.verb.solo and phrase.verb.direction.imag:
        way = "down" if phrase.verb.direction.imag > 0 else "up"
    elif stops and not (phrase and phrase.verb.gait):
        way = "still"
    else:
        ways = ["up", "down", "across"] if phrase and phrase.verb.gait else list(_WAYS)
        way = model.answer(examples.ALONE, f"{noun} {text}".lower(), ways)
    laned = in_lane([*stops, *_WAYS[way]])
    return "", stops if stops and laned[0][0] == "at" else laned
