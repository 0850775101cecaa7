"""Judges a plan for a freely worded prompt by the facts listed beside the prompt.

"2 dog: left; ball; ?lawn" asks for two objects with "dog" in their label that both go left, and one ball, and allows
a lawn. "+" is more than one. Any other object is a fault, and so is an entry or exit that no fact names.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from stagewright.scene import Motion
from stagewright.scene.verbs import find_verb

_DIRECTIONS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
_SIDES = {"at-left": (-1, 0), "at-right": (1, 0), "at-top": (0, -1), "at-bottom": (0, 1)}
_QUADRANTS = {"tl": (-1, -1), "tr": (1, -1), "bl": (-1, 1), "br": (1, 1)}
_COMINGS = {"enters", "exits", "may-enter", "may-exit", "first", "second"}
UNASKED = "comes or goes unasked"


def read_prompts(path: Path) -> list[tuple[str, str]]:
    lines = [line for line in path.read_text(encoding="utf-8").splitlines() if line and not line.startswith("#")]
    return [(prompt, facts) for prompt, _, facts in (line.partition(" => ") for line in lines)]


def faults(motion: Motion, facts: str) -> Iterator[str]:
    unclaimed = {index: item.label.lower() for index, item in enumerate(motion.scene.objects)}
    may_go = set()
    for entry in facts.split("; "):
        head, _, tail = entry.partition(": ")
        count, _, noun = head.lstrip("?").rpartition(" ")
        found = [index for index, label in unclaimed.items() if noun in label]
        unclaimed = {index: label for index, label in unclaimed.items() if index not in found}
        if not (head[0] == "?" or (len(found) > 1 if count == "+" else len(found) == int(count or 1))):
            yield f"{len(found)} of {noun}"
        if _COMINGS & set(tail.split()):
            may_go.update(found)
        for fact in tail.split():
            if not all(_holds(motion, index, fact) for index in found):
                yield f"{noun} is not {fact}"
    yield from (f"{label} is extra" for label in unclaimed.values())
    if any(not in_view(motion, index).all() for index in range(len(motion.boxes)) if index not in may_go):
        yield UNASKED


def centres(motion: Motion) -> np.ndarray:
    """[N, F, 2], measured from the middle of the frame."""
    return (motion.boxes[..., :2] + motion.boxes[..., 2:]) / 2 - 0.5


def in_view(motion: Motion, index: int) -> np.ndarray:
    return motion.visible[index] & (np.abs(centres(motion)[index]) <= 0.5).all(axis=1)


def _holds(motion: Motion, index: int, fact: str) -> bool:
    everyone = centres(motion)
    path, shown = everyone[index], in_view(motion, index)
    stops = fact.split(">")
    if fact in _DIRECTIONS:
        return (path[-1] - path[0]) @ _DIRECTIONS[fact] > 0.25
    if fact in _SIDES:
        return (path @ _SIDES[fact] > 0).all()
    if stops[0] in _QUADRANTS:
        frames = np.linspace(0, len(path) - 1, len(stops)).round().astype(int)
        return (np.sign(path[frames]) == [_QUADRANTS[stop] for stop in stops]).all()
    if len(stops) == 2:
        return _relates(motion, index, stops[0].split("|"), stops[1])
    gaps = np.linalg.norm(everyone - path, axis=2).sum(axis=0)
    return {
        "still": np.ptp(path, axis=0).max() < 0.03,
        "moves": np.ptp(path, axis=0).max() > 0.1,
        "closer": gaps[-1] < gaps[0] - 0.1,
        "enters": not shown[0] and shown[-1],
        "exits": shown[0] and not shown[-1],
        "first": shown[0] and not shown[-len(path) // 3 :].any(),
        "second": shown[-1] and not shown[: len(path) // 3].any(),
        "may-enter": True,
        "may-exit": True,
    }[fact]


def _relates(motion: Motion, index: int, verbs: list[str], noun: str) -> bool:
    scene = motion.scene
    targets = {item.id for item in scene.objects if noun in item.label.lower()}
    wanted = [find_verb(verb) for verb in verbs]
    return any(
        relation.source == scene.objects[index].id
        and relation.target in targets
        and find_verb(relation.action) in wanted
        for relation in scene.relations
    )
