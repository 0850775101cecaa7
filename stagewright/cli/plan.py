"""Plan a scene from a prompt, and print it."""

import argparse
import sys
from pathlib import Path
from typing import Any

from ..director import BUILT_IN, DEFAULT_LLM, METHODS, Brief, direct, open_llm, summarise
from ..director.directing import request_for
from ..director.profiles import default_path
from ..errors import StagewrightError
from ..scene import read_scene


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("prompt", help="the shot in plain words; with --scene, the change to make")
    parser.add_argument("--llm", default=DEFAULT_LLM, help=f"a profile, or one of {', '.join(BUILT_IN)} (%(default)s)")
    parser.add_argument("--model", default="", help="with a profile: the server's name for the model")
    parser.add_argument("--method", choices=METHODS, default=METHODS[0], help="MOVi has the LLM write every frame")
    parser.add_argument("--seed", type=_seed, default=0, help="change it for another staging of the same words")
    parser.add_argument("--image", type=Path, help="a first frame to plan on; needs an LLM that can see")
    parser.add_argument("--scene", type=Path, help="a scene's JSON file, to change as the prompt says")
    parser.add_argument("--profiles", type=Path, default=default_path(), help="the profiles' file (%(default)s)")
    parser.add_argument("--instructions", action="store_true", help="print what to paste into any other LLM, and stop")


def run(arguments: argparse.Namespace) -> None:
    image = _read_picture(arguments.image) if arguments.image else None
    scene = read_scene(arguments.scene) if arguments.scene else None
    brief = Brief(arguments.prompt, arguments.method, arguments.seed, image, scene)
    if arguments.instructions:
        print(request_for(brief).as_text())
        return
    said: set[str] = set()

    def progress(doing: str, share: float) -> None:
        if doing not in said:
            said.add(doing)
            print(doing, file=sys.stderr)

    planned = direct(brief, lambda: open_llm(arguments.llm, arguments.profiles, arguments.model, progress))
    print(summarise(planned), file=sys.stderr)
    print(planned.to_json())


def _seed(text: str) -> int:
    return int(text) % 2**64


def _read_picture(path: Path) -> Any:
    from PIL import Image, ImageOps

    try:
        with Image.open(path) as picture:
            return ImageOps.exif_transpose(picture)
    except Image.DecompressionBombError:
        raise StagewrightError(f"--image {path} has far too many pixels. Scale it down.") from None
