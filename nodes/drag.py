from typing import Any

import torch
from comfy_api.latest import io
from torch import Tensor

from ..stagewright.errors import StagewrightError, needing
from ..stagewright.host.progress import show_text
from ..stagewright.scene import Scene
from ..stagewright.scene.motion import MAX_FRAMES
from .preview import MAX_PIXELS
from .sockets import CATEGORY, SceneSocket

# ComfyUI makes every output, wired or not, so by default they are small.
_OUTPUT_PX, _OUTPUT_LENGTH = 512, 49


def _output_input(name: str, default: int, least: int, most: int, tooltip: str) -> io.Int.Input:
    tooltip += " The sampler always gets the clip at its own size and length."
    return io.Int.Input(name, default=default, min=least, max=most, optional=True, advanced=True, tooltip=tooltip)


def _output_size(image: Tensor, width: int, height: int) -> tuple[int, int]:
    """Height and width, with the picture's shape deciding a side that is 0."""
    rows, columns = image.shape[:2]
    scale = height / rows or width / columns or min(_OUTPUT_PX / max(rows, columns), 1)
    return height or max(round(rows * scale), 1), width or max(round(columns * scale), 1)


class CutAndDrag(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        automatic = f"0 follows the picture, up to {_OUTPUT_PX} pixels."
        return io.Schema(
            node_id="StagewrightDrag",
            display_name="Cut and Drag",
            category=CATEGORY,
            description="For image-to-video: cuts the scene's objects out of the picture, drags them along their "
            "paths, and steers the first steps of sampling from that clip.",
            search_aliases=["time-to-move", "ttm", "image to video"],
            inputs=[
                io.Model.Input("model", tooltip="Wan 2.1 or 2.2, or LTX-Video. With two stages, the first one's."),
                io.Vae.Input("vae", tooltip="The model's own VAE."),
                io.Image.Input("image", tooltip="The first frame: the picture that the image-to-video node gets."),
                SceneSocket.Input("scene", tooltip="The objects, with their first boxes on the picture."),
                io.Float.Input(
                    "strength",
                    default=1.0,
                    min=0,
                    max=4,
                    step=0.05,
                    tooltip="Raise it if objects stray or are doubled; lower it if they look pasted on. 0 is off.",
                ),
                io.Mask.Input(
                    "masks",
                    optional=True,
                    tooltip="White on the objects: one mask for all, or one each in any order. An object with no mask "
                    "is found within its box.",
                ),
                io.Image.Input(
                    "background",
                    optional=True,
                    tooltip="The picture without the objects, to fill their holes. Else the colours round them do.",
                ),
                _output_input("output_width", 0, 0, 8192, f"The width of images and mask. {automatic}"),
                _output_input("output_height", 0, 0, 8192, f"The height of images and mask. {automatic}"),
                _output_input("output_length", _OUTPUT_LENGTH, 1, MAX_FRAMES, "The frames in images and mask."),
            ],
            outputs=[
                io.Model.Output(tooltip="The steered model. Sample it at denoise 1."),
                io.Image.Output(
                    display_name="images", tooltip="The dragged clip, to check the cut or for other nodes."
                ),
                io.Mask.Output(display_name="mask", tooltip="White on the cut-outs, in every frame of the clip."),
            ],
            hidden=[io.Hidden.unique_id],
        )

    @classmethod
    def execute(
        cls,
        model: Any,
        vae: Any,
        image: Tensor,
        scene: Scene,
        strength: float,
        masks: Tensor | None = None,
        background: Tensor | None = None,
        output_width: int = 0,
        output_height: int = 0,
        output_length: int = _OUTPUT_LENGTH,
    ) -> io.NodeOutput:
        with needing("Cut and Drag", "opencv-python-headless"):
            from ..stagewright.host.drag_patch import cancellable, patch_drag
            from ..stagewright.steering.drag_clip import dragged
            from ..stagewright.steering.drag_collage import cut_up

        height, width = _output_size(image[0], output_width, output_height)
        if output_length * height * width > MAX_PIXELS:
            raise StagewrightError(
                f"{output_length} frames of {width} x {height} are past the limit of {MAX_PIXELS:,} pixels. "
                "Lower output_length, output_width or output_height."
            )
        masks = None if masks is None else masks.reshape(-1, *masks.shape[-2:])
        collage = cut_up(scene, image[0], masks, None if background is None else background[0])
        patched = patch_drag(model, vae, collage, strength)
        show_text(collage.report(), cls.hidden.unique_id)
        images, mask = torch.empty(output_length, height, width, 3), torch.empty(output_length, height, width)
        for number, frame in enumerate(cancellable(dragged(collage, output_length, height, width))):
            images[number].copy_(torch.from_numpy(frame.colours)).div_(255)
            mask[number] = torch.from_numpy(frame.mask)
        return io.NodeOutput(patched, images, mask)


NODES = [CutAndDrag]
