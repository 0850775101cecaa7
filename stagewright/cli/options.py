"""The options that `dataset` and `train` share."""

import argparse
import typing
from pathlib import Path
from typing import Any


def add_model_options(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--model", type=Path, help="an LTX-Video checkpoint")
    source.add_argument("--loader", help="MODULE:FUNCTION that returns MODEL, CLIP and VAE, in place of their files")
    parser.add_argument("--vae", type=Path, help="the VAE, if the checkpoint does not hold one")
    parser.add_argument("--comfyui", type=Path, help="ComfyUI's folder, if the pack is not inside it")
    parser.add_argument("--cpu", action="store_true", help="leave the GPU alone")


def add_fields(parser: argparse.ArgumentParser, record: Any) -> None:
    """An option for each field of a pydantic model."""
    for name, field in record.model_fields.items():
        how: dict[str, Any] = {"type": field.annotation}
        if field.annotation is bool:
            how = {"action": argparse.BooleanOptionalAction}
        elif choices := typing.get_args(field.annotation):
            how = {"choices": choices}
        text = f"{field.description} ({field.default})"
        parser.add_argument("--" + name.replace("_", "-"), default=field.default, help=text, **how)


def fields_of(arguments: argparse.Namespace, record: Any) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in record.model_fields}
