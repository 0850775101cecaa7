"""A small model finds a prompt's objects: it cuts each run of words down to a name, and says what that is."""

import re
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..errors import StagewrightError
from ..scene.verbs import find_verb
from . import interview_examples as examples
from .builtin import LocalModel
from .wording import DETERMINERS, PICTURE, PREPOSITIONS, Phrase, noun_of, phrase_runs, words_of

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
_NOT_OBJECTS = ("place", "effect", "clothing", "body part")
_SIZE_WORDS = dict.fromkeys("tiny small little miniature".split(), "small")
_SIZE_WORDS |= dict.fromkeys("big large huge giant enormous massive".split(), "large")
_IRREGULAR_PLURALS = ("men", "children", "people", "mice", "geese")
_UNSTATED_PLURAL = 3
COLOURS = "black white grey gray red orange green blue yellow brown pink purple gold silver".split()
_BEFORE_VERB = re.compile(r"\b(is|are|was|were|be|can|will|it|he|she|they|which|who|then|that) $", re.I)
_BEFORE_SETTING = re.compile(r"\b(in|inside|across|along|through|down|cross\w*|wearing|without) $", re.I)
_WORN = re.compile(r"\b(wear\w*|dressed|in|with|his|her|its|their)\b", re.I)
_DETERMINER_NEXT = re.compile(r" (an?|the|his|her|its|their|it|them)\b", re.I)
_ONE_OF_THEM = re.compile(r"\b(one|another|the other)(?= (on|at|in|is|\w+s|\w+ing)\b)", re.I)
_MORE_ADJECTIVES = re.compile(rf"(,| and) (?!({'|'.join(sorted(DETERMINERS))}|then|and|which|who)\b)\w+ \w+", re.I)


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
    runs = deque(phrase_runs(prompt))
    while runs:
        run = runs.popleft()
        options = _possible_names(prompt, run)
        if not options or any(_refers_back(prompt, phrase, [earlier for earlier, _ in named]) for phrase in options):
            continue
        if run[0].is_bare and named and prompt[named[-1][0].end : run[0].start] == " of ":  # "a cup of tea"
            continue
        if (phrase := _ask_name(model, prompt, run, options)) is None:
            passed = run[-1]
            continue
        runs.extendleft(_bare_object(prompt, run[run.index(phrase) + 1 :]))
        if passed and not passed.is_bare and phrase.is_bare and prompt[passed.end : phrase.start] in (", ", " and "):
            phrase = replace(phrase, start=passed.start, count=passed.count)
        kinds = [*_SIZE_OF_KIND, *_NOT_OBJECTS, *(["style"] if phrase.is_bare else [])]
        named.append((phrase, model.answer(examples.KINDS, phrase.label.lower(), kinds)))
    cast = [(phrase, kind) for phrase, kind in named if _takes_part(prompt, phrase, kind)] or named[:1]
    if not cast:
        raise StagewrightError(f"prompt is {prompt!r:.80}, in which the llm finds no object. Say who is in the shot.")
    return _singled_out(prompt, [Role(phrase, _size(phrase.label, kind)) for phrase, kind in cast])


def _bare_object(prompt: str, rest: list[Phrase]) -> list[list[Phrase]]:
    """A further run, if what follows a name is a verb and its object, as in "a dog chases cats"."""
    if len(rest) < 2:
        return []
    verb, start = find_verb(noun_of(rest[0].label)), rest[0].end + 1
    if not (verb and not verb.solo) and not _is_plural(noun_of(rest[-1].label)):
        return []
    return [[Phrase(start, phrase.end, prompt[start : phrase.end], None) for phrase in rest[1:]]]


def _is_plural(word: str) -> bool:
    return word.endswith(("s", *_IRREGULAR_PLURALS)) and not word.endswith(("ss", "us", "is", "'s"))


