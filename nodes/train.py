import typing
from typing import Any

import comfy.model_management
import comfy.utils
import numpy as np
import torch
from comfy_api.latest import io, ui
from PIL import Image

from ..stagewright.errors import StagewrightError
from ..stagewright.graphvid.records import checked
from ..stagewright.host.graphvid import folders
from ..stagewright.host.graphvid.training import train
from ..stagewright.host.progress import show_text
from ..stagewright.training.dataset import INDEX, Dataset
from ..stagewright.training.run_folder import ADAPTER, PLOT
from ..stagewright.training.settings import Settings
from .sockets import CATEGORY

_NOTHING = "nothing"
# The widgets' order is saved in workflows: add new ones at the end.
_SHOWN = ("steps", "batch", "learning_rate", "rank")
_ADVANCED = (
    "alpha width layers max_nodes dropout pure_noise micro_batch precision checkpointing validation_clips save_every "
    "marks ablation seed"
).split()


def _widget(name: str) -> io.Input:
    field, bounds = Settings.model_fields[name], Settings.model_json_schema()["properties"][name]
    text, advanced = field.description or "", name in _ADVANCED
    options: dict[str, Any] = {"default": field.default, "tooltip": f"{text[0].upper()}{text[1:]}."}
    options |= {"optional": advanced, "advanced": advanced}
    limits = {"min": bounds.get("minimum", 0), "max": bounds.get("maximum", 2**31)}
    if field.annotation is int:  # a seed that changed after each run would never resume
        return io.Int.Input(name, control_after_generate=False, **limits, **options)
    if field.annotation is float:
        return io.Float.Input(name, step=1e-6 if name == "learning_rate" else 0.01, **limits, **options)
    if field.annotation is bool:
        return io.Boolean.Input(name, **options)
    return io.Combo.Input(name, options=list(typing.get_args(field.annotation)), **options)


class GraphVidTrain(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="StagewrightGraphVidTrain",
            display_name="GraphVid Train",
            category=CATEGORY,
            description="Trains a GraphVid adapter into output/graphvid. Run it again to resume.",
            inputs=[
                io.Model.Input(
                    "model", tooltip="LTX-Video, in 16 bits. A copy is trained on; this one is left as it is."
                ),
                io.Vae.Input("vae", tooltip="The model's VAE, which decodes the validation clips."),
                io.Combo.Input(
                    "dataset",
                    options=list(folders.datasets()) or [folders.NONE_YET],
                    tooltip="A data set in ComfyUI's datasets folder, made by `python -m stagewright dataset`.",
                ),
                io.String.Input("name", default="my_adapter", tooltip="Of the run. The same name resumes it."),
                *map(_widget, (*_SHOWN, *_ADVANCED)),
                io.Combo.Input(
                    "start_from",
                    options=[_NOTHING, *folders.adapter_names()],
                    optional=True,
                    advanced=True,
                    tooltip="An adapter to train further, such as on a new data set.",
                ),
            ],
            outputs=[io.Image.Output(display_name="loss_plot", tooltip="The training and validation loss, by step.")],
            hidden=[io.Hidden.unique_id],
            is_output_node=True,
        )

    @classmethod
    def validate_inputs(cls, dataset: str | None) -> bool | str:
        try:
            return bool(folders.dataset_path(dataset or ""))
        except StagewrightError as error:
            return str(error)

    @classmethod
    def fingerprint_inputs(cls, dataset: str, **_: Any) -> int:
        return (folders.dataset_path(dataset) / INDEX).stat().st_mtime_ns

    @classmethod
    def execute(
        cls, model: Any, vae: Any, dataset: str, name: str, start_from: str = _NOTHING, **widgets: Any
    ) -> io.NodeOutput:
        settings, folder = checked(Settings, widgets), folders.run_path(name)
        start = None if start_from == _NOTHING else folders.adapter_path(start_from)
        bar = comfy.utils.ProgressBar(settings.steps)

        def progress(done: int, loss: float) -> None:
            bar.update_absolute(done)
            show_text(f"Step {done} of {settings.steps}, loss {loss:.4f}", cls.hidden.unique_id)
            comfy.model_management.throw_exception_if_processing_interrupted()

        show_text("Loading a copy of the model to train on", cls.hidden.unique_id)
        train(model, vae, Dataset(folders.dataset_path(dataset)), settings, folder, progress, start)
        show_text(f"Press R, then choose the adapter {folder.name}/{ADAPTER}.", cls.hidden.unique_id)
        with Image.open(folder / PLOT) as picture:
            plot = torch.from_numpy(np.array(picture))[None] / 255
        return io.NodeOutput(plot, ui=ui.PreviewImage(plot, cls=cls))


NODES = [GraphVidTrain]
