"""The five layout tasks of LVD (Lian et al., "LLM-grounded Video Diffusion Models"), scored on six frames."""

import re
from collections import Counter
from collections.abc import Callable

import numpy as np

from stagewright.scene import Motion

from .facts import centres

FRAMES, CANVAS = 6, (512, 512)
TASKS = ("numeracy", "attribution", "visibility", "dynamics", "sequential")
_NUMBERS = "one two three four five".split()
Check = Callable[[Motion], bool]


def task_of(prompt: str) -> tuple[str, Check]:
    """The task that a prompt of LVD's belongs to, and the test of a plan for it."""
    if match := re.search(r"(\w+) appears only in the (first|second) half", prompt):
        return "visibility", lambda motion: _one_half(motion, match[1], match[2])
    if match := re.search(r"(\w+) initially on", prompt):
        corners = re.findall(r"(upper|lower) (left|right)", prompt)
        return "sequential", lambda motion: _visits(motion, match[1], corners)
    if match := re.search(r"(\w+) moving from the (left|right)(?: of an? (\w+))?", prompt):
        return "dynamics", lambda motion: _crosses(motion, match[1], match[2], match[3])
    if match := re.search(rf"with ({'|'.join(_NUMBERS)}) ", prompt):
        return "numeracy", lambda motion: _commonest_count(motion) == _NUMBERS.index(match[1]) + 1
    if match := re.search(r"with an? (\w+ \w+) and an? (\w+ \w+)$", prompt):
        return "attribution", lambda motion: all(_present(motion, name).mean() >= 0.5 for name in match.groups())
    raise ValueError(f"{prompt!r} is not a prompt of LVD's. Give --data its cache of replies.")


def _named(motion: Motion, name: str) -> list[int]:
    return [index for index, item in enumerate(motion.scene.objects) if name in item.label.lower()]


def _present(motion: Motion, name: str) -> np.ndarray:
    return motion.visible[_named(motion, name)].sum(axis=0) > 0


def _commonest_count(motion: Motion) -> int:
    return Counter(motion.visible.sum(axis=0).tolist()).most_common(1)[0][0]


def _one_half(motion: Motion, name: str, half: str) -> bool:
    present = _present(motion, name)
    return (present[:2].any(), present[4:].any()) == (half == "first", half == "second")


def _path(motion: Motion, name: str) -> np.ndarray:
    """[F, 2]: the first such object's centre from the middle of the frame, NaN while there is none."""
    path = np.full((FRAMES, 2), np.nan)
    for index in reversed(_named(motion, name)):
        path[motion.visible[index]] = centres(motion)[index, motion.visible[index]]
    return path


def _crosses(motion: Motion, name: str, start: str, other: str | None) -> bool:
    sign = 1 if start == "left" else -1
    x = _path(motion, name)[:, 0] * sign
    if other is None:
        return bool(x[0] < x[-1])
    x = x - _path(motion, other)[:, 0] * sign
    return bool(x[0] < 0 < x[-1])


def _visits(motion: Motion, name: str, corners: list[tuple[str, str]]) -> bool:
    wanted = [(-1 if column == "left" else 1, -1 if row == "upper" else 1) for row, column in corners]
    return bool((np.sign(_path(motion, name)[[0, FRAMES // 2, -1]]) == wanted).all())
