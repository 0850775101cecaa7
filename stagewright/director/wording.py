"""What a prompt says outright: its words, the runs of them that could name an object, and the places that it names."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from .plan import place_name

_WORD = re.compile(r"\w+(?:['\u2019-]\w+)*")
_FOREIGN_OPENERS = set(
    "un una une uno um uma el los las le les la il der das ein eine een het dos tres deux zwei".split()
)
_NUMBERS = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen twenty"
).split()
_COUNTS = {"a": 1, "an": 1, "another": 1, "single": 1, "both": 2, "few": 3, "several": 4, "many": 6, "dozen": 12}
_COUNTS |= {word: number for number, word in enumerate(_NUMBERS, start=1)} | {"thirty": 30, "forty": 40, "fifty": 50}
_GROUPS = {"pair": 2, "couple": 2, "trio": 3} | dict.fromkeys(
    "group bunch family line row team fleet flock herd school pack swarm crowd lots".split(), 5
)
DETERMINERS = {*_COUNTS, *"the some its his her their my your our this these those each other no".split()}
PREPOSITIONS = set(
    "of in on at to from with by into onto over under above below beneath behind beside near past across along around "
    "through towards toward between against among inside outside during off out up down away for like without".split()
)
_JOINERS = PREPOSITIONS | set(
    "and or but while whilst as then when until before after so is are was were be can will has have which who where "
    "that there it they he she them him not only also "
    "halfway midway finally initially eventually later now gone".split()
)
# Words for the picture itself and its parts. A phrase that ends in one names nothing in it.
PICTURE = set(
    "video clip film footage animation shot close-up scene view frame screen picture image photo photograph portrait "
    "camera lens background foreground left right top bottom middle center centre side corner edge half "
    "start beginning end".split()
)
_LONGEST_LABEL = 5
_PLACE = re.compile(
    r"(?:\b(from|to|towards?|into|reach\w*|starts?|begins?|on|at|in|along|across|near)[ -]"
    r"(?:(?:the|its|their|his|her|far|very|screen|stage) )*)?"
    r"\b((?:top|upper|bottom|lower)[ -](?:left|right)|left|right|top|bottom|center|centre|middle"
    r"|(?:west|east|north|south)(?=ward|[,.]|$))(?:wards?|most)?\b"
    r"(?!-(?!to\b|hand\b)| (?:hand|foot|arm|leg|paw|wing|eye|away|next|behind|after|before|now)s?\b)",
    re.IGNORECASE,
)
_ROLES = {"from": "from"} | dict.fromkeys(("on", "at", "in", "along", "across", "near"), "at")
_ROLES |= dict.fromkeys(("start", "starts", "begin", "begins"), "at")


@dataclass(frozen=True)
class Phrase:
    """Words that could name an object. They stand at prompt[start:end], with their determiner."""

    start: int
    end: int
    label: str
    count: int | None  # as stated

    @property
    def is_bare(self) -> bool:
        """Whether it lacks a determiner, and so may well be no noun at all."""
        return self.count is None and self.end - self.start == len(self.label)


def phrase_runs(prompt: str) -> Iterator[list[Phrase]]:
    """For each run of content words, its beginnings: "a red", "a red ball", "a red ball rolls"."""
    words = list(_WORD.finditer(prompt))
    plain = [word[0].lower() for word in words]
    joined = [
        index > 0 and not prompt[words[index - 1].end() : word.start()].strip() for index, word in enumerate(words)
    ]
    content = [
        not (word in _JOINERS or word in DETERMINERS or word.isdecimal() or ("-" in word and named_places(word)))
        for word in plain
    ]
    for first in range(len(words)):
        if not content[first] or (joined[first] and content[first - 1]):
            continue
        before = plain[max(first - 2, 0) : first] if joined[first] else [""]
        count = int(before[-1][:9]) if before[-1].isdecimal() else _COUNTS.get(before[-1])
        start = words[first - 1 if count or before[-1] in DETERMINERS else first].start()
        count = _GROUPS.get(before[0]) if before[-1] == "of" else count
        run: list[Phrase] = []
        for last in range(first, min(first + _LONGEST_LABEL, len(words))):
            if not content[last] or (last > first and not joined[last]):
                break
            if plain[last] in _GROUPS and plain[last + 1 : last + 2] == ["of"]:
                run = []
                break
            run.append(
                Phrase(start, words[last].end(), prompt[words[first].start() : words[last].end()], count or None)
            )
        if run:
            yield run


def named_places(text: str) -> list[tuple[str, str]]:
    """Each place in the text, and whether something is "at" it, comes "from" it or goes "to" it."""
    return [
        (_ROLES.get(preposition.lower(), "to"), place_name(place))
        for preposition, place in _PLACE.findall(re.sub(r"\bon top of\b|\bmiddle of (an?|nowhere)\b", "", text))
    ]


def is_english(text: str) -> bool:
    """A rough test, enough to tell a prompt in another language from one with a foreign name in it."""
    letters = [letter for letter in text if letter.isalpha()]
    words = words_of(text.lower())
    opens_foreign = not _FOREIGN_OPENERS.isdisjoint(words[:1]) and _JOINERS.isdisjoint(set(words) - {"in", "as", "so"})
    return 2 * sum(map(str.isascii, letters)) >= len(letters) and not opens_foreign


def words_of(text: str) -> list[str]:
    return _WORD.findall(text)


def noun_of(label: str) -> str:
    return (words_of(label) or [label])[-1].lower()


def slug(label: str, taken: Collection[str]) -> str:
    """An id for an object with this label."""
    stem = "_".join(words_of(label.lower())) or "object"
    return next(name for n in range(1, len(taken) + 2) if (name := stem if n == 1 else f"{stem}_{n}") not in taken)
