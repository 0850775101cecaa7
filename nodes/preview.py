import uuid
from pathlib import Path
from typing import Any

import folder_paths
import numpy as np
import torch
from comfy.model_management import throw_exception_if_processing_interrupted
from comfy.utils import ProgressBar
from comfy_api.latest import io, ui
from PIL import Image
from torch import Tensor

from ..stagewright.director.progress import wait_for
from ..stagewright.errors import StagewrightError
from ..stagewright.preview import STAGE_COLOUR, draw_plan
from ..stagewright.scene import Scene, solve
from ..stagewright.scene.motion import MAX_FRAMES
from .sockets import CATEGORY, SceneSocket

MAX_PIXELS = 2**29  # 6 GB as float32 frames
_SHOWN_PX = 512  # the node's own animation is no larger: encoding it is most of the work


class Preview(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="StagewrightPreview",
            display_name="Scene Preview",
            category=CATEGORY,
            description="Shows a scene's boxes and paths as frames: on an empty stage, a picture or a finished video.",
            is_output_node=True,
            inputs=[
                SceneSocket.Input("scene", tooltip="The scene to draw."),
                io.Int.Input("width", default=832, min=16, max=8192, tooltip="Used when no images are wired."),
                io.Int.Input("height", default=480, min=16, max=8192, tooltip="Used when no images are wired."),
                io.Int.Input("length", default=49, min=1, max=MAX_FRAMES, tooltip="Frames, unless a video is wired."),
                io.Float.Input("fps", default=16, min=1, max=120, advanced=True, tooltip="How fast the node plays it."),
                io.Image.Input("images", optional=True, tooltip="A finished video to draw over, or one picture."),
            ],
            outputs=[io.Image.Output(display_name="images", tooltip="The frames with the plan drawn on them.")],
        )

    @classmethod
    def execute(
        cls, scene: Scene, width: int, height: int, length: int, fps: float, images: Tensor | None = None
    ) -> io.NodeOutput:
        if images is not None:
            length, height, width = len(images) if len(images) > 1 else length, images.shape[1], images.shape[2]
        if (images is None or len(images) == 1) and length * height * width > MAX_PIXELS:
            raise StagewrightError(
                f"{length} frames of {width} x {height} are past the limit of {MAX_PIXELS:,} pixels. "
                "Lower the length or the size."
            )

        def backdrop(frame: int) -> Image.Image:
            if images is None:
                return Image.new("RGB", (width, height), STAGE_COLOUR)
            levels = images[frame % len(images), ..., :3].float() * 255
            return Image.fromarray(levels.round_().clamp_(0, 255).byte().cpu().numpy())

        frames, progress, thumbnails = torch.empty(length, height, width, 3), ProgressBar(length), []
        motion = solve(scene, length).cropped(width / height)
        for frame, picture in zip(frames, draw_plan(motion, map(backdrop, range(length))), strict=True):
            throw_exception_if_processing_interrupted()
            frame.copy_(torch.from_numpy(np.array(picture))).div_(255)
            thumbnails.append(picture.reduce(-(-max(width, height) // _SHOWN_PX)))
            progress.update(1)
        shown = wait_for(lambda: _animation(thumbnails, fps), throw_exception_if_processing_interrupted)
        return io.NodeOutput(frames, ui=ui.SavedImages([shown], is_animated=length > 1))


def _animation(pictures: list[Image.Image], fps: float) -> ui.SavedResult:
    """Without key frames, which make the file larger and slower to encode."""
    name = f"stagewright_preview_{uuid.uuid4().hex}.webp"
    (folder := Path(folder_paths.get_temp_directory())).mkdir(parents=True, exist_ok=True)
    options: dict[str, Any] = {"duration": int(1000 / fps), "quality": 85, "method": 0, "kmin": 0, "kmax": 0}
    pictures[0].save(folder / name, save_all=True, append_images=pictures[1:], **options)
    return ui.SavedResult(name, "", io.FolderType.temp)


NODES = [Preview]
