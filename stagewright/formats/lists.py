"""Lists of boxes or points, which seldom say whether they run over objects or over frames."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .linking import Frame, link_frames
from .records import Record, is_record, is_series, read_record
from .tracks import Layout, Size, Track, UnreadableError, check_count, clip_times, even_track

_LVD_CANVAS: Size = (512, 512)
_FEW = 8  # boxes; a longer list of bare numbers is a path, however it jumps


def read_list(items: Sequence[Any], size: Size | None) -> Layout:
    if not any(is_series(item) and item for item in items):
        return _read_flat(read_row(items))
    rows = [read_row(item) for item in items]
    records = [record for row in rows for record in row if record]
    if records and (records[0].is_point or _rows_are_objects(rows)):
        return read_series([("", "", row) for row in rows])
    return _frames_layout(dict(enumerate(rows)), _is_lvd(items), size)


def read_frames(frames: Mapping[float, Any], size: Size | None) -> Layout:
    """Each frame's boxes under its number."""
    rows = {number: read_row(items) for number, items in frames.items()}
    return _frames_layout(rows, _is_lvd(list(frames.values())), size)


def read_series(series: Sequence[tuple[str, str, Frame]]) -> Layout:
    """Each object's label, name and records over time. Those without frame numbers span the clip."""
    check_count(len(series))
    numbers = [record.frame for _, _, row in series for record in row if record and record.frame is not None]
    first, last = min(numbers, default=0), max(numbers, default=0)
    tracks = []
    for label, name, row in series:
        frames = {record.frame: record for record in row if record and record.frame is not None}
        label = label or next((record.label for record in row if record), "")
        if len(frames) == len(row):
            order = sorted(frames)
            tracks.append(
                Track(_boxes([frames[frame] for frame in order]), clip_times(order, first, last), label, name)
            )
        else:
            tracks.append(even_track(_boxes(row), label, name))
    return Layout(_settle(tracks, [row for _, _, row in series]))


def read_row(items: Any) -> list[Record | None]:
    """null and [] stand for an absent object."""
    if not is_series(items):
        items = [items]
    return [None if item is None or item == [] else read_record(item) for item in items]


def _read_flat(row: Frame) -> Layout:
    records = [record for record in row if record]
    frames: dict[float, list[Record | None]] = {}
    if records and all(record.frame is not None for record in records):
        for record in records:
            frames.setdefault(record.frame or 0, []).append(record)
    if frames and (len(frames) < len(records) or not _one_identity(records)):
        return Layout(_settle(link_frames(frames), [row]))
    if frames or len(records) < len(row) or _is_one_object(records):
        return read_series([("", records[0].name if records else "", row)])
    return Layout(_settle(link_frames({0: row}), [row]))


def _frames_layout(rows: Mapping[float, Frame], lvd: bool, size: Size | None) -> Layout:
    tracks = link_frames(rows)
    if lvd:
        return Layout(_from_sizes(tracks), size or _LVD_CANVAS, on_picture=False)
    return Layout(_settle(tracks, list(rows.values())))


def _is_lvd(frames: Sequence[Any]) -> bool:
    items = [item for frame in frames if is_series(frame) for item in frame if item]
    return bool(items) and all(
        isinstance(item, dict) and {"id", "name"} <= item.keys() and is_record(item.get("box")) for item in items
    )


def _one_identity(records: Sequence[Record]) -> bool:
    return len({(record.label, record.name) for record in records}) == 1


def _is_one_object(records: Sequence[Record]) -> bool:
    """Whether a flat list is one object over time, rather than several in one frame."""
    if not _one_identity(records) or records[0].scored:
        return False
    if records[0].is_point:
        return len(records) > 2  # a path editor samples every frame; two points are two clicks
    boxes = _boxes(records)
    boxes = _as_sized(boxes) if _inverted(boxes).any() else boxes
    touching = (np.maximum(boxes[1:, :2], boxes[:-1, :2]) < np.minimum(boxes[1:, 2:], boxes[:-1, 2:])).all(axis=1)
    sizes = boxes[:, 2:] - boxes[:, :2]
    alike = (np.abs(sizes[1:] - sizes[:-1]) <= 0.1 * sizes[1:]).all(axis=1)
    if records[0].bare and not records[0].label:
        return len(records) > _FEW or bool((touching | alike).all())
    return len(records) > 3 and bool((touching & alike).all())  # core's own flat list is one frame


def _rows_are_objects(rows: Sequence[Frame]) -> bool:
    """A list of lists is frames of objects, unless bare boxes change less along the rows than from row to row."""
    if len({len(row) for row in rows}) > 1 or len(rows[0]) <= len(rows):
        return False
    if not all(record.bare and not record.label for row in rows for record in row if record):
        return False
    if len(rows) == 1:
        return len(rows[0]) > _FEW
    boxes = np.array([_boxes(row) for row in rows])
    across, along = (np.abs(np.diff(boxes, axis=axis)) for axis in (0, 1))
    return bool(np.nansum(along) * np.isfinite(across).sum() < np.nansum(across) * np.isfinite(along).sum())


def _settle(tracks: list[Track], rows: Sequence[Frame]) -> list[Track]:
    """Four bare numbers are corners, unless only x, y, width, height makes sense of them."""
    if not any(record.bare for row in rows for record in row if record):
        return tracks
    boxes = np.concatenate([track.boxes for track in tracks])
    inverted = _inverted(boxes)
    if not inverted.any():
        return tracks
    # A slip in one box of a path must not change how all the others are read.
    steps = np.concatenate([np.diff(track.boxes, axis=0) for track in tracks])
    steadier = 2 * np.nansum(np.abs(steps[:, 2:])) <= np.nansum(np.abs(steps[:, 2:] - steps[:, :2]))
    if (steadier or 2 * inverted.sum() > np.isfinite(boxes[:, 0]).sum()) and not (boxes[:, 2:] <= 0).any():
        return _from_sizes(tracks)
    wrong = ", ".join(f"{number:g}" for number in boxes[inverted][0])
    raise UnreadableError(f"has the inverted or empty box [{wrong}]. Write [x0, y0, x1, y1] with x0 < x1 and y0 < y1.")


def _boxes(row: Frame) -> np.ndarray:
    return np.array([record.box if record else (np.nan,) * 4 for record in row]).reshape(-1, 4)


def _inverted(boxes: np.ndarray) -> np.ndarray:
    return (boxes[:, 2] <= boxes[:, 0]) | (boxes[:, 3] <= boxes[:, 1])


def _as_sized(boxes: np.ndarray) -> np.ndarray:
    return np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])


def _from_sizes(tracks: Sequence[Track]) -> list[Track]:
    return [replace(track, boxes=_as_sized(track.boxes)) for track in tracks]
