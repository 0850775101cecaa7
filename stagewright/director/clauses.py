"""Cuts a prompt into clauses and says whom each is about, given the phrases that name its objects."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from .wording import DETERMINERS, PICTURE, PREPOSITIONS, Phrase, named_places, noun_of, words_of

_BREAK = re.compile(
    r"([.,;:!?()\n]+|\b(?:and|but|while|whilst|as|then|before|afterwards?|after that|until|when|(?<!in )which|who)\b)",
    re.I,
)
_LATER = re.compile(r"\b(?:then|before|afterwards?|after that|finally)\b", re.I)
_SUBJECT_PRONOUN = re.compile(r"(?:it|he|she|they|both|that)\b(?!-)\s*", re.I)
_OBJECT_PRONOUN = re.compile(r"\b(?:it|them|him)\b|\bher$", re.I)
_MUTUAL = re.compile(r"\b(?:each other|one another|meets?$|meeting$|collides?$|colliding$)", re.I)
_VERB_NEXT = re.compile(rf" (?!({'|'.join(sorted(PREPOSITIONS))}|as|\w+wards)\b)(is|are|\w+s)\b", re.I)
_PRONOUN_LATER = re.compile(r" ?(?:by|at|in) the \w+ (?=(it|he|she|they)\b)", re.I)  # "by the end it is"
_GOES_ON = re.compile(r" (?:that |\w+ing\b)", re.I)  # as in "watches a bird flying"


class Mention(NamedTuple):
    start: int
    end: int
    who: int


@dataclass(frozen=True)
class Clause:
    """Objects are indices into the cast."""

    subjects: tuple[int, ...]
    text: str  # what is said of the subjects
    others: tuple[int, ...]  # whom else it speaks of
    beat: int  # how many times the prompt has said "then" so far


@dataclass(frozen=True)
class _Piece:
    link: str  # the marks and joining words before it
    start: int
    end: int
    mentions: list[Mention]


def mentions(text: str, labels: Sequence[str], known: Sequence[Mention] = ()) -> list[Mention]:
    """Those already known, then each label in full, then each "the ball" that refers to one by its noun alone."""
    found = list(known)
    for names in (labels, [noun_of(label) for label in labels]):
        for who, name in sorted(enumerate(names), key=lambda entry: -len(entry[1])):
            stem = re.escape(name.removesuffix("s"))
            for match in re.finditer(rf"\b(?:the )?{stem}(?:e?s)?\b", text, re.I):
                if not any(other.start < match.end() and match.start() < other.end for other in found):
                    found.append(Mention(*match.span(), who))
    return sorted(found)


def clauses(prompt: str, cast: Sequence[Phrase]) -> Iterator[Clause]:
    known = [Mention(phrase.start, phrase.end, who) for who, phrase in enumerate(cast)]
    found = mentions(prompt, [phrase.label for phrase in cast], known)
    subjects: tuple[int, ...] = ()
    others: tuple[int, ...] = ()
    waiting = False  # for a shared verb, as in "a duck and a swan glide"
    opening = ""  # words that wait for their subject, as in "on the left, a cat sits"
    for piece in _pieces(prompt, found):
        text, named = prompt[piece.start : piece.end].strip(), [mention.who for mention in piece.mentions]
        lead = prompt[piece.start : piece.mentions[0].start].strip() if named else text
        if subjects and _continues(piece, lead):
            refers_to_other = re.search(r"\b(which|who)\b", piece.link, re.I) or re.match(r"it\b", lead)
            if others and refers_to_other:
                subjects, others = others[-1:], subjects
        elif named:
            shares = waiting and not re.search(r"[.;!?]|while|\bas\b", piece.link)
            subjects, others = (*(subjects if shares else ()), named.pop(0)), ()
            text = prompt[piece.mentions[0].end : piece.end].strip()
            opening += f" {lead}" if _is_setting(lead) else ""
        else:
            subjects, opening = (), text if _is_setting(text) else ""
            continue
        text = text[pronoun.end() :] if (pronoun := _SUBJECT_PRONOUN.match(text)) else text
        if _MUTUAL.search(text):
            subjects, named = subjects[:1], [subjects[-1]]
        elif _OBJECT_PRONOUN.search(text):
            before = [m.who for m in found if m.end <= piece.start and m.who not in subjects]
            named = [*(others[:1] or before[-1:]), *named]
        others, waiting = tuple(named), not text
        if text or opening:
            yield Clause(subjects, f"{text} {opening}".strip(), others, len(_LATER.findall(prompt, 0, piece.end)))
        opening = ""


def _is_setting(words: str) -> bool:
    """Whether words before a subject say where or when it is, as "on the left" does."""
    return bool(re.match(r"(on|at|in|from|start\w*|begin\w*|half\w*|mid\w*)\b", words, re.I)) and len(words.split()) < 8


def _continues(piece: _Piece, lead: str) -> bool:
    """Whether a piece goes on about the last subject. `lead` is what it says before it mentions any object."""
    words = words_of(lead.lower())
    if not words or words[0] in DETERMINERS - {"both"} or "camera" in words:
        return False
    if _SUBJECT_PRONOUN.match(lead):
        return True
    if re.search(r"[.;!?\n]", piece.link):
        return not piece.mentions and bool(_LATER.search(piece.link))
    if piece.mentions:
        return words[0] not in PREPOSITIONS and not words[-1].endswith("ly") and PICTURE.isdisjoint(words[:2])
    # After a bare comma come style notes, such as "soft light", as often as further actions.
    return piece.link.strip() != "," or words[0].endswith(("s", "ing")) or bool(named_places(lead))


def _pieces(prompt: str, found: list[Mention]) -> Iterator[_Piece]:
    start, link = 0, ""
    for index, part in enumerate(_BREAK.split(prompt)):
        end = start + len(part)
        if preamble := _PRONOUN_LATER.match(part):
            start += preamble.end()
        if index % 2 or not part.strip():
            link += part
        else:
            inside = [mention for mention in found if start <= mention.start < end]
            for place, mention in enumerate(inside[1:], start=1):
                preceding = words_of(prompt[start : mention.start].lower())[-1:]
                if _GOES_ON.match(prompt, mention.end) and preceding not in (["with"], ["in"], ["on"]):
                    yield _Piece(link, start, mention.end, inside[: place + 1])
                    link, start, inside = ".", mention.start, inside[place:]
                    break
                if _VERB_NEXT.match(prompt, mention.end):  # "a girl holding a kite runs"
                    yield _Piece(link, start, mention.end, inside[: place + 1])
                    link, start, inside = " and ", mention.end, inside[place + 1 :]
                    break
            yield _Piece(link, start, end, inside)
            link = ""
        start = end
