"""Whether a GraphVid adapter does what its graph says, on the miniature LTX-Video, and what it costs at true width."""

import argparse
from collections.abc import Iterator
from typing import Any

from harness.inprocess import boot


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--layouts", type=int, default=128, help="videos for each row")
    parser.add_argument("--runs", type=int, default=5, help="interleaved runs of each side of a timing")
    parser.add_argument("--only", default="", help="only the rows whose case/method starts with this")


def run(arguments: argparse.Namespace) -> Iterator[dict[str, Any]]:
    boot()
    from .cost import rows as cost_rows
    from .obedience import rows as obedience_rows

    yield from obedience_rows(arguments)
    yield from cost_rows(arguments)
