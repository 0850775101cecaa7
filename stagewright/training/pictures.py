"""What a person looks at: the loss plot, validation clips and the contact sheet."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from torch import Tensor

from ..graphvid.files import replacing
from ..graphvid.graph import Graph
from ..preview import font_for

_PAPER, _INK, _RULE, _FAINT, _BLUE, _ORANGE = "#1e1e1e", "#dddddd", "#3a3a3a", "#35506b", "#6cb2ff", "#ffa94d"
_STRIP_FRAMES, _STRIP_HEIGHT, _CAPTION_HEIGHT = 4, 144, 40


def save(picture: Image.Image, path: Path, **options: Any) -> None:
    with replacing(path) as partial:
        picture.save(partial, Image.registered_extensions()[path.suffix], **options)


def save_video(video: Tensor, fps: float, path: Path) -> None:
    """[F, height, width, 3] in 0..1 as an animated picture, which any browser plays."""
    first, *rest = (Image.fromarray((frame.clamp(0, 1) * 255).byte().cpu().numpy()) for frame in video)
    save(first, path, save_all=True, append_images=rest, duration=round(1000 / fps), quality=85, method=0)


def loss_plot(rows: Sequence[Mapping[str, float]]) -> Image.Image:
    """The training loss with its running mean, and the validation loss, on a logarithmic scale."""
    left, top, right, bottom = 70, 40, 780, 410
    losses = np.array([(row["step"], row["loss"]) for row in rows])
    held_out = np.array([(row["step"], row["validation_loss"]) for row in rows if "validation_loss" in row])
    window = np.ones(max(len(losses) // 40, 1))
    mean = np.convolve(losses[:, 1], window, "same") / np.convolve(np.ones(len(losses)), window, "same")
    values = np.log(np.concatenate([losses[:, 1], held_out.reshape(-1, 2)[:, 1]]).clip(min=1e-12))
    low, high, last = values.min() - 0.05, values.max() + 0.05, losses[-1, 0]

    def place(step: float, loss: float) -> tuple[float, float]:
        height = (math.log(max(loss, 1e-12)) - low) / (high - low)
        return left + (right - left) * step / last, bottom - (bottom - top) * height

    picture = Image.new("RGB", (800, 450), _PAPER)
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(14)
    for share in np.linspace(0, 1, 5):
        loss, step = math.exp(low + share * (high - low)), round(share * last)
        x, y = place(step, loss)
        pen.line([(left, y), (right, y)], _RULE)
        pen.text((left - 8, y), f"{loss:.3g}", _INK, font, "rm")
        pen.text((x, bottom + 8), str(step), _INK, font, "ma")
    pen.line([place(*point) for point in losses], _FAINT)
    pen.line([place(*point) for point in zip(losses[:, 0], mean, strict=True)], _BLUE, 2)
    pen.line([place(*point) for point in held_out], _ORANGE, 2)
    for x, y in (place(*point) for point in held_out):
        pen.ellipse((x - 3, y - 3, x + 3, y + 3), _ORANGE)
    pen.text((left, 12), "training loss, by step", _BLUE, font)
    pen.text((right, 12), "validation loss", _ORANGE, font, "ra")
    return picture


def clip_strip(frames: np.ndarray, graph: Graph, title: str) -> Image.Image:
    """One clip's row of the contact sheet: its boxes on the first frame, later frames, and its graph in words."""
    width = round(_STRIP_HEIGHT * frames.shape[2] / frames.shape[1])
    strip = Image.new("RGB", (max(width * _STRIP_FRAMES, 640), _STRIP_HEIGHT + _CAPTION_HEIGHT), _PAPER)
    for column, number in enumerate(np.linspace(0, len(frames) - 1, _STRIP_FRAMES).round().astype(int)):
        strip.paste(Image.fromarray(frames[number]).resize((width - 2, _STRIP_HEIGHT)), (column * width, 0))
    pen, font = ImageDraw.Draw(strip), font_for(title + "".join(graph.phrases()), 12)
    for label, box in zip(graph.labels, graph.boxes * np.tile([width - 2, _STRIP_HEIGHT], 2), strict=True):
        pen.rectangle(box.tolist(), outline=_ORANGE)
        pen.text((box[0] + 2, box[1] + 1), label[:24], "white", font, stroke_width=1, stroke_fill="black")
    pen.text((4, _STRIP_HEIGHT + 3), title, _INK, font)
    pen.text((4, _STRIP_HEIGHT + 19), "; ".join(graph.sentences())[:400] or "no actions", _BLUE, font)
    return strip


def contact_sheet(strips: Sequence[Path]) -> Image.Image:
    rows = []
    for path in strips:
        with Image.open(path) as strip:
            rows.append(np.asarray(strip))
    return Image.fromarray(np.concatenate(rows))
