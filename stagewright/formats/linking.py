"""Who is who from frame to frame: the boxes of each frame, joined into tracks."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from ..scene.document import MAX_OBJECTS
from ..scene.motion import MAX_FRAMES
from .records import Record
from .tracks import Track, UnreadableError, check_count, clip_times

Frame = Sequence[Record | None]
_Sightings = dict[int, Record]  # one object's, by the frame's index


def link_frames(frames: Mapping[float, Frame]) -> list[Track]:
    """By id where there is one; by place in the list where every frame lists the same; else by label and nearness."""
    if len(frames) > MAX_FRAMES:
        raise UnreadableError(f"has {len(frames):,} frames, past the limit of {MAX_FRAMES:,}. Use a shorter clip.")
    numbers = sorted(frames)
    rows = [frames[number] for number in numbers]
    check_count(max(map(len, rows), default=0))
    records = [record for row in rows for record in row if record]
    if not records:
        return []
    detected = any(record.scored for record in records)
    if all(record.name for record in records):
        objects = _by_identity(rows)
    elif not detected and len({len(row) for row in rows if row}) == 1:
        objects = _by_identity([[record and record._replace(name="") for record in row] for row in rows])
    else:
        objects = _by_nearness(rows)
    check_count(len(objects))
    times = clip_times(numbers, numbers[0], numbers[-1])
    return [_track(sightings, times, bridge=detected) for sightings in objects]


def _by_identity(rows: Sequence[Frame]) -> list[_Sightings]:
    """An object is its id, or failing that its label; those that share one are told apart by their order."""
    objects: dict[tuple[str, int], _Sightings] = {}
    for index, row in enumerate(rows):
        seen = Counter[str]()
        for place, record in enumerate(row):
            if record:
                identity = record.name or record.label
                seen[identity] += 1
                order = seen[identity] if record.name or (identity and all(row)) else place
                objects.setdefault((identity, order), {})[index] = record
    return list(objects.values())


def _by_nearness(rows: Sequence[Frame]) -> list[_Sightings]:
    """Each box goes to the object of its label that was heading nearest to it."""
    objects: list[_Sightings] = []
    labels: list[str] = []
    last, speed, seen_at = np.zeros((MAX_OBJECTS, 4)), np.zeros((MAX_OBJECTS, 4)), np.zeros((MAX_OBJECTS, 1))
    for index, row in enumerate(rows):
        for label in dict.fromkeys(record.label for record in row if record):
            records = [record for record in row if record and record.label == label]
            boxes = np.array([record.box for record in records])
            known = [number for number, other in enumerate(labels) if other == label]
            owners = _nearest(boxes, last[known] + speed[known] * (index - seen_at[known]))
            for place, (record, box) in enumerate(zip(records, boxes, strict=True)):
                if place in owners:
                    owner = known[owners[place]]
                    speed[owner] = (speed[owner] + (box - last[owner]) / (index - seen_at[owner])) / 2
                else:
                    owner = len(objects)
                    check_count(owner + 1)
                    objects.append({})
                    labels.append(label)
                objects[owner][index], last[owner], seen_at[owner] = record, box, index
    return objects


def _nearest(boxes: np.ndarray, expected: np.ndarray) -> dict[int, int]:
    if not len(expected):
        return {}
    from scipy.optimize import linear_sum_assignment  # slow to import, and a single picture never needs it

    places, owners = linear_sum_assignment(((boxes[:, None] - expected) ** 2).sum(axis=2))
    return dict(zip(places.tolist(), owners.tolist(), strict=True))


def _track(sightings: _Sightings, times: np.ndarray, bridge: bool) -> Track:
    """With `bridge`, a frame between two sightings is a detector's miss, not an absence."""
    indices, records = list(sightings), list(sightings.values())
    boxes = np.full((len(times), 4), np.nan)
    boxes[indices] = [record.box for record in records]
    kept = np.ones(len(times), dtype=bool)
    if bridge:
        kept[indices[0] : indices[-1]] = False
        kept[indices] = True
    return Track(boxes[kept], times[kept], records[0].label, records[0].name)
