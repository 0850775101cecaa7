"""Retrains the sandbox model. docs/sandbox.md gives the settings of the shipped weights."""

import argparse
import sys
from dataclasses import fields
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from harness.install import ROOT, enter_environment


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--out", type=Path, default=ROOT / "sandbox" / "wan.safetensors", help="the file to write")
    parser.add_argument("--steps", type=int, default=3000, help="how long to train")
    parser.add_argument("--batch", type=int, default=8, help="clips a step")
    parser.add_argument("--captions", type=int, default=8000, help="captions to encode, 48 KB each")
    parser.add_argument("--seed", type=int, default=0, help="for the weights, captions and clips")
    parser.add_argument("--start-from", type=Path, help="weights to go on training")
    parser.add_argument("--rate", type=float, default=1.0, help="a share of the peak learning rates")
    parser.add_argument("--schedule", choices=["flow", "stable-diffusion"], default="flow", help="of noise levels")
    parser.add_argument("--compile", action="store_true", help="a quarter faster; needs a C++ compiler")
    arguments = parser.parse_args()
    enter_environment()

    from harness.inprocess import boot

    boot()
    from sandbox.text import load_clip
    from sandbox.train import Recipe, train

    recipe = Recipe(**{field.name: getattr(arguments, field.name) for field in fields(Recipe)})
    train(load_clip(), arguments.out, recipe, arguments.start_from)


if __name__ == "__main__":
    main()
