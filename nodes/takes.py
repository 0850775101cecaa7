"""Best take: draft several seeds, let any detector look at them, and finish the one that obeys the scene best."""

from collections.abc import Sequence
from typing import Any

import comfy.samplers
import numpy as np
import torch
from comfy_api.latest import io, ui
from torch import Tensor

from ..stagewright.errors import StagewrightError
from ..stagewright.formats.sightings import Sighting, read_sightings
from ..stagewright.host.progress import show_text
from ..stagewright.host.takes import DRAFT_SHARE, Drafts, Sampling, draft_takes
from ..stagewright.scene import Scene, solve
from ..stagewright.steering.contact_sheet import contact_sheet
from ..stagewright.steering.judging import judge
from .sockets import CATEGORY, RARE, SceneSocket, seed_input

DraftsSocket = io.Custom("STAGEWRIGHT_DRAFTS")
MAX_TAKES = 64
_AS_KSAMPLER = "As on KSampler."
_REPORT = "Each take's score, with IoU and presence for each object."


def _detections(source: str) -> io.Input:
    tooltip = f"A detector's boxes, or one mask a frame, for {source}. Boxes with labels tell objects apart best."
    return io.MultiType.Input("detections", [io.BoundingBox, io.Mask], extra_dict={"forceInput": True}, tooltip=tooltip)


class DraftTakes(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="StagewrightDraftTakes",
            display_name="Draft Takes",
            category=CATEGORY,
            description="Stands in for KSampler: samples the first steps of several seeds, and gives a few frames of "
            "each. Wire those to a detector, and the detector to Best Take.",
            inputs=[
                io.Model.Input("model", tooltip="The model, steered or not."),
                io.Conditioning.Input("positive", tooltip=_AS_KSAMPLER),
                io.Conditioning.Input("negative", tooltip=_AS_KSAMPLER),
                io.Latent.Input("latent_image", tooltip="One video, as on KSampler."),
                io.Vae.Input("vae", tooltip="The model's VAE. It decodes only the frames that are judged."),
                seed_input("The first take's seed. The others count up from it."),
                io.Int.Input("takes", default=8, min=1, max=MAX_TAKES, tooltip="How many seeds to try."),
                io.Int.Input("steps", default=20, min=1, max=10000, tooltip="Of the finished take, as on KSampler."),
                io.Float.Input("cfg", default=5.0, min=0, max=100, step=0.1, round=0.01, tooltip=_AS_KSAMPLER),
                io.Combo.Input(
                    "sampler_name",
                    options=comfy.samplers.SAMPLER_NAMES,
                    default="euler",
                    tooltip="As on KSampler. An ancestral sampler's drafts say less of how its takes end.",
                ),
                io.Combo.Input(
                    "scheduler", options=comfy.samplers.SCHEDULER_NAMES, default="simple", tooltip=_AS_KSAMPLER
                ),
                io.Float.Input("denoise", default=1.0, min=0, max=1, step=0.01, tooltip=_AS_KSAMPLER, **RARE),
                io.Int.Input(
                    "draft_steps",
                    default=0,
                    min=0,
                    max=10000,
                    tooltip=f"Steps spent on each draft; 0 is {DRAFT_SHARE:.0%} of steps. Raise it if the detector "
                    "finds little in the drafts. At steps, whole takes are judged.",
                    **RARE,
                ),
                io.Int.Input(
                    "frames", default=5, min=2, max=33, tooltip="Frames of each take that are judged.", **RARE
                ),
            ],
            outputs=[
                io.Image.Output(display_name="images", tooltip="A few frames of each take. Wire them to a detector."),
                DraftsSocket.Output(display_name="drafts", tooltip="Wire it to Best Take."),
            ],
            hidden=[io.Hidden.unique_id],
        )

    @classmethod
    def execute(
        cls,
        vae: Any,
        latent_image: dict[str, Any],
        seed: int,
        takes: int,
        denoise: float = 1.0,
        draft_steps: int = 0,
        frames: int = 5,
        **settings: Any,
    ) -> io.NodeOutput:
        sampling = Sampling(latent=latent_image, denoise=denoise, **settings)
        drafts = draft_takes(
            sampling, vae, seed, takes, draft_steps, frames, lambda text: show_text(text, cls.hidden.unique_id)
        )
        return io.NodeOutput(drafts.images, drafts)


