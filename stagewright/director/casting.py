"""A small model finds a prompt's objects: it cuts each run of words down to a name, and says what kind of thing it is."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..errors import StagewrightError
from ..scene.verbs import find_verb
from . import interview_examples as examples
from .builtin import LocalModel
from .wording import DETERMINERS, PICTURE, Phrase, noun_of, phrase_runs, words_of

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
_NOT_OBJECTS = ("place", "effect", "style", "clothing", "body part")
_SIZE_WORDS = dict.fromkeys("tiny small little miniature".split(), "small")
_SIZE_WORDS |= dict.fromkeys("big large huge giant enormous massive".split(), "large")
_IRREGULAR_PLURALS = ("men", "children", "people", "mice", "geese")
_UNSTATED_PLURAL = 3
_BEFORE_VERB = re.compile(r"\b(is|are|was|were|be|can|will|it|he|she|they|which|who|then|that) $", re.I)
_BEFORE_SETTING = re.compile(r"\b(in|inside|across|along|through|wearing) $", re.I)
_DETERMINER_NEXT = re.compile(r" (an?|the|his|her|its|their|it|them)\b", re.I)
_MORE_ADJECTIVES = re.compile(rf"(,| and) (?!({'|'.join(sorted(DETERMINERS))})\b)\w+ \w+", re.I)


@dataclass(frozen=True)
class Role:
    phrase: Phrase
    size: str

    @property
    def count(self) -> int:
        return self.phrase.count or (_UNSTATED_PLURAL if _is_plural(noun_of(self.phrase.label)) else 1)


def ask_cast(model: LocalModel, prompt: str) -> list[Role]:
    named: list[tuple[Phrase, str]] = []
    passed: Phrase | None = None  # the last run, if it named nothing: "two small" in "two small, brown dogs"
    for run in phrase_runs(prompt):
        options = _possible_names(prompt, run)
        if not options or any(_refers_back(prompt, phrase, [earlier for earlier, _ in named]) for phrase in options):
            continue
        phrase, kind = _ask_name(model, prompt, run, options)
        if passed and not passed.is_bare and phrase.is_bare and prompt[passed.end : phrase.start] in (", ", " and "):
            phrase = replace(phrase, start=passed.start, count=passed.count)
        passed = None if kind else phrase
        if kind:
            named.append((phrase, kind))
    cast = [(phrase, kind) for phrase, kind in named if _takes_part(prompt, phrase, kind)] or named[:1]
    if not cast:
        raise StagewrightError(f"prompt is {prompt!r:.80}, in which the llm finds no object. Say who is in the shot.")
    return [Role(phrase, _size(phrase.label, kind)) for phrase, kind in cast]


def _is_plural(word: str) -> bool:
    return word.endswith(("s", *_IRREGULAR_PLURALS)) and not word.endswith(("ss", "us", "is", "'s"))


def _possible_names(prompt: str, run: list[Phrase]) -> list[Phrase]:
    """The beginnings of a run that English allows to be a name."""
    if run[0].is_bare and _BEFORE_VERB.search(prompt, max(run[0].start - 12, 0), run[0].start):
        return []
    words = [noun_of(phrase.label) for phrase in run]
    ends = len(run) - bool(_DETERMINER_NEXT.match(prompt, run[-1].end))  # "a dog pushes" the ball
    for index, word in enumerate(words):
        if word in PICTURE and (index or word == "camera" or len(run) == 1 or _is_plural(words[1])):
            # "a wide shot" names nothing, but "a ball rolls left" does
            ends = min(ends, index if any(map(_is_plural, words[:index])) or index > 1 else 0)
        elif index and run[0].count == 1 and _is_plural(word) and find_verb(word):  # "a ball rolls"
            ends = min(ends, index)
        elif index and _is_plural(words[index - 1]) and find_verb(word):  # "leaves fall"
            ends = min(ends, index)
    names = [phrase for phrase, word in zip(run[:ends], words, strict=False) if word not in PICTURE]
    agreeing = [p for p in names if p.count is not None and _is_plural(noun_of(p.label)) == (p.count > 1)]
    return agreeing or names


def _takes_part(prompt: str, phrase: Phrase, kind: str) -> bool:
    """Not if it is where the others are or what they wear, or one of the tags that set a prompt's style."""
    if kind not in _SIZE_OF_KIND or _BEFORE_SETTING.search(prompt, max(phrase.start - 12, 0), phrase.start):
        return False
    is_tag = phrase.is_bare and not _is_plural(noun_of(phrase.label)) and not re.match(r" ?\w", prompt[phrase.end :])
    return not is_tag or kind in ("person", "animal", "vehicle")


def _refers_back(prompt: str, phrase: Phrase, earlier: Sequence[Phrase]) -> bool:
    words = set(words_of(phrase.label.lower()))
    return prompt[phrase.start : phrase.end].lower().startswith("the ") and any(
        noun_of(other.label) == noun_of(phrase.label) and words <= set(words_of(other.label.lower())) for other in earlier
    )


def _ask_name(model: LocalModel, prompt: str, run: list[Phrase], options: list[Phrase]) -> tuple[Phrase, str]:
    """The kind is empty if the run names nothing."""
    answers = {
        f"{phrase.label.lower()} ({kind})": (phrase, kind)
        for phrase in options
        for kind in (*_SIZE_OF_KIND, *_NOT_OBJECTS)
    }
    fragment = prompt[run[0].start : run[-1].end]
    more = _MORE_ADJECTIVES.match(prompt, run[-1].end) if len(run) == 1 else None
    if run[0].is_bare or more:
        answers["nothing"] = run[-1], ""
        fragment += more[0] if more else ""
    return answers[model.answer(examples.CAST, fragment.lower(), list(answers))]


def _size(label: str, kind: str) -> str:
    stated = (_SIZE_WORDS[word] for word in words_of(label.lower()) if word in _SIZE_WORDS)
    return next(stated, _SIZE_OF_KIND.get(kind, "medium"))
