"""Planning with a small model, which cannot be trusted with a whole plan and so makes one short choice at a time.

It picks the objects out of the prompt, says what kind each is, and gives a stage direction for each clause. It is
offered only what the words allow: labels are the prompt's own, a named place cannot be swapped for another, and an
entry or exit is on offer only where the clause speaks of coming or going.
"""

import re
from collections import defaultdict
from dataclasses import dataclass

from ..errors import StagewrightError
from ..scene.verbs import VERBS, find_verb
from . import interview_examples as examples
from .builtin import LocalModel
from .clauses import Clause, clauses
from .plan import Period, Plan, PlannedObject, PlannedRelation
from .wording import Phrase, named_places, phrases, slug, words_of

_MOST_PHRASES = 12
_SIZE_OF_KIND = {
    "person": "tall",
    "animal": "medium",
    "shape": "medium",
    "item": "medium",
    "insect": "small",
    "vehicle": "wide",
    "furniture": "wide",
    "structure": "tall",
}
_SIZE_WORDS = dict.fromkeys("tiny small little miniature".split(), "small") | dict.fromkeys(
    "big large huge giant enormous massive".split(), "large"
)
_SEEN = {"first half": Period(end=0.5), "second half": Period(start=0.5)}
_ON_THE_SPOT = ("jump", "bounce", "rotate", "grow", "shrink")
_CROSSES_EDGE = re.compile(
    r"\b(enter|exit|leav|arriv|depart|comes? in|coming in|in from|off.?screen"
    r"|(into|out of|off) (the )?(view|frame|shot|picture|screen|scene|sight)|(out|off) (to|on|at|through) the)",
    re.I,
)
_COMES_OR_GOES = re.compile(
    r"\b((dis)?appear|vanish|(in)?visible|seen|gone|present|absent|show(s|ing)? up|pops?|fades?)", re.I
)
_OPPOSITE = {"left": "right", "right": "left", "top": "bottom", "bottom": "top", "center": "left"}


@dataclass(frozen=True)
class _Step:
    word: str  # at, from, to, moves, seen or a verb
    detail: str = ""  # a place, a period, or the id of the verb's target
    beat: int = 0


def interview(model: LocalModel, prompt: str) -> Plan:
    prompt = " ".join(prompt.split())
    kinds = {phrase: _ask_kind(model, phrase.label) for phrase in ask_cast(model, prompt, list(phrases(prompt)))}
    cast = [phrase for phrase, kind in kinds.items() if kind != "scenery"] or list(kinds)
    ids: list[str] = []
    for phrase in cast:
        ids.append(slug(phrase.label, ids))
    steps: dict[str, list[_Step]] = defaultdict(list)
    model.last = [f"{prompt}\n  {[(p.label, k) for p, k in kinds.items()]}"]
    for clause in clauses(prompt, cast):
        directions = _ask_steps(model, clause, cast, ids)
        model.last.append(f"  {clause} {directions}")
        for subject in clause.subjects:
            steps[ids[subject]] += [_Step(word, detail, clause.beat) for word, detail in directions]
    objects = [_object(name, phrase, kinds[phrase], steps[name]) for name, phrase in zip(ids, cast, strict=True)]
    relations = [
        PlannedRelation(source=name, action=step.word, target=step.detail or name)
        for name in ids
        for step in steps[name]
        if step.word in VERBS
    ]
    return Plan(objects=tuple(objects), relations=tuple(relations))


direct_cast = None


def ask_cast(model: LocalModel, prompt: str, offered: list[Phrase]) -> list[Phrase]:
    if not offered:
        raise StagewrightError(f"prompt is {prompt!r:.80}, which names no object. Say who is in the shot.")
    text, cast = f"{examples.CAST}Shot: {prompt}\nList:", []
    while offered and len(cast) < _MOST_PHRASES:
        options = {f" {prompt[p.start : p.end]}{end}": p for p in reversed(offered) for end in ";."}
        text += (choice := model.choose("cast", text, list(options)))
        cast.append(picked := options[choice])
        offered = [] if choice.endswith(".") else [p for p in offered if p.start >= picked.end]
    return cast


def _ask_kind(model: LocalModel, label: str) -> str:
    kinds = [f" {kind}" for kind in (*_SIZE_OF_KIND, "scenery")]
    return model.choose("kinds", f"{examples.KINDS}{label}:", kinds).strip()


def _ask_steps(model: LocalModel, clause: Clause, cast: list[Phrase], ids: list[str]) -> list[tuple[str, str]]:
    places = named_places(clause.text)
    offered: dict[str, list[tuple[str, str]]] = {}
    if len(places) > 1:
        return [("at", place) for place in places]
    if places:
        offered |= {f"{word} {places[0]}": [(word, places[0])] for word in ("at", "from", "to")}
    else:
        offered |= {"still": [], "moves": [("moves", "")], "goes up": [("to", "top")], "goes down": [("to", "bottom")]}
        offered |= {verb: [(verb, "")] for verb in _ON_THE_SPOT}
    for other in clause.others[:1]:
        noun = words_of(cast[other].label)[-1]
        if (verb := find_verb(clause.text)) and not verb.solo:
            return [(verb.name, ids[other])]
        offered |= {f"{name} {noun}": [(name, ids[other])] for name, verb in VERBS.items() if not verb.solo}
    if _CROSSES_EDGE.search(clause.text):
        side = places[0].split()[-1] if places and places != ["center"] else ""
        offered[f"enters {side}".strip()] = [("from", f"off {side or 'left'}")]
        offered[f"exits {side}".strip()] = [("to", f"off {side or 'right'}")]
    if _COMES_OR_GOES.search(clause.text):
        offered |= {f"seen {period}": [("seen", period)] for period in _SEEN}
    subject = cast[clause.subjects[-1]]
    line = f"{'a ' * (subject.count == 1)}{words_of(subject.label)[-1]} {clause.text} ="
    return offered[model.choose("steps", examples.STEPS + line, [f" {step}\n" for step in offered]).strip()]


def _path(steps: list[_Step]) -> list[str]:
    stops = [step for step in steps if step.word in ("at", "from", "to")]
    if not stops:
        return ["left", "right"] if any(step.word == "moves" for step in steps) else []
    path = [step.detail for step in stops]
    across = "center" if path[0].startswith("off") else " ".join(_OPPOSITE[word] for word in path[0].split())
    if stops[0].word == "to":
        return [across, *path]
    return [*path, across] if len(stops) == 1 and stops[0].word == "from" else path


def _object(name: str, phrase: Phrase, kind: str, steps: list[_Step]) -> PlannedObject:
    stated = [_SIZE_WORDS[word] for word in words_of(phrase.label.lower()) if word in _SIZE_WORDS]
    return PlannedObject(
        id=name,
        label=phrase.label,
        count=phrase.count or 1,
        size=stated[0] if stated else _SIZE_OF_KIND.get(kind, "medium"),
        path=tuple(_path(steps)),
        visible=next((_SEEN[step.detail] for step in steps if step.word == "seen"), Period()),
    )
