"""Cuts a prompt into clauses and says whom each is about, given the phrases that name its objects."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from .wording import Phrase, words_of

_BREAK = re.compile(
    r"[.,;:!?()]|\b(?:and|but|while|whilst|as|then|before|afterwards?|after that|until|when|which|who)\b", re.I
)
_LATER = re.compile(r"\b(?:then|before|afterwards?|after that|finally|later)\b", re.I)
_PRONOUN = re.compile(r"\b(?:it|them|him|her|each other|one another)\b", re.I)

Mention = tuple[int, int, int]  # its start and end in the prompt, and the object


@dataclass(frozen=True)
class Clause:
    """Objects are indices into the cast."""

    subjects: tuple[int, ...]
    text: str  # what is said of the subjects
    others: tuple[int, ...]  # whom else it mentions
    beat: int  # how many times the prompt has said "then" so far


def clauses(prompt: str, cast: Sequence[Phrase]) -> Iterator[Clause]:
    known = [(phrase.start, phrase.end, index) for index, phrase in enumerate(cast)]
    found = mentions(prompt, [phrase.label for phrase in cast], known)
    subjects: tuple[int, ...] = ()
    listed: tuple[int, ...] = ()  # objects that wait for a shared verb, as in "a duck and a swan glide"
    others: tuple[int, ...] = ()
    opening = ""  # words that wait for their subject, as in "on the left, a cat sits"
    for start, end in _pieces(prompt, found):
        inside = [mention for mention in found if start <= mention[0] < end]
        words = prompt[start:end].strip()
        lead = prompt[start : inside[0][0]].strip() if inside else words
        continues = subjects and lead and not listed and not prompt[:start].rstrip().endswith(tuple(".!?;"))
        if inside and not (continues and not re.match(r"(on|at|in|from|to)\b", lead, re.I)):
            subjects, others = (*listed, inside[0][2]), tuple(index for _, _, index in inside[1:])
            words = prompt[inside[0][1] : end].strip()
            if re.match(r"(on|at|in|from) the\b", lead, re.I):
                opening = lead
            listed = () if words else subjects
        elif not inside and re.match(r"(on|at|in|from) the\b", words, re.I) and prompt[end : end + 1] == ",":
            opening = words
            continue
        else:
            relative = prompt[:start].endswith(("which", "who"))
            if others and (relative or (continues and re.match(r"it\b", words))):
                subjects, others = others[-1:], subjects
            words = re.sub(r"^(it|he|she|they|both)\b\s*", "", words, flags=re.I)
            earlier, others, listed = others, tuple(index for _, _, index in inside), ()
            if _PRONOUN.search(words):
                others = (*earlier[:1], *others)
        if subjects and (words or opening):
            if not others and _PRONOUN.search(words):
                others = _referent(words, subjects, [index for at, _, index in found if at < start])
            beat = len(_LATER.findall(prompt[:end]))
            yield Clause(subjects, f"{words} {opening}".strip(), others, beat)
            opening = ""


def _referent(words: str, subjects: tuple[int, ...], before: list[int]) -> tuple[int, ...]:
    if re.search(r"each other|one another", words):
        return subjects[-1:]
    return tuple(index for index in before if index not in subjects)[-1:]


def mentions(prompt: str, labels: Sequence[str], known: Sequence[Mention]) -> list[Mention]:
    """Those already known, then each label in full, then each "the ball" that refers to one by its noun alone."""
    found = list(known)
    for names in (labels, [(words_of(label) or [label])[-1] for label in labels]):
        for index, name in sorted(enumerate(names), key=lambda entry: -len(entry[1])):
            for match in re.finditer(rf"\b(?:the )?{re.escape(name)}(?:e?s)?\b", prompt, re.I):
                if not any(start < match.end() and match.start() < end for start, end, _ in found):
                    found.append((*match.span(), index))
    return sorted(found)


def _pieces(prompt: str, mentions: list[tuple[int, int, int]]) -> Iterator[tuple[int, int]]:
    start = 0
    for cut in [*_BREAK.finditer(prompt), None]:
        end = cut.start() if cut else len(prompt)
        if prompt[start:end].strip():
            yield start, end
        start = cut.end() if cut else end
