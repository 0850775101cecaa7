"""MOVi's replies: "Cat: (1, 10, 20) (2, 15, 22) ... Dog: (1, 50, 10) ...", with prose around them."""

import re
from dataclasses import replace

import numpy as np

from .headings import heading
from .lists import read_series
from .records import Record, read_number
from .tracks import POINT_BOX, Layout, Size, Track, UnreadableError, in_pixels, label_from_name

_NUMBER = r"\s*(?:[a-z]{1,6}\s?[=:]\s*)?[-+−]?(?:\d+(?:\.\d*)?|\.\d+)\s*"  # noqa: RUF001
_PLACE = rf"{_NUMBER},{_NUMBER}(?:,{_NUMBER},{_NUMBER})?"
_SAMPLE = re.compile(rf"\(\s*(?:frame\s?(?:[=:]\s?)?)?(\d+)\s*,({_PLACE})\)|frame ?(\d+)[*: ]+\(({_PLACE})\)", re.I)
_CUT_OFF = re.compile(r"\([\d\s,.-]*\Z")
_DIGITS = re.compile(r"-?[\d.]+")
_USUAL_RANGE = 100.0


def is_movi(text: str) -> bool:
    return _SAMPLE.search(text) is not None


def read_movi(text: str, size: Size | None) -> Layout:
    paths = _read_paths(text)
    layout = read_series([(label_from_name(name), name.lower(), path) for name, path in paths])
    tracks = list(layout.tracks)
    if size is None and in_pixels(tracks):
        tracks = _fit(tracks)
    return Layout(tracks, size, on_picture=False)


def _read_paths(text: str) -> list[tuple[str, list[Record]]]:
    paths: list[tuple[str, list[Record]]] = []
    latest: dict[str, list[Record]] = {}
    name, position = "", 0
    for sample in _SAMPLE.finditer(text):
        gap, position = text[position : sample.start()], sample.end()
        record = _read_sample(sample)
        title = heading(gap) if len(gap) > 2 else ""
        title = "" if title.lower().startswith("frame") else title
        path = latest.get(title or name)
        restarts = path is None or (record.frame or 0) <= (path[-1].frame or 0)
        if restarts and not title and paths and gap.rstrip(" ")[-1:].isalpha():
            continue  # quoted in a sentence: "the cat starts at (1, 10, 20)"
        name = title or ("" if restarts else name)
        if restarts:
            latest[name] = []
            paths.append((name, latest[name]))
        latest[name].append(record)
    if _CUT_OFF.search(text, position):
        raise UnreadableError("is cut off in the middle of a path. Paste all of it, or allow more tokens.")
    return paths


def _read_sample(sample: re.Match[str]) -> Record:
    place = (sample[2] or sample[4]).replace("\N{MINUS SIGN}", "-")
    frame, *numbers = (read_number(digits, sample[0]) for digits in (sample[1] or sample[3], *_DIGITS.findall(place)))
    if len(numbers) == 2:
        return Record(tuple(numbers * 2), frame=frame, is_point=True)
    return Record(tuple(numbers), frame=frame, bare=True)


def _fit(tracks: list[Track]) -> list[Track]:
    """The replies name no canvas. Most keep to 0..100; the view widens, equally on both axes, for those that do not."""
    corners = np.concatenate([track.boxes for track in tracks]).reshape(-1, 2)
    low = np.minimum(corners.min(axis=0), 0)
    side = max(_USUAL_RANGE, (corners.max(axis=0) - low).max())
    margin = POINT_BOX / 2 if any(track.is_point for track in tracks) else 0
    return [
        replace(track, boxes=margin + (track.boxes - np.tile(low, 2)) / side * (1 - 2 * margin)) for track in tracks
    ]
