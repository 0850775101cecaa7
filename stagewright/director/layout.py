"""From a plan to a scene: sizes, lanes and timing that keep objects apart wherever the plan leaves a choice."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ..scene import Key, Relation, Scene, SceneObject, validate_scene
from ..scene.verbs import find_verb
from .plan import GRID, PLACES, SIZES, Plan, PlannedObject

_MARGIN = 0.02
_TIMES = np.linspace(0, 1, 13)
_CROWDED = 0.3  # the share of the frame that objects may cover before all of them shrink
# Ways to use the time given for a move, and what each costs against the whole of it.
_TIMINGS = {(0.0, 1.0): 0.0, (0.0, 0.6): 0.02, (0.4, 1.0): 0.02}


@dataclass(frozen=True)
class _Options:
    """The C ways to stage one object, each with K keys."""

    times: np.ndarray  # [C, K]
    boxes: np.ndarray  # [C, K, 4]
    tracks: np.ndarray  # [C, T, 4] at _TIMES, empty while the object is absent
    costs: np.ndarray  # [C]


def stage(plan: Plan, prompt: str = "", seed: int = 0) -> Scene:
    cast = {item.id: _instance_ids(item, plan) for item in plan.objects}
    members = [(name, item) for item in plan.objects for name in cast[item.id]]
    relations = list(_relations(plan, cast))
    scale = min(1.0, math.sqrt(_CROWDED / sum(math.prod(SIZES[item.size]) for _, item in members)))
    homes = _homes(relations)
    rng = np.random.default_rng(seed)
    options = [_options(item, scale, homes.get(name), rng) for name, item in members]
    objects = [
        SceneObject(
            id=name, label=item.label, keys=keys_at(way.times[pick], way.boxes[pick]), visible=item.visible.span()
        )
        for (name, item), way, pick in zip(members, options, _keep_apart(options, rng), strict=True)
    ]
    return validate_scene({"prompt": prompt, "objects": objects, "relations": relations}, "the plan")


def keys_at(times: Iterable[float], boxes: np.ndarray) -> tuple[Key, ...]:
    return tuple(Key(t=round(t, 6), box=box) for t, box in zip(times, boxes.round(4).tolist(), strict=True))


def _instance_ids(item: PlannedObject, plan: Plan) -> list[str]:
    if item.count == 1:
        return [item.id]
    taken = {other.id for other in plan.objects}
    names = (f"{item.id}_{number}" for number in itertools.count(1))
    return list(itertools.islice((name for name in names if name not in taken), item.count))


def _relations(plan: Plan, cast: dict[str, list[str]]) -> Iterable[Relation]:
    """A relation between groups pairs their members off; within one group, each acts on itself or on the next."""
    for relation in plan.relations:
        sources, targets = cast[relation.source], cast[relation.target]
        verb = find_verb(relation.action)
        if relation.source == relation.target and len(sources) > 1 and verb and not verb.solo:
            sources, targets = sources[:-1], sources[1:]
        for index in range(max(len(sources), len(targets))):
            source, target = sources[index % len(sources)], targets[index % len(targets)]
            yield Relation(source=source, target=target, action=relation.action, span=relation.during.span())


def _homes(relations: Sequence[Relation]) -> dict[str, tuple[float, float]]:
    """Where objects that act on each other would best start: in a row, each cause to the left of its effect."""
    names = Counter(name for r in relations if r.source != r.target for name in (r.source, r.target))
    return {name: (-1 + 2 * index / len(names), 0.5) for index, name in enumerate(names)}


def _options(item: PlannedObject, scale: float, home: tuple[float, float] | None, rng: np.random.Generator) -> _Options:
    half = np.array(SIZES[item.size]) * scale / 2
    steps = np.linspace(-1, 1, 2 * min(round(2.5 / scale + 0.5), 8) + 1)
    lanes = np.array(list(itertools.product(steps, steps)))  # [C, 2], -1..1 from one margin to the other
    centres = route(item, half, lanes)
    costs = 0.01 * np.square(lanes - (home or (0, 0))).sum(axis=1) * (10 if home else 1) + 0.002 * rng.random(
        len(lanes)
    )
    travelled = np.cumsum(np.linalg.norm(np.diff(centres, axis=1, prepend=centres[:, :1]), axis=2).mean(axis=0) + 1e-3)
    pace = np.linspace(0, 1, len(travelled))
    timings = _TIMINGS if len(pace) == 2 and item.moving.span() is None else {(0.0, 1.0): 0.0}
    start, end = max(item.moving.start, item.visible.start), min(item.moving.end, item.visible.end)
    if start >= end:
        start, end = item.moving.start, item.moving.end
    times = np.array([start + (end - start) * (a + (b - a) * pace) for a, b in timings])
    boxes = np.concatenate([centres - half, centres + half], axis=2)
    weights = np.array([[np.interp(_TIMES, row, unit) for unit in np.eye(len(pace))] for row in times])  # [W, K, T]
    shown = (item.visible.start <= _TIMES) & (item.visible.end >= _TIMES)
    tracks = np.einsum("wkt,ckb->wctb", weights, boxes) * shown[:, None]
    return _Options(
        times.repeat(len(lanes), axis=0),
        np.tile(boxes, (len(times), 1, 1)),
        tracks.reshape(-1, len(_TIMES), 4),
        np.add.outer(list(timings.values()), costs).ravel(),
    )


def route(item: PlannedObject, half: np.ndarray, lanes: np.ndarray) -> np.ndarray:
    """[C, K, 2] centres of a box with these half sides along the object's path, for each of [C, 2] lanes."""
    reach = np.maximum(0.5 - half - _MARGIN, 0)
    if item.waypoints:
        points = np.array([(point.x, point.y) for point in item.waypoints]) / GRID
        return points + lanes[:, None] * reach * (item.count > 1) / 2
    cells = np.array([PLACES[place] for place in item.path] or [(None, None)], dtype=float)
    if len(cells) > 1 and np.isnan(cells).any(axis=0).sum() == 1:  # "left, center" keeps to its lane
        cells[(cells == 0) & np.isnan(cells).any(axis=0) & (np.nan_to_num(cells) == 0).all(axis=0)] = np.nan
    spots = np.where(np.isnan(cells), lanes[:, None], cells)
    if item.count > 1:  # a group spreads inwards from a named place
        spots = np.where(np.isnan(cells), spots, cells * 0.7 + lanes[:, None] * 0.3)
    return np.where(np.abs(cells) == 2, 0.5 + np.sign(cells) * (0.5 + half), 0.5 + spots * reach)


