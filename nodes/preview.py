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
            return Image.fromarray(
                (images[frame % len(images), ..., :3].float() * 255).round().clamp(0, 255).byte().cpu().numpy()
            )

        frames, progress = torch.empty(length, height, width, 3), ProgressBar(length)
        motion = solve(scene, length).cropped(width / height)
        for frame, picture in zip(frames, draw_plan(motion, map(backdrop, range(length))), strict=True):
            throw_exception_if_processing_interrupted()
            frame.copy_(torch.from_numpy(np.array(picture))).div_(255)
            progress.update(1)
        # A thumbnail, because encoding the animation at full size would take longer than drawing it.
        step = -(-max(width, height) // 1024)
        animation = frames[:, ::step, ::step], "stagewright_preview", io.FolderType.temp, None, fps, False, 85, 0
        shown = wait_for(
            lambda: ui.ImageSaveHelper.save_animated_webp(*animation), throw_exception_if_processing_interrupted
        )
        return io.NodeOutput(frames, ui=ui.SavedImages([shown], is_animated=length > 1))


NODES = [Preview]
