"""A picture of a verdict: a row of small frames for each take, with the scene's boxes and what was found."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw
from torch import Tensor

from ..preview import STAGE_COLOUR, font_for
from ..scene.palette import object_colour
from .judging import Verdict

_COLUMNS = 5
_SIDE = 160  # of a small frame's longer side, in pixels
_LINE = 15
_LISTED = 8  # objects; the text report has them all


def contact_sheet(verdict: Verdict, takes: Sequence[Tensor], names: Sequence[str]) -> Image.Image:
    """Best first. Each take is the [F, H, W, C] frames that were judged."""
    frames, height, width = takes[0].shape[:3]
    columns = np.unique(np.linspace(0, frames - 1, _COLUMNS).round().astype(int))
    step = max(max(width, height) // _SIDE, 1)
    size = np.maximum(np.array([width, height]) * _SIDE // max(width, height), 1)
    row_height = max(int(size[1]), _LINE * (1 + min(len(verdict.labels), _LISTED))) + 4
    left = len(columns) * (int(size[0]) + 2) + 6
    sheet = Image.new("RGB", (left + 2 * _SIDE, len(takes) * row_height), STAGE_COLOUR)
    pen, font, scores = ImageDraw.Draw(sheet), font_for("".join(verdict.labels), _LINE - 2), verdict.scores
    for row, take in enumerate(np.argsort(-scores, kind="stable")):
        top = row * row_height
        for column, frame in enumerate(columns):
            pixels = (takes[take][frame, ::step, ::step, :3].float().clamp(0, 1) * 255).byte().cpu().numpy()
            small = Image.fromarray(pixels).resize(tuple(size), Image.Resampling.BILINEAR)
            for item in np.flatnonzero(verdict.due[:, frame]).tolist():
                _outline(small, verdict.targets[item, frame], object_colour(item), 2)
                if verdict.found[take, item, frame]:
                    _outline(small, verdict.boxes[take, item, frame], "white", 1)
            sheet.paste(small, (column * (size[0] + 2), top))
        pen.text((left, top), f"{names[take]}, score {scores[take]:.2f}", "white", font)
        for item, line in enumerate(verdict.describe(take)[:_LISTED]):
            pen.text((left, top + (item + 1) * _LINE), " ".join(line.split()), object_colour(item), font)
    return sheet


def _outline(picture: Image.Image, box: np.ndarray, colour: str, width: int) -> None:
    ImageDraw.Draw(picture).rectangle((box * (picture.size * 2)).tolist(), outline=colour, width=width)
