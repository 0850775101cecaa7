"""Print a scene as another tool's tracks or boxes."""

import argparse
import json
import sys
from pathlib import Path

from ..errors import StagewrightError
from ..formats import points
from ..formats.framing import Framed, frame_scene
from ..formats.regions import bounding_boxes
from ..scene import read_scene
from .import_file import parse_size


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("scene", type=Path, help="a scene's JSON file")
    parser.add_argument("--format", required=True, choices=("tracks", "ati", "ltx", "kjnodes", "boxes"))
    parser.add_argument("--size", type=parse_size, required=True, metavar="WxH", help="the video's size in pixels")
    parser.add_argument("--frames", type=int, default=81, help="the video's length; ati needs none (81)")
    parser.add_argument("--objects", default="", help="labels or ids, with commas between (all)")
    parser.add_argument("--points", type=int, default=points.DEFAULT_POINTS, help="on each object (%(default)s)")


def run(arguments: argparse.Namespace) -> None:
    length = points.ATI_SAMPLES if arguments.format == "ati" else arguments.frames
    width, height = arguments.size
    framed = frame_scene(read_scene(arguments.scene), width, height, length, arguments.objects)
    for note in framed.motion.notes:
        print(note.message, file=sys.stderr)
    print(_text(framed, arguments.format, arguments.points))


def _text(framed: Framed, kind: str, count: int) -> str:
    if kind == "boxes":
        return json.dumps(bounding_boxes(framed))
    if kind == "kjnodes":
        return points.kjnodes_json(framed)
    placed = points.place_points(framed, count)
    if kind == "ltx":
        return points.ltx_json(placed)
    if not placed.carried.any():
        raise StagewrightError(placed.warning())
    if warning := placed.warning():
        print(warning, file=sys.stderr)
    if kind == "ati":
        return points.ati_json(placed)
    return json.dumps({name: array.tolist() for name, array in points.core_tracks(placed).items()})
