"""Which reader a parsed value belongs to."""

import re
from dataclasses import replace
from typing import Any

from .graphs import is_edge, read_graph
from .lists import read_frames, read_list, read_row, read_series
from .peers import read_api_nodes, read_canvas, read_core_tracks, read_power_spline, unflip_normalized
from .records import first_text, is_record, is_series, read_identity, read_number
from .tracks import Layout, Size, UnreadableError, label_from_name

FRAME_NAME = re.compile(r"frame[ _]?(\d{1,9})", re.IGNORECASE)
_EDGE_FIELDS = ("relations", "edges", "interactions")
_PATH_FIELDS = ("boxes", "bboxes", "box", "bbox", "track", "path", "points", "trajectory", "coordinates", "frames")
_CONTENT_FIELDS = ("objects", "nodes", "tracks", "detections", "elements", "__value__", *_PATH_FIELDS)


def read_document(data: Any, size: Size | None) -> Layout:
    if isinstance(data, dict):
        return _read_fields(data, size)
    if is_record(data):
        return read_list([data], size)
    if any(map(is_edge, data)):
        return read_graph(data)
    if data and all(isinstance(item, dict) and not is_record(item) and _content(item) is not None for item in data):
        if all("frame" in item for item in data):
            return read_frames({read_number(item["frame"], "frame"): _content(item) for item in data}, size)
        return read_series([(*read_identity(item), read_row(_content(item))) for item in data])
    return unflip_normalized(read_list(data, size), size)


def _read_fields(fields: dict[str, Any], size: Size | None) -> Layout:
    if "class_type" in fields:
        return read_api_nodes([fields])
    if nodes := [node for node in fields.values() if isinstance(node, dict) and "class_type" in node]:
        return read_api_nodes(nodes)
    if "nodes" in fields and "links" in fields:
        raise UnreadableError("is a saved workflow. Export it with Export (API), or paste the output of its editor.")
    if "track_path" in fields:
        return read_core_tracks(fields)
    if "coord_width" in fields:
        return read_power_spline(fields, size)
    if is_edge(fields):
        return read_graph(fields)
    if _content(fields) is not None or any(name in fields for name in _EDGE_FIELDS):
        return _read_wrapper(fields, size)
    if is_record(fields) and not all(isinstance(value, list) for value in fields.values()):
        return read_list([fields], size)
    return _read_named(fields, size)


def _read_wrapper(fields: dict[str, Any], size: Size | None) -> Layout:
    """Boxes and relations, beside what describes them: the canvas, the prompt, one object's label."""
    content, canvas = _content(fields), read_canvas(fields)
    edges = next((fields[name] for name in _EDGE_FIELDS if fields.get(name)), None)
    if edges and not isinstance(content, dict) and not any(map(_has_place, content or ())):
        layout = read_graph(edges, nodes=content or ())
    elif read_identity(fields)[0] and isinstance(content, list) and not any(map(is_series, content)):
        layout = read_series([(*read_identity(fields), read_row(content))])
    else:
        layout = read_document(content or [], canvas or size)
        layout = read_graph(edges, layout) if edges else layout
    return replace(layout, canvas=layout.canvas or canvas, prompt=first_text(fields, ("prompt", "caption")))


def _read_named(fields: dict[str, Any], size: Size | None) -> Layout:
    """Lists under the names of frames, or of objects."""
    if frames := {float(match[1]): items for name, items in fields.items() if (match := FRAME_NAME.fullmatch(name))}:
        return read_frames(frames, size)
    canvas = read_canvas(fields)
    series = []
    for name, value in fields.items():
        if _has_place(value):
            label = read_identity(value)[0] if isinstance(value, dict) else ""
            content = value if isinstance(value, list) or is_record(value) else _content(value)
            series.append((label or label_from_name(name), name.strip(), read_row(content)))
    return replace(read_series(series), canvas=canvas, prompt=first_text(fields, ("prompt", "caption")))


def _content(fields: dict[str, Any]) -> Any:
    for name in _CONTENT_FIELDS:
        value = fields.get(name)
        if name in ("objects", "nodes") and isinstance(value, list):
            return value
        if is_series(value) or (isinstance(value, dict) and not is_record(value)):
            # An object that happens to be called "box" or "track" has other objects' lists beside it.
            others = (other for key, other in fields.items() if key not in _CONTENT_FIELDS + _EDGE_FIELDS)
            if name not in ("box", "track", "path") or not any(map(is_series, others)):
                return value
    return None


def _has_place(item: Any) -> bool:
    return isinstance(item, list) or is_record(item) or (isinstance(item, dict) and _content(item) is not None)
