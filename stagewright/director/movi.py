"""MOVi's planner (section 3.2, eq. 5): given example paths, the LLM writes each object's place in every frame."""

import json

import numpy as np

from .chat import Request
from .wording import phrase_runs

FRAMES = 16
_MOST_OBJECTS = 8  # for the built-in models, whose grammar must end
_SYSTEM = (
    f"You direct a video of {FRAMES} frames. For each object in the prompt, write one line: its name, a colon, and its "
    "centre in every frame as (frame, x, y). x runs from 0 at the left to 100 at the right, and y from 0 at the top to "
    "100 at the bottom. Number objects of the same kind. Keep the motion smooth and physical. Write nothing else."
)
# Model-written prompts, and the corners of each object's path.
_EXAMPLES = {
    "a kite climbs into the sky": {"kite": [(40, 90), (55, 10)]},
    "two horses gallop to the left": {"horses 1": [(90, 30), (10, 30)], "horses 2": [(95, 75), (20, 75)]},
    "a boy runs up to a football and kicks it": {
        "boy": [(5, 70), (35, 70), (35, 70)],
        "football": [(50, 80), (50, 80), (95, 45)],
    },
}


def movi_request(prompt: str, seed: int) -> Request:
    turns = [text for example, paths in _EXAMPLES.items() for text in (example, _reply(paths))]
    return Request(_SYSTEM, (*turns, prompt), seed, grammar=_grammar(prompt))


def _reply(paths: dict[str, list[tuple[int, int]]]) -> str:
    def line(corners: list[tuple[int, int]]) -> str:
        at = np.linspace(0, len(corners) - 1, FRAMES)
        xs, ys = (np.interp(at, range(len(corners)), axis) for axis in zip(*corners, strict=True))
        return " ".join(f"({frame + 1}, {xs[frame]:.0f}, {ys[frame]:.0f})" for frame in range(FRAMES))

    return "\n".join(f"{name}: {line(corners)}" for name, corners in paths.items())


def _grammar(prompt: str) -> str:
    labels = " | ".join(json.dumps(phrase.label, ensure_ascii=False) for run in phrase_runs(prompt) for phrase in run)
    points = " ".join(f'" ({frame + 1}, " N ", " N ")"' for frame in range(FRAMES))
    return (
        f'start: LINE ("\\n" LINE){{0,{_MOST_OBJECTS - 1}}}\n'
        f'LINE: ({labels or "/[a-z]{1,20}/"}) (" " /[1-9]/)? ":" {points}\n'
        "N: /100|[1-9]?[0-9]/"
    )
