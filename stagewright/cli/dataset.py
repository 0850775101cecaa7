"""Turn a folder of videos into a GraphVid data set. Run it again to resume, or to take in new videos."""

import argparse
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from ..director import BUILT_IN, open_llm
from ..director.profiles import default_path
from ..errors import StagewrightError, needing
from ..graphvid.records import ClipFormat, checked
from .options import add_fields, add_model_options, fields_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "videos", type=Path, help="a folder of videos, each with its scene as NAME.json if you have one"
    )
    parser.add_argument("out", type=Path, help="the data set's folder; the Train node lists those in ComfyUI/datasets")
    add_model_options(parser)
    parser.add_argument("--text-encoder", type=Path, help="T5-XXL, as for ComfyUI's Load CLIP")
    add_fields(parser, ClipFormat)
    limit = "skip clips whose camera moves more than this share of the frame a second (%(default)s)"
    parser.add_argument("--camera-limit", type=float, default=0.05, help=limit)
    parser.add_argument("--llm", help="a profile with a vision model, to label the videos that have no scene")
    parser.add_argument("--llm-model", default="", help="the server's name for that model")
    parser.add_argument("--profiles", type=Path, default=default_path(), help="the profiles' file (%(default)s)")


def run(arguments: argparse.Namespace) -> None:
    size = checked(ClipFormat, fields_of(arguments, ClipFormat))
    if not arguments.camera_limit >= 0:
        raise StagewrightError(f"--camera-limit is {arguments.camera_limit:g}. Use 0 or more, such as 0.05.")
    if arguments.llm in BUILT_IN:
        raise StagewrightError(f"--llm {arguments.llm} cannot see. Give a profile with a vision model.")
    if not (arguments.loader or arguments.text_encoder):
        raise StagewrightError("--text-encoder is missing. Give the T5-XXL file that you use with this model.")
    import torch
    from tqdm import tqdm

    from ..training.dataset import INDEX, Entry, Skip

    with needing("This command", "opencv-python-headless"):
        from ..training.building import Builder, find_videos

    paths = find_videos(arguments.videos)
    asking = open_llm(arguments.llm, arguments.profiles, arguments.llm_model) if arguments.llm else nullcontext()
    with asking as llm, torch.inference_mode():
        builder = Builder(arguments.videos, arguments.out, size, arguments.camera_limit, _encoders(arguments), llm)
        with tqdm(total=len(paths), unit="video") as bar:

            def report(result: Entry | Skip) -> None:
                if isinstance(result, Skip):
                    bar.write(f"Skipped {result.source}: {result.reason}.", sys.stderr)
                bar.update()

            index = builder.build(paths, report)
    labelled = sum(entry.model_labelled for entry in index.clips)
    print(
        f"{len(index.clips)} clips ({labelled} model-labelled), {len(index.skipped)} skipped. "
        f"Check them in {arguments.out / 'contact-sheet-001.jpg'}, and their notes in {INDEX}."
    )


def _encoders(arguments: argparse.Namespace) -> Any:
    from ..host.standalone import load_models, start_comfyui

    start_comfyui(arguments.comfyui, arguments.cpu)
    from ..host.graphvid.models import encoders_of

    _, clip, vae = load_models(arguments.model, arguments.text_encoder, arguments.vae, arguments.loader)
    if vae is None:
        raise StagewrightError(f"--model {arguments.model.name} holds no VAE. Give its file as --vae.")
    return encoders_of(clip, vae)
