"""One box or point, in each of the spellings that tools give it."""

import math
import unicodedata
from collections.abc import Iterable
from typing import Any, NamedTuple

from .tracks import UnreadableError, label_from_name

_CORNERS = (
    ("xmin", "ymin", "xmax", "ymax"),
    ("x_min", "y_min", "x_max", "y_max"),
    ("x0", "y0", "x1", "y1"),
    ("x1", "y1", "x2", "y2"),
    ("left", "top", "right", "bottom"),
    ("startX", "startY", "endX", "endY"),
)
_CORNER_AND_SIZE = (("x", "y", "width", "height"), ("x", "y", "w", "h"), ("left", "top", "width", "height"))
_BOX_FIELDS = ("box", "bbox", "box_2d")
_FIRST_FIELDS = frozenset(names[0] for names in _CORNERS + _CORNER_AND_SIZE).union(_BOX_FIELDS)
_LABEL_FIELDS = ("label", "name", "desc", "text", "class", "class_name", "category")
_ID_FIELDS = ("id", "track_id", "object_id")


class Record(NamedTuple):
    box: tuple[float, ...]  # x0, y0, x1, y1; a point has no width or height
    label: str = ""
    name: str = ""
    frame: float | None = None
    scored: bool = False  # a detector's, so its place in the list says nothing of who it is
    bare: bool = False  # four numbers that do not say whether the last two are a corner or a size
    is_point: bool = False


def is_record(item: Any) -> bool:
    if isinstance(item, dict):
        return not _FIRST_FIELDS.isdisjoint(item) and not any(is_series(item.get(field)) for field in _BOX_FIELDS)
    return isinstance(item, list | tuple) and len(item) > 0 and isinstance(item[0], int | float | str)


def is_series(item: Any) -> bool:
    """A list of records or of such lists, as opposed to the numbers of one box."""
    return isinstance(item, list | tuple) and not is_record(item)


def read_record(item: Any) -> Record:
    if not isinstance(item, dict):
        return _read_numbers(item)
    if len(item) == 2 and "x" in item and "y" in item:  # nearly all of a large file
        x, y = read_number(item["x"], item), read_number(item["y"], item)
        return Record((x, y, x, y), is_point=True)
    label, name = read_identity(item)
    frame = read_number(item["frame"], item) if "frame" in item else None
    scored = "score" in item or "confidence" in item
    return _read_place(item)._replace(label=label, name=name, frame=frame, scored=scored)


def read_identity(item: dict[str, Any]) -> tuple[str, str]:
    """Its label and its id, either of which may be empty."""
    metadata = item.get("metadata")
    label = first_text(item, _LABEL_FIELDS) or (first_text(metadata, _LABEL_FIELDS) if metadata else "")
    name = first_text(item, _ID_FIELDS)
    return label or label_from_name(name), name


def first_text(item: Any, fields: Iterable[str]) -> str:
    if isinstance(item, dict):
        for field in fields:
            if isinstance(item.get(field), str | int) and (text := " ".join(str(item[field]).split())):
                return unicodedata.normalize("NFC", text)
    return ""


def read_number(value: Any, place: Any) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not abs(number) < 1e12 or isinstance(value, bool):
        raise UnreadableError(f"has {value!r:.40} in {place!r:.120}, where a number belongs. Correct it.")
    return number


def _read_numbers(item: Any) -> Record:
    if not isinstance(item, list | tuple) or len(item) not in (2, 4):
        raise UnreadableError(
            f"has {item!r:.120} where a box or a point belongs. Write [x0, y0, x1, y1], "
            '{"x": ..., "y": ..., "width": ..., "height": ...} or {"x": ..., "y": ...}.'
        )
    numbers = tuple([read_number(value, item) for value in item])
    return Record(numbers * 2, is_point=True) if len(numbers) == 2 else Record(numbers, bare=True)


def _read_place(item: dict[str, Any]) -> Record:
    for field in _BOX_FIELDS:
        if field in item:
            if isinstance(item[field], dict):
                return _read_named_numbers(item[field])
            record = _read_numbers(item[field])
            # Core's elements and Gemini's box_2d put y first, in thousandths of the frame.
            if field == "box_2d" or (field == "bbox" and ("desc" in item or item.get("type") in ("obj", "text"))):
                y0, x0, y1, x1 = record.box
                return _corners(x0 / 1000, y0 / 1000, x1 / 1000, y1 / 1000)
            return record
    return _read_named_numbers(item)


def _read_named_numbers(item: dict[str, Any]) -> Record:
    for names in _CORNER_AND_SIZE + _CORNERS:
        if all(name in item for name in names):
            a, b, c, d = (read_number(item[name], item) for name in names)
            return _corners(a, b, c, d) if names in _CORNERS else _corners(a, b, a + c, b + d)
    if "x" in item and "y" in item and {"width", "height", "w", "h"}.isdisjoint(item):
        return _read_numbers((item["x"], item["y"]))
    return _read_numbers(item)  # raises


def _corners(x0: float, y0: float, x1: float, y1: float) -> Record:
    """Editors store a box dragged up or to the left with its corners swapped."""
    return Record((min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)))
