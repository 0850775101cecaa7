"""Print each object's box in every frame, or null while it is absent."""

import argparse
import json
import sys
from pathlib import Path

from ..scene import read_scene, solve


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("scene", type=Path, help="a scene's JSON file")
    parser.add_argument("--frames", type=int, required=True, help="the video's length in frames")


def run(arguments: argparse.Namespace) -> None:
    motion = solve(read_scene(arguments.scene), arguments.frames)
    for note in motion.notes:
        print(note.message, file=sys.stderr)
    print(json.dumps(motion.boxes_by_id()))
