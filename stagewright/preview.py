"""Draws a scene's plan on video frames: each object's box, label and path."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from .scene import Motion
from .scene.palette import object_colour

STAGE_COLOUR = "#1e2024"
_LABEL_CHARACTERS = 40
# Windows's, macOS's, and the usual ones on Linux.
_CJK_FONTS = ("msyh.ttc", "Hiragino Sans GB.ttc", "NotoSansCJK-Regular.ttc", "wqy-microhei.ttc")
_OTHER_FONTS = ("arial.ttf", "Arial.ttf", "DejaVuSans.ttf", "LiberationSans-Regular.ttf")
_PATH_POINTS = 64  # enough for a smooth line, and drawing stays linear in the clip's length


def draw_plan(motion: Motion, pictures: Iterable[Image.Image]) -> Iterator[Image.Image]:
    """Draws on each RGB picture, one a frame, in place. Nearer objects are drawn last."""
    order, stride = motion.back_to_front(), -(-motion.boxes.shape[1] // _PATH_POINTS)
    on_path = motion.visible & (np.arange(motion.visible.shape[1]) % stride == 0)
    centres = (motion.boxes[..., :2] + motion.boxes[..., 2:]) / 2
    tags: list[Image.Image] = []
    for frame, picture in enumerate(pictures):
        line = max(1, round(min(picture.size) / 200))
        tags = tags or [_tag(item.label, object_colour(n), 8 + 4 * line) for n, item in enumerate(motion.scene.objects)]
        pen = ImageDraw.Draw(picture, "RGBA")
        shown = [index for index in order[:, frame] if motion.visible[index, frame]]
        for index in shown:
            path = centres[index, on_path[index]] * picture.size
            pen.line(path.ravel().tolist(), object_colour(index) + "90", line, joint="curve")
        for index in shown:
            x0, y0, x1, y1 = np.rint(motion.boxes[index, frame] * (picture.size * 2)).astype(int).tolist()
            if x1 < 0 or y1 < 0 or x0 >= picture.width or y0 >= picture.height:
                continue
            pen.rectangle((x0, y0, x1, y1), outline=object_colour(index), width=line + 1)
            tag = tags[index]
            picture.paste(tag, (max(0, min(x0, picture.width - tag.width)), max(0, y0 - tag.height)))
        yield picture


def font_for(text: str, size: int) -> Any:
    """Pillow's own font draws a box for any letter past ASCII, so other text gets one of the system's."""
    for name in () if text.isascii() else _CJK_FONTS * (max(text) >= "\u2e80") + _OTHER_FONTS:
        with suppress(OSError):
            return ImageFont.truetype(name, size)
    return ImageFont.load_default(size)


def _tag(label: str, colour: str, size: int) -> Image.Image:
    text = " ".join(label.split())
    text = text if len(text) <= _LABEL_CHARACTERS else text[: _LABEL_CHARACTERS - 3] + "..."
    font = font_for(text, size)
    tag = Image.new("RGB", (round(font.getlength(text)) + size // 2, size * 4 // 3), colour)
    ImageDraw.Draw(tag).text((tag.width / 2, tag.height / 2), text, "black", font, anchor="mm")
    return tag
