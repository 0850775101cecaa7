"""What every reader produces, and the one way from there to a scene."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..errors import StagewrightError
from ..scene import Scene, parse_scene
from ..scene.document import MAX_COORDINATE, MAX_OBJECTS
from ..scene.wordiness import check_name
from .thinning import thin

Size = tuple[float, float]
SHARES: Size = (1, 1)
UNNAMED = "object"
POINT_BOX = 0.2  # a point becomes a square whose side is this share of the frame's shorter side
TOLERANCE = (0.005, 0.008)  # of the frame, for dense tracks: the least, and the most that JITTER may raise it to
JITTER = 1.5  # pixels; editors round to whole pixels and frames
EXACT_UP_TO = 32  # samples; so few are somebody's keys, and only those on a straight line are dropped
_LARGEST_SHARE = 3.0  # numbers past this are pixels
_SERIAL = re.compile(r"(?<=[^\W\d])[ _#-]{1,2}\d+$")


class UnreadableError(Exception):
    """A reader's complaint: the rest of a sentence whose subject is the input. `naming` completes it."""


@contextmanager
def naming(source: str) -> Iterator[None]:
    try:
        yield
    except UnreadableError as fault:
        raise StagewrightError(f"{source} {fault}") from None


@dataclass(frozen=True)
class Track:
    """One object. A point is a box with no width or height; a row of NaN says that the object is absent."""

    boxes: np.ndarray  # [K, 4] x0, y0, x1, y1
    times: np.ndarray  # [K] rising, 0..1
    label: str = ""
    name: str = ""  # what relations call it
    depth: float = 0.0

    @property
    def is_point(self) -> bool:
        return np.array_equal(self.boxes[:, :2], self.boxes[:, 2:], equal_nan=True)


@dataclass(frozen=True)
class Layout:
    tracks: Sequence[Track]
    canvas: Size | None = None  # the picture's size in pixels, where the data says
    relations: Sequence[dict[str, Any]] = field(default_factory=list)
    prompt: str = ""
    on_picture: bool = True  # an LLM's plan is not, so it stretches to any video and is never cropped


def even_track(boxes: np.ndarray, label: str = "", name: str = "") -> Track:
    """[K, 4] boxes that span the clip."""
    return Track(boxes, np.linspace(0, 1, len(boxes)), label, name)


def clip_times(frames: Sequence[float], first: float, last: float) -> np.ndarray:
    return (np.array(frames, dtype=float) - first) / (last - first or 1)


def point_box(aspect: float) -> np.ndarray:
    """[4]: a square around the origin, in shares of a frame of this width / height."""
    half = np.array([min(1 / aspect, 1), min(aspect, 1)]) * POINT_BOX / 2
    return np.concatenate([-half, half])


def label_from_name(name: str) -> str:
    """The words for the prompt: "Dog 2" and "dog_2" give "dog"; "obj_002" and "2" give none."""
    words = _SERIAL.sub("", name).replace("_", " ").strip()
    if words.isdecimal() or words.lower() in ("obj", UNNAMED):
        return ""
    return words.lower() if words.istitle() or words[1:].islower() else words


def check_count(objects: int, what: str = "objects") -> None:
    if objects > MAX_OBJECTS:
        raise UnreadableError(f"has {objects:,} {what}, past the limit of {MAX_OBJECTS}. Keep those that matter.")


def in_pixels(tracks: Sequence[Track]) -> bool:
    return any((np.abs(track.boxes) > _LARGEST_SHARE).any() for track in tracks)


def build_scene(layout: Layout, size: Size | None, source: str) -> Scene:
    for track in layout.tracks:  # each return of an object repeats its name
        check_name(max(track.label, track.name, key=len), f"In {source}, the name")
    canvas = (layout.canvas or require_size(size)) if in_pixels(layout.tracks) else SHARES
    picture = layout.canvas or size
    aspect = picture[0] / picture[1] if picture and layout.on_picture else None
    pieces = [(track, run) for track in layout.tracks for run in _appearances(track)]
    check_count(len(pieces), "objects, counting each return of one that was absent")
    objects, ids_by_name = [], dict[str, str]()
    for (track, run), object_id in zip(pieces, _choose_ids([track for track, _ in pieces]), strict=True):
        ids_by_name.setdefault(track.name, object_id)
        keys = _keys(track, run, canvas, aspect or 1)
        label, visible = track.label or UNNAMED, _span(track, run)
        objects.append({"id": object_id, "label": label, "keys": keys, "visible": visible, "depth": track.depth})
    relations = [
        {**relation, **{end: ids_by_name.get(relation[end], relation[end]) for end in ("source", "target")}}
        for relation in layout.relations
    ]
    document = {"prompt": layout.prompt, "aspect": aspect, "objects": objects, "relations": relations}
    # Through text, so that whatever imports is sure to open again.
    return parse_scene(json.dumps(document), f"the scene from {source}")


def require_size(size: Size | None) -> Size:
    if size is None:
        raise UnreadableError(
            "is in pixels, and does not name the size of the picture that it was made on. Give that size: width and "
            "height on the Import Scene node, or --size WxH on the command line."
        )
    return size


def _appearances(track: Track) -> list[slice]:
    """An object has one `visible` span, so one that comes back becomes another object with the same label."""
    present = ~np.isnan(track.boxes).any(axis=1)
    edges = np.flatnonzero(np.diff(present, prepend=False, append=False))
    return [slice(start, stop) for start, stop in edges.reshape(-1, 2).tolist()]


def _span(track: Track, run: slice) -> list[float] | None:
    """It changes half way between the last sample with the object and the first without."""
    start = track.times[run.start - 1 : run.start + 1].mean() if run.start else 0
    end = track.times[run.stop - 1 : run.stop + 1].mean() if run.stop < len(track.times) else 1
    return None if (start, end) == (0, 1) else [round(float(start), 6), round(float(end), 6)]


def _keys(track: Track, run: slice, canvas: Size, aspect: float) -> list[dict[str, Any]]:
    scale = np.tile(canvas, 2)
    times, boxes = track.times[run], track.boxes[run] / scale
    if track.is_point:
        boxes = boxes + point_box(aspect)
    if np.abs(boxes).max() > MAX_COORDINATE:
        raise UnreadableError(
            f"reaches {np.abs(track.boxes[run]).max():g}, far outside a picture of {canvas[0]:g}x{canvas[1]:g}. "
            "Check the size."
        )
    dense = np.clip((canvas != SHARES) * JITTER / scale, *TOLERANCE)
    kept = thin(times, boxes, dense if len(times) > EXACT_UP_TO else np.zeros(4))
    return [
        {"t": t, "box": box}
        for t, box in zip(times[kept].round(6).tolist(), boxes[kept].round(6).tolist(), strict=True)
    ]


def _choose_ids(tracks: Sequence[Track]) -> list[str]:
    """The data's own name where that is a word, else the label; numbered where several share one."""
    stems = [track.name if track.name and not track.name.isdecimal() else track.label or UNNAMED for track in tracks]
    counts, taken, ids = Counter(stems), set(stems), []
    for stem in stems:
        numbered = (f"{stem} {number}" for number in range(1, 2 * len(stems) + 1))
        ids.append(stem if counts[stem] == 1 else next(name for name in numbered if name not in taken))
        taken.add(ids[-1])
    return ids
