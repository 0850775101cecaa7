"""Planning with a small model, which cannot be trusted with a whole plan and so answers one short question at a time.

What a clause says outright, such as a place or a verb that the scene knows, is taken as it stands. The model decides
the rest: what is an object, what an unknown verb comes to, and whether anyone enters, exits or is seen only for a
while. Those last questions are put only where a clause speaks of coming or going, since a small model that is offered
an entry takes it.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ..scene.verbs import VERBS, find_verb
from . import interview_examples as examples
from .builtin import LocalModel
from .casting import Role, ask_cast
from .clauses import Clause, clauses
from .plan import Period, Plan, PlannedRelation, validated
from .wording import Phrase, named_places, noun_of, slug

Stop = tuple[str, str]  # "at", "from" or "to", and a place
_SEEN = {"first half": Period(end=0.5), "second half": Period(start=0.5), "throughout": Period()}
_ON_THE_SPOT = ("jump", "bounce", "rotate", "grow", "shrink")
_WAYS: dict[str, list[Stop]] = {
    "still": [],
    "up": [("to", "top")],
    "down": [("to", "bottom")],
    "across": [("to", "right")],
    "around": [("to", "right"), ("to", "left")],
}
_WAY_OF_VERB = {"stay": "still", "rise": "up", "fall": "down"}
_CROSSES_EDGE = re.compile(
    r"\b(enter|exit|leav(e|ing)|arriv|depart|com(es?|ing) in\b|in from|off.?(screen|stage|camera)"
    r"|(into|out of|off) (the )?(view|frame|shot|picture|screen|scene|sight))",
    re.I,
)
_COMES_OR_GOES = re.compile(
    r"\b((dis|re)?appear|vanish|materiali|(in)?visible|seen|gone|present\b|absent|(show|pop|turn)\w* up|fad(e|ing)|only)",
    re.I,
)
_PASSIVE = re.compile(r"(^|\b(is|are|was|were|gets?|being) )(\w+ly )?(\w+(ed|wn|en)|caught|held|hit|struck|met)\b.* by ")
_OPPOSITE = {"left": "right", "right": "left", "top": "bottom", "bottom": "top", "center": "left"}


@dataclass(frozen=True)
class Act:
    """What one clause has one object do."""

    who: int
    beat: int
    stops: Sequence[Stop] = ()
    verb: str = ""
    target: int = 0

    @property
    def moves(self) -> bool:
        return bool(self.verb) or any(role != "at" for role, _ in self.stops)


@dataclass
class Script:
    acts: list[Act] = field(default_factory=list)
    seen: dict[int, Period] = field(default_factory=dict)

    def stops(self, who: int) -> list[Stop]:
        """In the order of travel, which "to the right from the left" does not give."""
        stops = [stop for act in self.acts if act.who == who for stop in act.stops]
        return stops[::-1] if [role for role, _ in stops] == ["to", "from"] else stops

    def period(self, act: Act) -> Period:
        """Each "then" starts a new share of the clip, in which an object's own acts take turns."""
        beats = sorted({other.beat for other in self.acts if other.moves})
        turns = [other for other in self.acts if other.moves and (other.who, other.beat) == (act.who, act.beat)]
        turn = next(index for index, other in enumerate(turns) if other is act)
        start, end = ((beats.index(act.beat) + edge / len(turns)) / len(beats) for edge in (turn, turn + 1))
        return Period(start=round(start, 3), end=round(end, 3))

    def moving(self, who: int) -> Period:
        periods = [self.period(act) for act in self.acts if act.who == who and act.moves and act.stops]
        return Period(start=periods[0].start, end=periods[-1].end) if periods else Period()

    def relations(self, ids: Sequence[Sequence[str]]) -> list[PlannedRelation]:
        """`ids` gives each member of the cast its one or more ids."""
        return [
            PlannedRelation(source=source, action=act.verb, target=target, during=self.period(act))
            for act in self.acts
            if act.verb
            for source in ids[act.who]
            for target in ([source] if act.target == act.who else ids[act.target][:1])
        ]


