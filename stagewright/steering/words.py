"""Which text tokens belong to which label."""

import re
from collections.abc import Mapping, Sequence

_ARTICLE = re.compile(r"^(?:an?|the|some)\s+(?=\S)", re.IGNORECASE)
_GAP = r"[\s-]+"
# Scripts that put spaces between words. In the others, such as Chinese or Thai, a word may begin anywhere.
_LETTER = r"[0-9a-z\u00c0-\u06ff\u1e00-\u1fff]"
_PLURALS = {
    "y": "ies",
    "f": "ves",
    "fe": "ves",
    "man": "men",
    "child": "children",
    "person": "people",
    "mouse": "mice",
    "goose": "geese",
    "foot": "feet",
    "ox": "oxen",
    "us": "i",
}


def subject(label: str) -> str:
    """The words that stand for an object. Routing the article too halves the IoU, so it is left to everyone."""
    return _ARTICLE.sub("", " ".join(label.split())).lower()


def find_words(pieces: Sequence[bytes], spellings: Mapping[str, str]) -> dict[str, tuple[int, ...]]:
    """Each subject's token positions in a prompt. A subject that the prompt does not name is left out.

    `pieces` is the UTF-8 of each token, and `spellings` is each subject as the same tokenizer spells it. Longer
    subjects claim their words first, so "dog" cannot take the noun of "brown dog". Later mentions by the noun alone
    ("the dog barks") go to every subject that ends in it; unclaimed, they would draw a stray copy elsewhere.
    """
    text, tokens_at = _characters(pieces)
    words = {name: re.findall(r"[^\s-]+", spelling.casefold()) for name, spelling in spellings.items()}
    found: dict[str, set[int]] = {}  # positions in the text, since one token may reach into two mentions
    claimed: set[int] = set()

    def unclaimed_mentions(phrase: Sequence[str]) -> set[int]:
        mentions = (set(range(*match.span())) for match in _pattern(phrase).finditer(text))
        return set().union(*(mention for mention in mentions if not mention & claimed))

    for name in sorted(filter(words.get, words), key=lambda name: -len("".join(words[name]))):
        twin = next((other for other in found if _pattern(words[name]).fullmatch(" ".join(words[other]))), None)
        if mentions := unclaimed_mentions(words[name]) or (twin and found[twin]):
            found[name] = set(mentions)
            claimed |= found[name]
    return {
        name: tuple(sorted({token for at in own | unclaimed_mentions(words[name][-1:]) for token in tokens_at[at]}))
        for name, own in found.items()
    }


def _characters(pieces: Sequence[bytes]) -> tuple[str, list[list[int]]]:
    """The text without case, and the tokens that spell each character of it."""
    owners = (position for position, piece in enumerate(pieces) for _ in piece)
    text, tokens_at = b"".join(pieces).decode(errors="surrogateescape"), []
    for character in text:
        tokens = [next(owners) for _ in character.encode(errors="surrogateescape")]
        tokens_at += [tokens] * len(character.casefold())
    return text.casefold(), tokens_at


def _pattern(words: Sequence[str]) -> re.Pattern[str]:
    """The words as whole words, the last in the singular or the plural."""
    *modifiers, noun = words
    forms = [noun, noun + "s", noun + "es"]
    forms += [noun.removesuffix(ending) + plural for ending, plural in _PLURALS.items() if noun.endswith(ending)]
    phrase = _GAP.join([*map(re.escape, modifiers), f"(?:{'|'.join(map(re.escape, forms))})"])
    boundary = f"(?:(?<!{_LETTER})|(?!{_LETTER}))"
    return re.compile(boundary + phrase + boundary)
