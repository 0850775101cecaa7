"""Train a GraphVid adapter on a data set. Run it again to resume; torchrun or accelerate spreads it over GPUs."""

import argparse
from pathlib import Path

from ..errors import needing
from ..graphvid.records import checked
from ..training.settings import Settings
from .options import add_fields, add_model_options, fields_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("dataset", type=Path, help="a folder that the dataset command made")
    parser.add_argument("out", type=Path, help="the run's folder, for the adapter, loss plot and validation clips")
    add_model_options(parser)
    parser.add_argument("--start-from", type=Path, help="an adapter to train further")
    add_fields(parser, Settings)


def run(arguments: argparse.Namespace) -> None:
    import torch
    from tqdm import tqdm

    from ..host.standalone import load_models, start_comfyui
    from ..training.dataset import Dataset
    from ..training.loop import check_fits
    from ..training.run_folder import ADAPTER

    with needing("This command", "accelerate"):
        from accelerate import PartialState

    settings = checked(Settings, fields_of(arguments, Settings))
    dataset = Dataset(arguments.dataset)
    check_fits(dataset, settings)
    # Joins the other processes and picks this one's GPU, which ComfyUI then takes for its own.
    process = PartialState(cpu=arguments.cpu or not (torch.cuda.is_available() or torch.backends.mps.is_available()))
    start_comfyui(arguments.comfyui, arguments.cpu)
    from ..host.graphvid.training import train

    model, _, vae = load_models(arguments.model, None, arguments.vae, arguments.loader)
    with tqdm(total=settings.steps, unit="step", disable=not process.is_main_process) as bar:

        def progress(done: int, loss: float) -> None:
            bar.set_postfix(loss=f"{loss:.4f}", refresh=False)
            bar.update(done - bar.n)

        train(model, vae, dataset, settings, arguments.out, progress, arguments.start_from)
    process.wait_for_everyone()
    process.print(arguments.out / ADAPTER)
    process.destroy_process_group()
