"""Training on a ComfyUI MODEL. The command and the node both come through here."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from ...errors import StagewrightError, needing
from ...graphvid.adapter import read_adapter
from ...graphvid.fingerprints import alike, vae_print
from ...training.dataset import Dataset
from ...training.loop import Run, check_fits
from ...training.settings import Settings
from .backbone import trainable
from .models import check_base, encoders_of


@needing("GraphVid training", "peft", "torch_geometric")
def train(
    model: Any,
    vae: Any,
    dataset: Dataset,
    settings: Settings,
    folder: Path,
    progress: Callable[[int, float], None],
    start_from: Path | None = None,
) -> None:
    """Without a VAE there are no validation clips."""

    @torch.inference_mode()
    def decode(latent: Tensor) -> Tensor:
        return vae.decode(latent[None])[0]

    check_fits(dataset, settings)
    start = read_adapter(start_from) if start_from else None
    if start:
        check_base(model, start)
    with torch.inference_mode():
        if vae and not alike(vae_print(encoders_of(None, vae)), dataset.index.encoders.vae):
            raise StagewrightError(
                f"dataset {dataset.folder.name} was encoded by another VAE. Build it again with this model's own."
            )
    with trainable(model, settings.precision) as backbone:
        Run(backbone, dataset, settings, folder, start).train(progress, decode if vae else None)
