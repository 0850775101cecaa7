"""How well the sandbox obeys seeded scenes, and at what damage, through the real nodes and the stock KSampler."""

import argparse
import functools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..sandbox_shots import Studio
from .cases import CASES, METHODS, methods_of, shots_of
from .measures import measure, save_picture

_PICTURED = ("none", "movi", "default")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--scenes", type=int, default=256, help="scenes a case")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES), help="only these")
    parser.add_argument("--methods", nargs="+", choices=METHODS, help="these rows in place of each case's own")
    parser.add_argument("--bf16", action="store_true", help="sample the sandbox in bf16: a third faster on a new CPU")
    parser.add_argument("--picture", type=Path, help="save each case's first shot under none, movi and default instead")


def run(arguments: argparse.Namespace) -> Iterator[dict[str, Any]]:
    studio = functools.cache(functools.partial(Studio, arguments.bf16))
    pictured = []
    for name in arguments.cases:
        case = CASES[name]
        shots = shots_of(case, arguments.scenes, arguments.seed)
        names = _PICTURED if arguments.picture else arguments.methods or case.methods
        methods = methods_of(studio(case.schedule), case, names, shots)
        if arguments.picture:
            pictured.append((shots[0], {method: film for method, film, _ in methods}))
            continue
        for method, film, notes in methods:
            figures = measure(film, shots, f"{name}, {method}")
            yield {"case": name, "method": method, **figures, "scenes": len(shots), **notes}
    if pictured:
        save_picture(pictured, arguments.picture)