class _JudgingNode(io.ComfyNode):
    @classmethod
    def choose(
        cls,
        scene: Scene,
        takes: dict[str, Tensor],
        length: int,
        frames: Sequence[int],
        sightings: Sequence[Sighting],
    ) -> tuple[int, str, dict[str, Any]]:
        """The best of the named takes, the report, and what the node shows. A take is these frames of `length`."""
        names, images = list(takes), list(takes.values())
        verdict = judge(solve(scene, length).cropped(images[0].shape[2] / images[0].shape[1]), frames, sightings)
        best, report = verdict.best(), verdict.report(names)
        show_text(report, cls.hidden.unique_id)
        sheet = torch.from_numpy(np.array(contact_sheet(verdict, images, names)))[None] / 255
        return best, report, {**ui.PreviewImage(sheet).as_dict(), **ui.PreviewText(report).as_dict()}


class BestTake(_JudgingNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="StagewrightBestTake",
            display_name="Best Take",
            category=CATEGORY,
            description="Scores the drafts against the scene from a detector's boxes or masks, and finishes the best.",
            inputs=[
                SceneSocket.Input("scene", tooltip="Where each object should be."),
                DraftsSocket.Input("drafts", tooltip="From Draft Takes."),
                _detections("the images of Draft Takes"),
                io.Boolean.Input(
                    "finish",
                    default=True,
                    tooltip="Turn it off if you want only the seed, for samplers of your own such as Wan 2.2's two. "
                    "The latent is then the draft.",
                    **RARE,
                ),
            ],
            outputs=[
                io.Latent.Output(tooltip="The best take, finished. Wire it to VAE Decode."),
                io.Int.Output(display_name="seed", tooltip="KSampler gives the same video from this seed."),
                io.String.Output(display_name="report", tooltip=_REPORT),
            ],
            hidden=[io.Hidden.unique_id],
        )

    @classmethod
    def execute(cls, scene: Scene, drafts: Drafts, detections: Any, finish: bool = True) -> io.NodeOutput:
        names = (f"seed {seed}" for seed in drafts.seeds)
        takes = dict(zip(names, drafts.images.split(len(drafts.frames)), strict=True))
        best, report, shown = cls.choose(scene, takes, drafts.length, drafts.frames, _seen(detections, drafts.images))
        latent = drafts.finish(best) if finish else drafts.latents[best]
        return io.NodeOutput(latent, drafts.seeds[best], report, ui=shown)


class PickTake(_JudgingNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="StagewrightPickTake",
            display_name="Pick Finished Take",
            category=CATEGORY,
            description="Scores finished videos against the scene from a detector's boxes or masks, and passes on "
            "the best.",
            is_input_list=True,
            is_output_node=True,
            inputs=[
                SceneSocket.Input("scene", tooltip="Where each object should be."),
                io.Image.Input("images", tooltip="The takes: one batch with them end to end, or a list of videos."),
                _detections("the same images"),
                io.Int.Input(
                    "takes",
                    default=1,
                    min=1,
                    max=MAX_TAKES,
                    tooltip="How many videos lie end to end in the batch: the latent's batch_size. 1 for a list.",
                ),
            ],
            outputs=[
                io.Image.Output(display_name="images", tooltip="The best take."),
                io.Int.Output(display_name="index", tooltip="Its place among the takes, from 0."),
                io.String.Output(display_name="report", tooltip=_REPORT),
            ],
            hidden=[io.Hidden.unique_id],
        )

    @classmethod
    def execute(
        cls, scene: list[Scene], images: list[Tensor], detections: list[Any], takes: list[int]
    ) -> io.NodeOutput:
        if len(scene) > 1 or len(images) != len(detections):
            raise StagewrightError(
                f"scene, images and detections are lists of {len(scene)}, {len(images)} and {len(detections)}. Wire "
                "one scene, and give the detector the same images as this node."
            )
        if len({batch.shape[:3] for batch in images}) > 1:
            raise StagewrightError("images holds videos of different sizes or lengths. Make all takes alike.")
        length, spare = divmod(len(images[0]), takes[0])
        if spare:
            raise StagewrightError(
                f"takes is {takes[0]}, and images has {len(images[0])} frames, which do not make that many videos of "
                "one length. Set it to the number of videos in the batch."
            )
        videos = [video for batch in images for video in batch.split(length)]
        sightings = [each for found, batch in zip(detections, images, strict=True) for each in _seen(found, batch)]
        named = {f"take {index}": video for index, video in enumerate(videos)}
        best, report, shown = cls.choose(scene[0], named, length, range(length), sightings)
        return io.NodeOutput(videos[best], best, report, ui=shown)


def _seen(detections: Any, images: Tensor) -> list[Sighting]:
    return read_sightings(detections, len(images), (images.shape[2], images.shape[1]))


NODES = [DraftTakes, BestTake, PickTake]
