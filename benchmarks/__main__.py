"""A benchmark is a module with `add_arguments(parser)` and `run(arguments)`, which yields rows."""

import argparse
import contextlib
import importlib
import json
import sys
from typing import Any

NAMES = ("steering", "speed", "director", "motion", "editor", "graphvid", "drag")


def format_table(rows: list[dict[str, Any]]) -> str:
    def cell(value: Any) -> str:
        return f"{value:.3f}" if isinstance(value, float) else "" if value is None else str(value)

    columns = list(dict.fromkeys(name for row in rows for name in row))
    lines = [columns, *([cell(row.get(name)) for name in columns] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def main() -> None:
    chooser = argparse.ArgumentParser(prog="python -m benchmarks")
    chooser.add_argument("name", choices=NAMES)
    name = chooser.parse_args(sys.argv[1:2]).name
    benchmark = importlib.import_module(f"benchmarks.{name}")
    parser = argparse.ArgumentParser(prog=f"{chooser.prog} {name}", description=benchmark.__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--json", action="store_true", help="print one JSON row a line")
    benchmark.add_arguments(parser)
    arguments = parser.parse_args(sys.argv[2:])
    out, rows = sys.stdout, []
    try:
        with contextlib.redirect_stdout(sys.stderr):  # libraries' chatter must not land among the rows
            for row in benchmark.run(arguments):
                rows.append(row)
                if arguments.json:
                    print(json.dumps(row), file=out, flush=True)
    except (ValueError, OSError) as error:
        sys.exit(f"{parser.prog}: {error}")
    if not arguments.json:
        print(format_table(rows))


main()
