"""Print another tool's boxes or tracks, or an LLM's reply, as a scene."""

import argparse
import re
from pathlib import Path

from ..director import read_reply
from ..scene.document import MAX_BYTES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="its content decides the format, not its name")
    parser.add_argument("--size", type=parse_size, metavar="WxH", help="the picture that its pixels were measured on")


def run(arguments: argparse.Namespace) -> None:
    with arguments.file.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    print(read_reply(content, arguments.size, str(arguments.file)).to_json())


def parse_size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*([1-9]\d{0,5})\s*[xX\N{MULTIPLICATION SIGN}*,]\s*([1-9]\d{0,5})\s*", text)
    if not match:
        raise argparse.ArgumentTypeError(f"{text!r} is not a size. Write width and height in pixels, as 832x480")
    return int(match[1]), int(match[2])