def interview(model: LocalModel, prompt: str) -> Plan:
    model.last = [prompt]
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


def full_path(stops: Sequence[Stop]) -> list[str]:
    """The places of a journey, of which the words may give only one end."""
    path = [place for _, place in stops]
    if not path:
        return []
    across = "center" if path[0].startswith("off") else " ".join(_OPPOSITE[word] for word in path[0].split())
    if stops[0][0] == "to":
        return [across, *path]
    return [*path, across] if len(stops) == 1 and stops[0][0] == "from" else path


def ask_script(model: LocalModel, prompt: str, cast: Sequence[Phrase]) -> Script:
    script = Script()
    for clause in clauses(prompt, cast):
        model.last.append(f"  {clause}")
        if _COMES_OR_GOES.search(clause.text):
            period = _SEEN[model.answer(examples.SEEN, clause.text, list(_SEEN))]
            script.seen |= dict.fromkeys(clause.subjects, period)
        script.acts += _ask_acts(model, clause, noun_of(cast[clause.subjects[-1]].label))
    model.last.append(f"  {script}")
    return script


def _ask_acts(model: LocalModel, clause: Clause, noun: str) -> list[Act]:
    stops = named_places(clause.text)
    if len(stops) > 1 and stops[0][0] == stops[1][0] == "to":  # "left to right"
        stops[0] = "from", stops[0][1]
    verb = find_verb(clause.text)
    if clause.others and (action := _ask_together(model, clause, bool(stops))):
        pairs = [(who, clause.others[0]) for who in clause.subjects]
        if _PASSIVE.search(clause.text):
            pairs = [(clause.others[-1], who) for who in clause.subjects]
        return [Act(who, clause.beat, stops, action, target) for who, target in pairs]
    on_the_spot = verb.name if verb and verb.name in _ON_THE_SPOT else ""
    if _CROSSES_EDGE.search(clause.text):
        stops = _over_edge(stops, model.answer(examples.EDGE, clause.text, ["enters", "exits", "inside"]))
    if not on_the_spot and not _COMES_OR_GOES.search(clause.text) and all(role == "at" for role, _ in stops):
        way = _WAY_OF_VERB.get(verb.name if verb else "") or model.answer(
            examples.ALONE, f"{noun} {clause.text}", [way for way in _WAYS if not (verb and way == "still")]
        )
        stops = _in_lane(stops, _WAYS[way])
    return [Act(who, clause.beat, stops, on_the_spot, who) for who in clause.subjects]


def _ask_together(model: LocalModel, clause: Clause, has_places: bool) -> str:
    """The verb between a clause's subject and the other object in it, if there is one."""
    verb = find_verb(clause.text)
    if verb and not verb.solo:
        return verb.name
    if has_places or (verb and not verb.paired):
        return ""
    options = [name for name, entry in VERBS.items() if entry.paired and (not entry.solo or name == "circle")]
    return model.answer(examples.TOGETHER, clause.text, [*options, "none"]).removesuffix("none")


def _over_edge(stops: list[Stop], crossing: str) -> list[Stop]:
    if crossing == "inside":
        return stops
    entering = crossing == "enters"
    roles = ("from", "at") if entering else ("to", "at")
    named = [stop for stop in stops if stop[0] in roles and stop[1] != "center"][0 if entering else -1 :][:1]
    edge = f"off {named[0][1].split()[-1] if named else 'left' if entering else 'right'}"
    rest = [stop for stop in stops if stop not in named]
    return [("from", edge), *rest] if entering else [*rest, ("to", edge)]


def _in_lane(stops: list[Stop], way: list[Stop]) -> list[Stop]:
    """Joins "on the left" and "rises" into a climb from bottom left to top left. A place across the way overrules it."""
    if not stops or not way:
        return stops or way
    lane, path = stops[0][1], full_path(way)
    if len(stops) > 1 or lane not in ("left", "right", "top", "bottom") or lane in path:
        return stops
    corners = [f"{place} {lane}" if lane in ("left", "right") else f"{lane} {place}" for place in path]
    return [("from", corners[0]), *(("to", corner) for corner in corners[1:])]
