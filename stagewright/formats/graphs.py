"""GraphVid's lists of src, tgt and rel."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .records import first_text, read_identity
from .tracks import Layout, Track, UnreadableError, check_count, even_track, label_from_name

_SOURCE, _TARGET, _ACTION = ("src", "source"), ("tgt", "target"), ("rel", "relation", "action")


def is_edge(item: Any) -> bool:
    return isinstance(item, dict) and any(field in item for field in _SOURCE)


def read_graph(edges: Any, placed: Layout | None = None, nodes: Sequence[Any] = ()) -> Layout:
    """The objects are those `placed`, if the data has boxes. If not, its `nodes` and the edges' ends get places."""
    relations = [_read_edge(edge) for edge in (edges if isinstance(edges, list) else [edges])]
    ends = list(dict.fromkeys(relation[end] for relation in relations for end in ("source", "target")))
    if placed is None:
        placed = Layout(_line_up([_read_node(node) for node in nodes] or _distinct(ends)), on_picture=False)
    check_count(len(ends))
    # An object with no id goes by its label or its place in the list.
    tracks = [replace(track, name=track.name or str(index)) for index, track in enumerate(placed.tracks)]
    names = {end: _find(end, tracks) for end in ends}
    relations = [{**edge, "source": names[edge["source"]], "target": names[edge["target"]]} for edge in relations]
    return replace(placed, tracks=tracks, relations=relations)


def _read_edge(edge: Any) -> dict[str, Any]:
    source, action = first_text(edge, _SOURCE), first_text(edge, _ACTION)
    if not source or not action:
        raise UnreadableError(
            f'has the relation {edge!r:.120}. Write it as {{"src": "dog", "tgt": "ball", "rel": "pushes"}}.'
        )
    return {"source": source, "target": first_text(edge, _TARGET) or source, "action": action, "span": edge.get("span")}


def _read_node(node: Any) -> tuple[str, str]:
    return read_identity(node if isinstance(node, dict) else {"id": node})


def _distinct(names: Sequence[str]) -> list[tuple[str, str]]:
    spellings: dict[str, str] = {}
    for name in names:
        spellings.setdefault(name.casefold(), name)
    return [(label_from_name(name), name) for name in spellings.values()]


def _find(end: str, tracks: Sequence[Track]) -> str:
    for matches in (
        [track for track in tracks if track.name == end],
        [track for track in tracks if track.name.casefold() == end.casefold()],
        [track for track in tracks if track.label.casefold() == end.casefold()],
    ):
        if len(matches) == 1:
            return matches[0].name
    known = ", ".join(f"{track.name} ({track.label})" for track in tracks[:20])
    raise UnreadableError(
        f"has a relation with {end!r:.80}, which is not exactly one of its objects. Use an id: {known}."
    )


def _line_up(identities: Sequence[tuple[str, str]]) -> list[Track]:
    """Apart from each other, left to right on the ground; a crowd stands in rows."""
    check_count(len(identities))
    columns = max(min(len(identities), 5), math.ceil(math.sqrt(len(identities))), 1)
    side = min(0.2, 0.6 / columns)
    tracks = []
    for index, (label, name) in enumerate(identities):
        row, column = divmod(index, columns)
        x, ground = (column + 0.5) / columns, 0.85 - row * 0.8 / columns
        tracks.append(even_track(np.array([[x - side / 2, ground - side, x + side / 2, ground]]), label, name))
    return tracks