def _possible_names(prompt: str, run: list[Phrase]) -> list[Phrase]:
    """The beginnings of a run that English allows to be a name."""
    if run[0].is_bare and _BEFORE_VERB.search(prompt, max(run[0].start - 12, 0), run[0].start):
        return []
    words = [noun_of(phrase.label) for phrase in run]
    is_verb = words[0].endswith(("ing", "ly", "wards")) or (_is_plural(words[0]) and find_verb(words[0]))
    if len(run) == 1 and run[0].is_bare and run[0].start and is_verb:
        return []
    ends = len(run) - bool(_DETERMINER_NEXT.match(prompt, run[-1].end))  # "a dog pushes" the ball
    for index, word in enumerate(words):
        if word in PICTURE and (index or word == "camera" or len(run) == 1 or _is_plural(words[1])):
            # "a wide shot" names nothing, but "a ball rolls left" does
            ends = min(ends, index if any(map(_is_plural, words[:index])) or index > 1 else 0)
        elif index and find_verb(word) and (_is_plural(words[index - 1]) or (run[0].count == 1 and _is_plural(word))):
            ends = min(ends, index)  # "leaves fall", "a ball rolls"
    names = [phrase for phrase, word in zip(run[:ends], words, strict=False) if word not in PICTURE]
    names = [phrase for phrase in names if phrase.label.lower() not in set(COLOURS) - {"orange"}] or names
    agreeing = [p for p in names if p.count is not None and _is_plural(noun_of(p.label)) == (p.count > 1)]
    return agreeing or names


def _takes_part(prompt: str, phrase: Phrase, kind: str) -> bool:
    """Not if it is where the others are, what they wear, absent, or one of the tags that set a prompt's style."""
    before, after = prompt[max(phrase.start - 24, 0) : phrase.start], prompt[phrase.end : phrase.end + 24]
    done_to = find_verb("".join(re.findall(r"\w+(?: up| down| around| after)? $", before)))
    if done_to and (done_to.forces or done_to.name in ("circle", "chase")):
        return True
    if _BEFORE_SETTING.search(before) or prompt[phrase.start :].lower().startswith("no "):
        return False
    does = (doing := re.match(r" (is |are )?(\w+ly )?\w+", after)) and find_verb(doing[0], solo=True)
    if does and does.name != "stay" and PREPOSITIONS.isdisjoint(before.lower().split()[-1:]):
        return True  # whatever the model takes "clouds" or "a red square" for, here it moves
    if kind == "clothing":
        return not _WORN.search(re.split(r"[.;]", prompt[: phrase.end])[-1])
    is_tag = phrase.is_bare and not _is_plural(noun_of(phrase.label)) and not re.match(r" ?\w", after)
    return kind in (("person", "animal", "vehicle") if is_tag else _SIZE_OF_KIND)


def _refers_back(prompt: str, phrase: Phrase, earlier: Sequence[Phrase]) -> bool:
    words = set(words_of(phrase.label.lower()))
    return prompt[phrase.start : phrase.end].lower().startswith("the ") and any(
        noun_of(other.label) == noun_of(phrase.label) and words <= set(words_of(other.label.lower()))
        for other in earlier
    )


def _ask_name(model: LocalModel, prompt: str, run: list[Phrase], options: list[Phrase]) -> Phrase | None:
    answers: dict[str, Phrase | None] = {phrase.label.lower(): phrase for phrase in options}
    fragment = prompt[run[0].start : run[-1].end]
    more = _MORE_ADJECTIVES.match(prompt, run[-1].end) if len(run) == 1 else None
    if more and run[0].label.lower() in COLOURS:  # "a black and white cat"
        return None
    if run[0].is_bare or more:
        answers["nothing"] = None
    return answers[model.answer(examples.NAMES, f"{fragment}{more[0] if more else ''}".lower(), list(answers))]


def _singled_out(prompt: str, cast: list[Role]) -> list[Role]:
    """Makes two roles of "two dogs, one on the left and the other running"."""
    members = list(_ONE_OF_THEM.finditer(prompt))
    groups = [
        role for role in cast if members and role.count >= len(members) > 1 and role.phrase.end < members[0].start()
    ]
    if not groups:
        return cast
    group = groups[-1]
    roles = [role for role in cast if role != group and all(role.phrase.start != match.start() for match in members)]
    roles += [replace(group, phrase=Phrase(*match.span(), group.phrase.label, 1)) for match in members]
    if group.count > len(members):
        roles.append(replace(group, phrase=replace(group.phrase, count=group.count - len(members))))
    return sorted(roles, key=lambda role: role.phrase.start)


def _size(label: str, kind: str) -> str:
    stated = (_SIZE_WORDS[word] for word in words_of(label.lower()) if word in _SIZE_WORDS)
    return next(stated, _SIZE_OF_KIND.get(kind, "medium"))
