"""The scene as the tracks, control video, masks and boxes that other nodes take."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import torch
from comfy.model_management import throw_exception_if_processing_interrupted
from comfy.utils import ProgressBar, common_upscale
from comfy_api.latest import io
from comfy_execution.graph_utils import ExecutionBlocker
from torch import Tensor

from ..stagewright.errors import StagewrightError
from ..stagewright.formats import points as point_formats
from ..stagewright.formats import regions
from ..stagewright.formats.framing import Framed, frame_scene
from ..stagewright.formats.points import ATI_SAMPLES, DEFAULT_POINTS, MAX_POINTS, place_points
from ..stagewright.host.progress import show_text
from ..stagewright.scene import Scene
from ..stagewright.scene.motion import MAX_FRAMES
from .preview import MAX_PIXELS
from .sockets import CATEGORY, SceneSocket

_CATEGORY = f"{CATEGORY}/export"


def _framing_inputs() -> list[io.Input]:
    same = "Keep it the same as on the node that this feeds."
    return [
        SceneSocket.Input("scene", tooltip="The scene to export."),
        io.Int.Input("width", default=832, min=16, max=8192, tooltip=f"The video's width. {same}"),
        io.Int.Input("height", default=480, min=16, max=8192, tooltip=f"The video's height. {same}"),
        io.Int.Input("length", default=81, min=1, max=MAX_FRAMES, tooltip=f"The video's frames. {same}"),
        io.String.Input("objects", default="", tooltip="Labels or ids, with commas between. Empty exports them all."),
    ]


def _check_size(framed: Framed, clips: int = 1) -> None:
    if clips * framed.length * framed.height * framed.width > MAX_PIXELS:
        raise StagewrightError(
            f"{clips * framed.length:,} frames of {framed.width} x {framed.height} are past the limit of "
            f"{MAX_PIXELS:,} pixels. Lower the length or the size{', or name fewer objects' * (clips > 1)}."
        )


def _blank(framed: Framed, *channels: int) -> np.ndarray:
    return np.zeros((framed.length, framed.height, framed.width, *channels), np.float32)


def _draw(framed: Framed, frames: Iterable[None]) -> None:
    progress = ProgressBar(framed.length)
    for _ in frames:
        throw_exception_if_processing_interrupted()
        progress.update(1)


class ToTracks(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="StagewrightToTracks",
            display_name="Scene to Tracks",
            category=_CATEGORY,
            description="Turns a scene into point tracks for Wan-Move, ATI, LTX's motion tracks and KJNodes.",
            search_aliases=["wan-move", "ati", "trajectory", "coordinates"],
            inputs=[
                *_framing_inputs(),
                io.Int.Input(
                    "points",
                    default=DEFAULT_POINTS,
                    min=1,
                    max=MAX_POINTS,
                    tooltip="Points on each object. Several carry its growth and turning; 1 leaves its pose free.",
                ),
            ],
            outputs=[
                io.Tracks.Output(display_name="tracks", tooltip="For WanMoveTrackToVideo."),
                io.String.Output(display_name="ati", tooltip="For the tracks input of WanTrackToVideo."),
                io.String.Output(display_name="ltx", tooltip="For LTX Draw Sparse Tracks."),
                io.String.Output(display_name="kjnodes", tooltip="Each object's centre, for KJNodes' coordinates."),
            ],
            hidden=[io.Hidden.unique_id],
        )

    @classmethod
    def execute(cls, scene: Scene, width: int, height: int, length: int, objects: str, points: int) -> io.NodeOutput:
        placed = place_points(frame_scene(scene, width, height, length, objects), points)
        warning = placed.warning()
        show_text(warning or f"Objects: {len(placed.paths)}. Points on each: {points}.", cls.hidden.unique_id)
        tracks: Any
        if placed.carried.any():
            tracks = {name: torch.from_numpy(array) for name, array in point_formats.core_tracks(placed).items()}
            ati = point_formats.ati_json(place_points(frame_scene(scene, width, height, ATI_SAMPLES, objects), points))
        else:
            # Their nodes would make an unsteered video in silence. This fails only the outputs that are wired.
            tracks = ati = ExecutionBlocker(warning)
        return io.NodeOutput(tracks, ati, point_formats.ltx_json(placed), point_formats.kjnodes_json(placed.framed))


class ToControlVideo(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="StagewrightToControlVideo",
            display_name="Scene to Control Video",
            category=_CATEGORY,
            description="Turns a scene into the control video and masks of Wan VACE.",
            search_aliases=["vace", "layout"],
            inputs=[
                *_framing_inputs(),
                io.Image.Input(
                    "images",
                    optional=True,
                    tooltip="One picture: the video starts from it. A video: it is kept, and the boxes are repainted.",
                ),
            ],
            outputs=[
                io.Image.Output(display_name="control_video", tooltip="For WanVaceToVideo."),
                io.Mask.Output(display_name="control_masks", tooltip="For WanVaceToVideo: white is generated."),
            ],
        )

    @classmethod
    def execute(cls, scene: Scene, images: Tensor | None = None, **framing: Any) -> io.NodeOutput:
        framed = frame_scene(scene, **framing)
        _check_size(framed)
        if images is not None and 1 < len(images) < framed.length:
            raise StagewrightError(
                f"images has {len(images)} frames, and length is {framed.length}. Lower the length, or wire a longer "
                "video or one picture."
            )
        video, masks = _blank(framed, 3), _blank(framed)

        def fitted(picture: Tensor) -> np.ndarray:
            batch = picture[None, ..., :3].float().movedim(-1, 1)
            batch = common_upscale(batch, framed.width, framed.height, "bilinear", "center")
            return batch[0].movedim(0, -1).cpu().numpy()

        def repaint(footage: Tensor) -> Iterator[None]:
            for frame, _ in enumerate(regions.draw_masks(framed, [framed.chosen], [masks])):
                video[frame] = fitted(footage[frame])
                regions.cut_out(video[frame], masks[frame])
                yield

        if images is not None and len(images) > 1:
            _draw(framed, repaint(images))
        else:
            _draw(framed, regions.draw_layout(framed, video))
            masks.fill(1)
            if images is not None:
                video[0], masks[0] = fitted(images[0]), 0
        return io.NodeOutput(torch.from_numpy(video), torch.from_numpy(masks))


class ToMasks(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="StagewrightToMasks",
            display_name="Scene to Masks",
            category=_CATEGORY,
            description="Turns a scene's boxes into a moving mask: one for all the objects, or one for each.",
            inputs=[
                *_framing_inputs(),
                io.Boolean.Input(
                    "separate",
                    default=False,
                    tooltip="Gives each object its own mask, and the nodes after this one run once for each.",
                ),
            ],
            outputs=[
                io.Mask.Output(
                    display_name="masks", is_output_list=True, tooltip="White where the objects are, in every frame."
                )
            ],
        )

    @classmethod
    def execute(cls, scene: Scene, separate: bool, **framing: Any) -> io.NodeOutput:
        framed = frame_scene(scene, **framing)
        groups = [[index] for index in framed.chosen] if separate else [framed.chosen]
        _check_size(framed, len(groups))
        masks = [_blank(framed) for _ in groups]
        _draw(framed, regions.draw_masks(framed, groups, masks))
        return io.NodeOutput([torch.from_numpy(mask) for mask in masks])


class ToBoxes(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="StagewrightToBoxes",
            display_name="Scene to Boxes",
            category=_CATEGORY,
            description="Turns a scene into ComfyUI's bounding boxes, a list for each frame.",
            inputs=_framing_inputs(),
            outputs=[io.BoundingBox.Output(display_name="bboxes", tooltip="In pixels, with each object's label.")],
        )

    @classmethod
    def execute(cls, scene: Scene, **framing: Any) -> io.NodeOutput:
        return io.NodeOutput(regions.bounding_boxes(frame_scene(scene, **framing)))


NODES = [ToTracks, ToControlVideo, ToMasks, ToBoxes]
