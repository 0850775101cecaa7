"""How much text may be read. A scene with more still opens and plays, but an encoder's memory grows as its square."""

from ..errors import StagewrightError
from .document import Scene

MAX_NAME, MAX_PROMPT = 500, 10_000  # characters


class UnreadableWords(StagewrightError):
    """A text encoder knows none of a phrase's words."""


def check_prompt(prompt: str, what: str = "The prompt") -> None:
    _check(prompt, what, MAX_PROMPT)


def check_name(name: str, what: str) -> None:
    _check(name, f"{what} {name!r:.40}", MAX_NAME)


def check_names(scene: Scene) -> None:
    for item in scene.objects:
        check_name(item.label, "The label")
        check_name(item.id, "The id")
    for relation in scene.relations:
        check_name(relation.action, "The action")


def _check(text: str, what: str, limit: int) -> None:
    if len(text) > limit:
        raise StagewrightError(f"{what} has {len(text):,} characters, past the limit of {limit:,}. Shorten it.")
