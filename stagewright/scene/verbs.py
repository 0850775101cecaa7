"""From an action as people write it ("gets pushed by", "walks slowly to the left") to verbs and their details."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache

from .acts import Verb
from .geometry import DOWN, LEFT, RIGHT, UP, unit
from .vocabulary import VERBS

__all__ = ["VERBS", "Phrase", "Verb", "find_verb", "read_action", "words_of"]

_MOST_WORDS = 40
_MOST_CLAUSES = 4


def _table(text: str) -> dict[str, str]:
    """ "meaning: one, two; ..." -> {"one": "meaning", "two": "meaning", ...}"""
    rows = (row.split(": ") for row in text.split("; "))
    return {form: meaning for meaning, forms in rows for form in forms.split(", ")}


_PAST = _table(
    "hold: held; throw: threw, thrown; catch: caught; run: ran; fall: fell, fallen; fly: flew, flown; "
    "swim: swam, swum; rise: rose, risen; grow: grew, grown; shrink: shrank, shrunk; slide: slid; meet: met; "
    "flee: fled; sit: sat; stand: stood; take: took, taken; strike: struck; go: went, gone; come: came; "
    "ride: rode, ridden; drive: drove, driven; sink: sank, sunk; spin: spun; creep: crept; bring: brought; "
    "lead: led; leap: leapt; lay: laid; fling: flung; shoot: shot; get: got; hide: hid, hidden; wear: wore, worn; "
    "bite: bitten; sleep: slept; speed: sped; spring: sprang; dive: dove; lie: lying"
)
# What a way of getting about means with these words after it. The first that fits counts.
_WITH_ANOTHER = _table(
    "pass in front of: in front; pass behind: behind, under, beneath; flee: away, from, off, out; chase: after; "
    "circle: around, round, circles; jump over: over, above; pass in front of: past, across, along, through, by; "
    "go into: inside; hit: into, against; jump on: onto, on, upon; follow: with, alongside; "
    "approach: to, toward, towards, at, near, closer, beside"
)
_BY_ITSELF = _table(
    "stay: in place, on the spot; circle: around, round, circle, circles, loop; shrink: from the camera, "
    "from camera, from the viewer, distance; grow: camera, viewer, closer; go to the centre: to the centre, "
    "to the center, to the middle, towards the centre, toward the center; leave: out of, off, out, offscreen; "
    "enter: into view, into frame, into the frame, into the scene, into the shot, in from"
)
_LAST_BEFORE_AN_OBJECT = {*_WITH_ANOTHER, "of"} - {"away", "off", "out", "across"}
_DIRECTIONS = {
    f"{word}{ending}": direction
    for words, direction in (
        ("left west counter anti counterclockwise anticlockwise", LEFT),
        ("right east", RIGHT),
        ("up upper top north above sky", UP),
        ("down lower bottom south below", DOWN),
    )
    for word in words.split()
    for ending in ("", "ward", "wards")
}
_PACES = _table("0.55: slowly, slightly, gently, little, bit, barely; 1.5: quickly, fast, rapidly, hard, far, high")
_THERE_AND_BACK = ("back and forth", "to and fro", "up and down", "left and right", "side to side", "and back")
_ARTICLES = {"a", "an", "the", "its", "his", "her", "their"}
_NEGATIONS = {"not", "never", "t", "no", "without"}  # "doesn't" ends in the word "t"
_JOINS = {"and", "then", "while", "as", "before"}


@dataclass(frozen=True)
class Phrase:
    verb: Verb
    passive: bool = False
    direction: complex = 0j
    pace: float = 1
    returns: bool = False


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", text[: 20 * _MOST_WORDS].lower())[:_MOST_WORDS]


@cache
def _lexicon() -> tuple[dict[str, str], dict[str, list[tuple[str, Verb]]]]:
    """Each form's stem, and each stem's verbs by the words that must follow it, longest first."""
    senses: dict[str, list[tuple[str, Verb]]] = {}
    for verb in VERBS.values():
        for form in filter(None, (verb.name, *verb.also.split(", "))):
            stem, _, rest = form.partition(" ")
            senses.setdefault(stem, []).append((rest, verb))
    stems = dict(_PAST)
    for stem, options in senses.items():
        options.sort(key=lambda option: -len(option[0]))
        roots = (stem, stem.removesuffix("e"), stem + stem[-1], stem.removesuffix("y") + "i")
        stems |= {root + ending: stem for root in roots for ending in ("es", "ed", "ing")} | {f"{stem}s": stem}
    return stems | {stem: stem for stem in senses}, senses


def _has(words: list[str], phrase: str) -> bool:
    return f" {phrase} " in f" {' '.join(words)} "


def _direction(words: list[str]) -> complex:
    """ "from the left", "left to right" and "to the right" are all rightwards."""
    origin, goal, leaving = 0j, 0j, False
    for word in words:
        if word == "from":
            leaving = True
        elif word in ("to", "toward", "towards"):
            origin, goal, leaving = origin or goal, 0j, False
        elif leaving:
            origin += _DIRECTIONS.get(word, 0)
        else:
            goal += _DIRECTIONS.get(word, 0)
    return unit(goal - origin if goal else 0j if "to" in words and "from" not in words else -origin)


def _clauses(words: list[str], names: Collection[str]) -> Iterator[tuple[list[str], list[str]]]:
    """(the words before a verb, the verb and the words after it), for each verb that the action strings together."""
    stems, _ = _lexicon()
    places = [
        place
        for place, word in enumerate(words)
        if word in stems and not (place and words[place - 1] in _ARTICLES) and _sense(words[place:])
    ]
    places = [place for place in places if words[place] not in names] or places
    starts = places[:1] + [at for at in places[1:] if words[at - 1] in _JOINS or words[at].endswith("ing")]
    for start, stop in zip(starts[:_MOST_CLAUSES], [*starts[1:], len(words)], strict=False):
        yield words[max(start - 3, 0) : start], words[start:stop]


def _sense(words: list[str]) -> tuple[str, Verb] | None:
    stems, senses = _lexicon()
    return next((sense for sense in senses[stems[words[0]]] if not sense[0] or _has(words[1:], sense[0])), None)


def _qualified(verb: Verb, rest: list[str], solo: bool) -> Verb:
    """The verb that a way of getting about becomes: "runs away from" is to flee, and "runs in" to enter."""
    if not (verb.gait or verb.name in ("jump", "pass in front of")):
        return verb
    if solo and rest[:1] == ["in"] and not _has(rest, "place") and not {"circle", "circles"} & set(rest):
        return VERBS["enter"] if len(rest) == 1 or rest[1] == "from" else verb
    name = next((name for form, name in (_BY_ITSELF if solo else _WITH_ANOTHER).items() if _has(rest, form)), "")
    return VERBS[name] if name and not (solo and verb.name == "jump" and name in ("stay", "circle")) else verb


def _phrase(before: list[str], clause: list[str], solo: bool) -> Phrase | None:
    sense = _sense(clause)
    if sense is None:
        return None
    particles, named = sense
    if _NEGATIONS & set(before):
        return Phrase(VERBS["stay"])
    rest = [word for word in clause[1:] if word not in particles.split()]
    acted_on = bool({"is", "was", "are", "gets", "got", "being"} & set(before))
    goes_by = named.gait or named.name == "pass in front of"
    passive = "by" in rest and not clause[0].endswith(("ing", "s")) and (acted_on or not goes_by)
    verb = named if passive else _qualified(named, rest, solo)
    if not (verb.solo if solo else verb.paired and not verb.gait):
        transitive = verb.name != "move" or clause[0].startswith(("mov", "shift"))  # one moves a box, but goes to it
        verb = VERBS.get(verb.otherwise, verb) if transitive else VERBS["approach"]
    turning = next((form for form in _THERE_AND_BACK if _has(rest, form)), "")
    direction = _direction(turning.split()[:1] if turning and turning != "and back" else rest)
    if not (verb.solo or verb.steers or verb.name == "turn" or "of" in rest):  # "walks up to" names no side
        direction = 0j
    if verb.direction:
        direction = unit(verb.direction + direction.real)
    pace = next((float(_PACES[word]) for word in before + rest if word in _PACES), 1)
    return Phrase(verb, passive, direction, pace, bool(turning) and verb.gait)


def read_action(action: str, solo: bool, names: Collection[str] = ()) -> list[Phrase]:
    """What an action asks for, in order. `names` are words that name the parties, such as "circle" or "fly"."""
    words = words_of(action)
    phrases = [phrase for clause in _clauses(words, names) if (phrase := _phrase(*clause, solo))]
    if not phrases and solo and words and all(word in _DIRECTIONS or word in ("to", "from", "the") for word in words):
        return [Phrase(VERBS["move"], direction=_direction(words))]
    # In "runs up and pushes" and "stands holding", the other verb says it all.
    telling = [phrase for phrase in phrases if phrase.verb.name not in ("stay", "approach")]
    return phrases if solo else (telling or phrases)[:1]


def find_verb(action: str, solo: bool | None = None) -> Verb | None:
    """The verb that an action names, in any ordinary form. Where `solo` is not given, the wording decides."""
    if solo is None:
        words = words_of(action)
        awaits_object = words and words[-1] in _LAST_BEFORE_AN_OBJECT
        solo = not awaits_object and all(
            sense[1].solo for _, clause in _clauses(words, ()) if (sense := _sense(clause))
        )
    return next((phrase.verb for phrase in read_action(action, solo)), None)