def _overlap(tracks: np.ndarray, others: np.ndarray) -> np.ndarray:
    """[C, T, 4] and [N, T, 4] -> [C]: how much of each track the others cover, counting a near miss a little."""
    low = np.maximum(tracks[:, None, :, :2], others[None, :, :, :2])
    high = np.minimum(tracks[:, None, :, 2:], others[None, :, :, 2:])
    area = np.prod(tracks[..., 2:] - tracks[..., :2], axis=2).max(axis=1) + 1e-9
    return np.prod(np.maximum(high - low + _MARGIN, 0), axis=3).sum(axis=1).mean(axis=1) / area * 10


def _keep_apart(options: Sequence[_Options], rng: np.random.Generator) -> list[int]:
    """Each object in turn takes its cheapest option given the others'. Small casts try again from random starts."""
    best, lowest = [], math.inf
    for _ in range(max(1, 48 // len(options))):
        picks = [int(rng.integers(len(way.costs))) for way in options]
        placed = np.array([way.tracks[pick] for way, pick in zip(options, picks, strict=True)])
        for _ in range(2):
            total = 0.0
            for index, way in enumerate(options):
                costs = way.costs + _overlap(way.tracks, np.delete(placed, index, axis=0))
                picks[index] = int(costs.argmin())
                placed[index] = way.tracks[picks[index]]
                total += costs[picks[index]]
        if total < lowest:
            best, lowest = picks, total
    return best
