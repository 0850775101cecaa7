"""An ordinary video file as upright frames of one size at a steady rate."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import av
import numpy as np

from ..errors import StagewrightError
from ..graphvid.records import ClipFormat
from .hdr import HLG, PQ, tone_map

SUFFIXES = frozenset(".3gp .avi .flv .gif .m2ts .m4v .mkv .mov .mp4 .mpeg .mpg .mts .ogv .ts .webm .wmv".split())
_LONGEST_HOLD = 60.0  # seconds of one frame, past which its timestamps are taken to be broken
_THINNEST = 20  # long side / short side. A thinner picture would be enlarged to gigabytes before its crop.


class UnusableVideo(StagewrightError):
    """The message is the reason for skipping it."""


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Any, Any]]:
    try:
        # A playlist under a video's name must not reach the network.
        with av.open(
            str(path.resolve()), options={"protocol_whitelist": "file"}, metadata_errors="ignore"
        ) as container:
            stream = container.streams.best("video")
            if stream is None:
                raise UnusableVideo("it holds no picture")
            yield container, stream
    except av.FFmpegError as error:
        raise UnusableVideo(f"it cannot be read as a video ({error.strerror})") from None


def span_seconds(path: Path) -> float:
    """From the first frame to the last, which is a scene's time from 0 to 1. Nothing is decoded."""
    with _opened(path) as (container, stream):
        stamps = [packet.pts for packet in container.demux(stream) if packet.size and not packet.is_discard]
        if stamps and None not in stamps:
            return float((max(stamps) - min(stamps)) * stream.time_base)
        return float(max(len(stamps) - 1, 0) / (stream.guessed_rate or 25))


def steady_frames(path: Path, size: ClipFormat) -> Iterator[tuple[np.ndarray, float]]:
    """The nearest frame to each tick, centre-cropped to [height, width, 3] bytes, with its aspect before the crop."""
    with _opened(path) as (container, stream):
        stream.thread_type = "AUTO"
        tick = 0
        for frame, until in _shown_until(container.decode(stream), float(1 / (stream.guessed_rate or 25))):
            fitted = None
            while tick / size.fps < until:
                yield (fitted := fitted or _fit(frame, stream, size))
                tick += 1


def _shown_until(frames: Iterator[Any], usual_gap: float) -> Iterator[tuple[Any, float]]:
    """Each frame, with the time at which the next is nearer."""
    previous, elapsed = None, 0.0
    for frame in frames:
        if previous is not None:
            stamped = frame.time is not None and previous.time is not None
            gap = frame.time - previous.time if stamped else usual_gap
            gap = gap if abs(gap) < _LONGEST_HOLD else usual_gap
            yield previous, elapsed + gap / 2
            elapsed += gap
        previous = frame
    if previous is not None:
        yield previous, elapsed + usual_gap / 2


def _fit(frame: Any, stream: Any, size: ClipFormat) -> tuple[np.ndarray, float]:
    turns, aspect = round(frame.rotation / 90), frame.width * float(stream.sample_aspect_ratio or 1) / frame.height
    aspect = 1 / aspect if turns % 2 else aspect
    if max(aspect, 1 / aspect) > _THINNEST:
        raise UnusableVideo(f"its picture is a sliver, {frame.width} x {frame.height}")
    sides = [max(size.width, round(size.height * aspect)), max(size.height, round(size.width / aspect))]
    width, height = sides[:: -1 if turns % 2 else 1]
    transfer = stream.codec_context.color_trc
    is_hdr = transfer in (HLG, PQ)
    pixels = frame.to_ndarray(width=width, height=height, format="rgb48le" if is_hdr else "rgb24", interpolation="AREA")
    left, top = (sides[0] - size.width) // 2, (sides[1] - size.height) // 2
    cropped = np.rot90(pixels, turns)[top : top + size.height, left : left + size.width]
    return tone_map(cropped, transfer) if is_hdr else np.ascontiguousarray(cropped), aspect
