"""What a prompt says outright: its words, the phrases that could name an object, and the places that it names."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

_IDEOGRAPH = "\u3040-\u30ff\u4e00-\u9fff"  # written without spaces, so each counts as a word
_WORD = re.compile(rf"[{_IDEOGRAPH}]|[^\W{_IDEOGRAPH}]+(?:['\u2019-][^\W{_IDEOGRAPH}]+)*")
_NUMBERS = "one two three four five six seven eight nine ten eleven twelve".split()
_COUNTS = {"a": 1, "an": 1, "another": 1, "single": 1, "both": 2, "few": 3, "several": 4, "dozen": 12, "twenty": 20}
_COUNTS |= {word: number for number, word in enumerate(_NUMBERS, start=1)}
_GROUPS = {"pair": 2, "couple": 2, "trio": 3} | dict.fromkeys("group flock herd school pack swarm crowd".split(), 5)
_DETERMINERS = {*_COUNTS, *"the some many its his her their my your our this that these those each other".split()}
_JOINERS = set(
    "and or but while as then when until before after so of in on at to from with by into onto over under above below "
    "behind beside near past across along around through towards toward between off out up down away for is are was "
    "were be which who where there it they he she them not no".split()
)
# Words for the picture itself and its parts. A phrase that ends in one names nothing in it.
_PICTURE = set(
    "video clip film footage animation shot scene view frame screen picture image camera background foreground "
    "left right top bottom middle center centre side corner edge half".split()
)
_LONGEST_LABEL = 4
_ROW, _COLUMN = "top|upper|bottom|lower", "left|right"
_PLACE = re.compile(
    rf"\b(?:(?P<row>{_ROW})[ -](?P<column>{_COLUMN})|(?P<side>{_COLUMN}|top|bottom)(?:wards?|most)?"
    r"|center|centre|middle)\b(?!-(?!to\b|hand\b))",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Phrase:
    """A run of words that could name an object. It stands at prompt[start:end], with its determiner."""

    start: int
    end: int
    label: str
    count: int | None  # as stated


def phrases(prompt: str) -> Iterator[Phrase]:
    words = list(_WORD.finditer(prompt))
    plain = [word[0].lower() for word in words]
    for first, word in enumerate(words):
        opener = plain[first - 1] if first and prompt[words[first - 1].end() : word.start()] == " " else ""
        count = int(opener) if opener.isdecimal() and len(opener) < 4 else _COUNTS.get(opener)
        start = words[first - 1].start() if count or opener in _DETERMINERS else word.start()
        if opener == "of" and first > 1:
            count = _GROUPS.get(plain[first - 2])
        for last in range(first, min(first + _LONGEST_LABEL, len(words))):
            gap = prompt[words[last - 1].end() : words[last].start()] if last > first else ""
            if plain[last] in _JOINERS or plain[last] in _DETERMINERS or plain[last].isdecimal() or gap.strip():
                break
            is_group = plain[last] in _GROUPS and plain[last + 1 : last + 2] == ["of"]
            if plain[last] not in _PICTURE and not is_group:
                yield Phrase(start, words[last].end(), prompt[word.start() : words[last].end()], count)


def named_places(text: str) -> list[str]:
    """The plan's names for the places in the text, in the order of travel."""
    places: list[str] = []
    for match in _PLACE.finditer(text):
        place = (match["side"] or "center").lower()
        if match["row"]:
            place = f"{'top' if match['row'].lower() in ('top', 'upper') else 'bottom'} {match['column'].lower()}"
        is_origin = re.search(r"\bfrom (the |its )?(far )?$", text[: match.start()], re.IGNORECASE)
        places.insert(0 if is_origin and len(places) == 1 else len(places), place)
    return places


def words_of(text: str) -> list[str]:
    return _WORD.findall(text)


def slug(label: str, taken: Collection[str]) -> str:
    """An id for an object with this label."""
    stem = "_".join(words_of(label.lower())) or "object"
    return next(name for n in range(1, len(taken) + 2) if (name := stem if n == 1 else f"{stem}_{n}") not in taken)
