"""The command line. Each command is a module with `add_arguments` and `run`, whose docstring is its help."""

import argparse
import io
import sys
from collections.abc import Sequence

from ..errors import StagewrightError
from . import boxes, dataset, export, import_file, plan, train

COMMANDS = {"plan": plan, "boxes": boxes, "import": import_file, "export": export, "dataset": dataset, "train": train}


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="stagewright", description="Plan and convert scenes, and train adapters.")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, command in COMMANDS.items():
        command.add_arguments(commands.add_parser(name, help=command.__doc__, description=command.__doc__))
    arguments = parser.parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows has a code page that lacks most scripts
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    try:
        COMMANDS[arguments.command].run(arguments)
    except (StagewrightError, OSError) as error:
        print(f"stagewright {arguments.command}: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
