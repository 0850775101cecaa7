"""Finds each label's tokens in a prompt, and appends the labels that it lacks."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ..errors import StagewrightError
from ..scene.wordiness import check_name, check_prompt
from ..steering.words import find_words, subject
from .pieces import UNKNOWN, Pieces, read_pieces


@dataclass(frozen=True)
class LabelledPrompt:
    text: str  # what to encode
    appended: list[str]  # the labels that the prompt lacked
    pieces: Pieces
    found: Mapping[str, tuple[int, ...]]  # by subject, among the pieces

    def positions(self, context_length: int) -> dict[str, tuple[int, ...]]:
        """By subject, among the vectors that the encoder made of `text`."""
        offset = self.pieces.offset(context_length)
        return {name: tuple(position + offset for position in own) for name, own in self.found.items()}


def _short(label: str) -> str:
    check_name(label, "The label")
    return label


def with_appended(prompt: str, missing: Iterable[str]) -> str:
    prompt = ", ".join(filter(None, [prompt.rstrip(" .,\r\n"), *missing]))
    check_prompt(prompt, "With the labels that it lacks, the prompt")
    return prompt


def find_labels(clip: Any, prompt: str, labels: Iterable[str]) -> LabelledPrompt:
    by_subject = {subject(label): label for label in map(_short, labels)}
    check_prompt(prompt)
    spellings = {name: b"".join(read_pieces(clip, name).spelled).decode(errors="replace") for name in by_subject}
    for name, spelling in spellings.items():
        if not spelling.strip(f" -{UNKNOWN}"):
            raise StagewrightError(
                f"clip has no words for the label {by_subject[name]!r}. Write it in a language that this text "
                "encoder reads, such as English."
            )
    pieces = read_pieces(clip, prompt)
    found = find_words(pieces.spelled, spellings)
    missing = [name for name in by_subject if name not in found]
    if missing:
        prompt = with_appended(prompt, missing)
        pieces = read_pieces(clip, prompt)
        found = find_words(pieces.spelled, spellings)
    if lost := [label for name, label in by_subject.items() if name not in found]:
        raise StagewrightError(f"The label {lost[0]!r} cannot be told apart in the prompt. Reword it in plain words.")
    return LabelledPrompt(prompt, [by_subject[name] for name in missing], pieces, found)
