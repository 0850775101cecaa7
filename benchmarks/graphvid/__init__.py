"""Whether a GraphVid adapter does what its graph says, on the miniature LTX-Video. `speed` has what it costs."""

import argparse
from collections.abc import Iterator
from typing import Any

from harness.inprocess import boot


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--layouts", type=int, default=128, help="videos for each row")
    parser.add_argument("--only", default="", help="only the rows whose case/method starts with this")


def run(arguments: argparse.Namespace) -> Iterator[dict[str, Any]]:
    boot()
    from .obedience import rows

    yield from rows(arguments)
