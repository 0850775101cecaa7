"""How well the sandbox obeys seeded scenes, and at what damage, through the real nodes and the stock KSampler."""

import argparse
import functools
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..sandbox_shots import Studio
from . import pretrained, takes
from .cases import CASES, METHODS, methods_of, shots_of
from .measures import measure, save_picture

_BEST_TAKE = f"best of {takes.TAKES}"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    cases = [*CASES, _BEST_TAKE]
    parser.add_argument("--scenes", type=int, default=256, help=f"scenes a case; {_BEST_TAKE} takes an eighth")
    parser.add_argument("--cases", nargs="+", choices=cases, default=cases, help="only these")
    parser.add_argument("--methods", nargs="+", choices=METHODS, help="these rows in place of each case's own")
    parser.add_argument("--bf16", action="store_true", help="sample the sandbox in bf16: a third faster on a new CPU")
    parser.add_argument("--picture", type=Path, help="also save the methods' videos side by side here")
    pretrained.add_arguments(parser)


def run(arguments: argparse.Namespace) -> Iterator[dict[str, Any]]:
    if arguments.checkpoint:
        yield from pretrained.run(arguments)
        return
    studio = functools.cache(functools.partial(Studio, arguments.bf16))
    sampling = {name: value for name in ("cfg", "steps") if (value := getattr(arguments, name)) is not None}
    pictured = []
    for name in arguments.cases:
        if name == _BEST_TAKE:
            yield from takes.rows(studio("flow"), max(arguments.scenes // takes.TAKES, 1), arguments.seed)
            continue
        case = replace(CASES[name], sampling={**CASES[name].sampling, **sampling})
        shots, films = shots_of(case, arguments.scenes, arguments.seed), {}
        for method, film, notes in methods_of(studio(case.schedule), case, arguments.methods or case.methods, shots):
            films[method] = film
            figures = measure(film, shots, f"{name}, {method}")
            yield {"case": name, "method": method, **figures, "scenes": len(shots), **notes}
        pictured.append((shots[0], films))
    if arguments.picture and pictured:
        save_picture(pictured, arguments.picture)
