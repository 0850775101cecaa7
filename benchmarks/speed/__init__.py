"""What each feature costs in time and memory. `ratio` is our time over a baseline's: the median of interleaved runs."""

import argparse
import importlib
from collections.abc import Iterator
from typing import Any

_PARTS = ("loading", "features", "kernels", "steps", "graphvid")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--only", nargs="+", default=[""], help="only the cases whose names start with one of these")
    parser.add_argument("--runs", type=int, default=7, help="interleaved runs of each side")
    sizes = "of the models. The default is full on a GPU, and otherwise short: true width, one layer, few frames"
    parser.add_argument("--size", choices=("full", "short", "tiny"), help=sizes)
    parser.add_argument("--cpu-time", action="store_true", help="count CPU time, which a busy machine disturbs less")


def run(arguments: argparse.Namespace) -> Iterator[dict[str, Any]]:
    from harness.inprocess import boot

    from .measuring import GPU, Bench

    if arguments.runs < 1:
        raise ValueError(f"--runs is {arguments.runs}. Give 1 or more.")
    boot()
    size = arguments.size or ("full" if GPU else "short")
    bench = Bench(size, arguments.runs, arguments.seed, tuple(arguments.only), arguments.cpu_time)
    found = False
    for part in _PARTS:
        for row in importlib.import_module(f"{__name__}.{part}").rows(bench):
            found = True
            yield row
    if not found:
        raise ValueError(f"no case starts with {' or '.join(bench.only)}. docs/speed.md lists them.")
