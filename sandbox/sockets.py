"""What the two loader nodes share. Only they may import this, since it reaches the library through the pack."""

from pathlib import Path

from comfy_api.latest import io

from ..stagewright.director.downloads import Download
from ..stagewright.host.progress import node_progress
from . import text


def model_outputs() -> list[io.Output]:
    return [
        io.Model.Output(tooltip="The miniature video model."),
        io.Clip.Output(tooltip="Its text encoder, which reads English."),
        io.Vae.Output(tooltip="Its VAE. No other model's will do."),
    ]


def text_encoder_folder(node_id: str | None) -> Path:
    return Download(text.REPOSITORY, 0.31, text.FILES).folder(node_progress(node_id))
