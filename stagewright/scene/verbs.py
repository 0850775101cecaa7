"""The verbs that move things."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Verb:
    name: str
    solo: bool  # usable on oneself
    paired: bool  # usable between two objects


_PAIRED = (
    "push, pull, lift, hold, carry, place on, support, throw, catch, hit, press, reach, approach, flee, chase, follow, "
    "pass in front of, pass behind, circle, meet"
).split(", ")
_SOLO = "move walk run slide roll jump fall rise bounce fly swim rotate grow shrink enter leave stay".split()
_EITHER = "circle move walk run slide roll jump fall bounce fly swim".split()

VERBS = {name: Verb(name, name in _SOLO + _EITHER, name in _PAIRED + _EITHER) for name in _PAIRED + _SOLO}


def find_verb(action: str) -> Verb | None:
    """The verb that an action names, in any ordinary form."""
    for word in re.findall(r"[a-z]+", action.lower()):
        for name, verb in VERBS.items():
            head = name.split()[0]
            if re.fullmatch(rf"{head.removesuffix('e')}{head[-1]}?(e|e?s|ed|ing)?", word):
                return verb
    return None
