"""What particular ComfyUI nodes store and emit, beyond plain lists."""

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from .linking import link_frames
from .lists import read_row, read_series
from .loose_text import find_data
from .records import is_series, read_number
from .tracks import Layout, Size, Track, UnreadableError, check_count, even_track, point_box, require_size

_PATH_EDITORS = ("SplineEditor", "LTXVSparseTrackEditor")
_STILL_EDITORS = {"PointsEditor": ("coordinates", "bboxes"), "CreateBoundingBoxes": ("editor_state",)}
_LARGEST_HEIGHT, _LARGEST_ASPECT = 8192, 4


def read_canvas(fields: dict[str, Any]) -> Size | None:
    """A width or height that is wired from another node is a list, and tells us nothing."""
    for names in (("width", "height"), ("mask_width", "mask_height")):
        width, height = (fields.get(name) for name in names)
        if isinstance(width, int | float) and isinstance(height, int | float) and min(width, height) > 1:
            return read_number(width, names), read_number(height, names)
    return None


def read_api_nodes(nodes: Sequence[dict[str, Any]]) -> Layout:
    """The one editor among the nodes of a workflow exported for the API."""
    kinds = (*_PATH_EDITORS, *_STILL_EDITORS)
    editors = [node for node in nodes if node["class_type"] in kinds and isinstance(node.get("inputs"), dict)]
    if len(editors) != 1:
        raise UnreadableError(
            f"is a workflow with {len(editors)} of the editors that can be imported ({', '.join(kinds)}). "
            "Keep exactly one, or paste the output of the node that you want."
        )
    kind, inputs = editors[0]["class_type"], editors[0]["inputs"]
    if kind in _PATH_EDITORS:
        tracks = _read_paths(_widget(inputs, "coordinates"))
    else:
        items = [item for name in _STILL_EDITORS[kind] for item in _widget(inputs, name) if item]
        tracks = link_frames({0: read_row(items)})
    return Layout(tracks, read_canvas(inputs))


def read_core_tracks(fields: dict[str, Any]) -> Layout:
    """Core TRACKS, as arrays or lists: track_path [F, N, 2] in pixels, and track_visibility [F, N]."""
    try:
        points = np.array(fields["track_path"], dtype=float)
        frames, count, _ = points.reshape(*points.shape[:2], 2).shape
        shown = fields.get("track_visibility")
        visible = np.broadcast_to(True if shown is None else np.array(shown, dtype=bool), (frames, count))
    except (TypeError, ValueError, OverflowError):
        raise UnreadableError(
            "is not shaped as TRACKS. It needs track_path, [frames, tracks, 2], and track_visibility, [frames, tracks]."
        ) from None
    check_count(count)
    boxes = np.where(visible[..., None], np.tile(points, 2), np.nan)
    return Layout([even_track(track) for track in boxes.swapaxes(0, 1)])


def read_power_spline(fields: dict[str, Any], size: Size | None) -> Layout:
    """QQ's coord_out: centres as shares. Its squares are handles of one fixed size, so only their scales carry over."""
    square = point_box(size[0] / size[1] if size else 1)
    paths = _nested(fields.get("coordinates"))
    tracks = []
    for path, track in zip(paths, _read_paths(paths), strict=True):
        reach = square * np.array([_scales(point) * 2 for point in path]).reshape(-1, 4)
        if len(reach) != len(track.boxes):
            raise UnreadableError("has two points of one path in the same frame. Export it again.")
        tracks.append(replace(track, boxes=track.boxes + reach))
    points = [point for layer in _nested(fields.get("p_coordinates")) for point in layer]
    return Layout(tracks + link_frames({0: read_row(points)}))


def unflip_normalized(layout: Layout, size: Size | None) -> Layout:
    """KJ's normalized_str holds 1 - pixels / height on both axes, and looks like plain shares of the frame.

    The subtraction gives it away: every number is exactly 1 - p/q for whole pixels, and some carry its rounding
    error (0.33125000000000004), which dividing alone does not leave.
    """
    rounded, height = False, 1
    for track in layout.tracks:
        if not track.is_point or not (np.abs(track.boxes) <= _LARGEST_ASPECT).all():
            return layout
        for value in track.boxes[:, :2].ravel().tolist():
            share = Fraction(1 - value).limit_denominator(_LARGEST_HEIGHT)
            height = math.lcm(height, share.denominator)
            if value != 1 - float(share) or value > 1 or height > _LARGEST_HEIGHT:
                return layout
            rounded |= value != float(1 - share)
    if not rounded or height <= 20:  # a script's tenths can carry the same error
        return layout
    pixels = require_size(size)[1]
    return Layout([replace(track, boxes=(1 - track.boxes) * pixels) for track in layout.tracks])


def _widget(inputs: dict[str, Any], name: str) -> list[Any]:
    value: Any = inputs.get(name) or []
    value = find_data(value, name) if isinstance(value, str) else value
    value = value.get("__value__") if isinstance(value, dict) else value
    if not is_series(value):
        raise UnreadableError(f"has no boxes or points in {name}. Paste the output of that node instead.")
    return list(value)


def _nested(paths: Any) -> list[Any]:
    """One path is stored flat, and several as a list of paths."""
    if not paths or not is_series(paths):
        return []
    return list(paths) if all(map(is_series, paths)) else [paths]


def _read_paths(paths: Any) -> list[Track]:
    return list(read_series([("", "", read_row(path)) for path in _nested(paths)]).tracks)


def _scales(point: Any) -> list[float]:
    """A negative scale is a mirror image, and passes through zero on its way there."""
    fields = point if isinstance(point, dict) else {}
    scale, *axes = (read_number(fields.get(name, 1), point) for name in ("scale", "h_scale", "v_scale"))
    return [max(abs(scale * axis), 0.05) for axis in axes]
