"""From a plan to a scene: sizes, lanes and timing that keep objects apart wherever the plan leaves a choice."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import StagewrightError
from ..scene import Relation, Scene, SceneObject, solve, validate_scene
from ..scene.document import MAX_OBJECTS, MAX_RELATIONS
from ..scene.verbs import find_verb
from .plan import GRID, SIZES, PlannedObject, PlannedRelation
from .routes import MARGIN, boxes_around, keys_at, onward, route

_TIMES = np.linspace(0, 1, 13)
_CROWDED = 0.3  # the share of the frame that objects may cover before all of them shrink
# Ways to use the clip for a move, and what each costs beside an overlap.
_TIMINGS = {(0.0, 1.0): 0.0, (0.0, 0.6): 0.05, (0.4, 1.0): 0.05}
Cast = dict[str, list[str]]  # what a relation may call an object or a group, and its ids in the scene


@dataclass(frozen=True)
class _Options:
    """The C ways to stage one object, each with K keys."""

    times: np.ndarray  # [C, K]
    boxes: np.ndarray  # [C, K, 4]
    tracks: np.ndarray  # [C, T, 4] at _TIMES, far away while the object is absent
    costs: np.ndarray  # [C]


def stage(scene: Scene, objects: Sequence[PlannedObject], relations: Sequence[PlannedRelation], seed: int) -> Scene:
    """The scene with these added. What it already holds stays as it is."""
    cast = _cast(scene, objects)
    edges = list(itertools.islice(_relations(relations, cast), MAX_RELATIONS + 1))
    members = [(name, item) for item in objects for name in cast[item.id]]
    added = []
    if members:
        scale = min(1.0, math.sqrt(_CROWDED / sum(math.prod(SIZES[item.size]) for _, item in members)))
        homes, rng = _homes(edges), np.random.default_rng(seed)
        options = [_options(item, scale, homes.get(name), rng) for name, item in members]
        picks = _keep_apart(options, solve(scene, len(_TIMES)).boxes, rng)
        for (name, item), way, pick in zip(members, options, picks, strict=True):
            keys = keys_at(way.times[pick], way.boxes[pick])
            added.append(SceneObject(id=name, label=item.label, keys=keys, visible=item.visible.span()))
    whole = {"objects": [*scene.objects, *added], "relations": [*scene.relations, *edges]}
    return validate_scene(dict(scene) | whole, "the plan")


def _cast(scene: Scene, objects: Sequence[PlannedObject]) -> Cast:
    if (total := len(scene.objects) + sum(item.count for item in objects)) > MAX_OBJECTS:
        raise StagewrightError(f"the plan has {total:,} objects, past the limit of {MAX_OBJECTS}. Ask for fewer.")
    cast = {item.id: [item.id] for item in scene.objects}
    taken = {*cast, *(item.id for item in objects)}
    for item in objects:
        if item.id in cast:
            raise StagewrightError(f"the plan has two objects with the id {item.id!r:.80}. Give each its own.")
        numbered = (name for number in itertools.count(1) if (name := f"{item.id}_{number}") not in taken)
        cast[item.id] = [item.id] if item.count == 1 else list(itertools.islice(numbered, item.count))
    labels = Counter(item.label for item in (*scene.objects, *objects))
    by_label = {item.label: cast[item.id] for item in (*scene.objects, *objects) if labels[item.label] == 1}
    return by_label | {name: [name] for names in cast.values() for name in names} | cast


def _relations(relations: Sequence[PlannedRelation], cast: Cast) -> Iterator[Relation]:
    """A relation between groups pairs their members off; within one group, each acts on itself or on the next."""
    for relation in relations:
        if unknown := [name for name in (relation.source, relation.target) if name not in cast]:
            known = ", ".join(list(dict.fromkeys(name for names in cast.values() for name in names))[:20])
            raise StagewrightError(
                f"the plan has a relation with {unknown[0]!r:.80}, an unknown id. Use one of {known}."
            )
        sources, targets, verb = cast[relation.source], cast[relation.target], find_verb(relation.action)
        if sources == targets and len(sources) > 1 and verb and not verb.solo:
            sources, targets = sources[:-1], sources[1:]
        for index in range(max(len(sources), len(targets))):
            source, target = sources[index % len(sources)], targets[index % len(targets)]
            yield Relation(source=source, target=target, action=relation.action, span=relation.during.span())


def _homes(relations: Sequence[Relation]) -> dict[str, tuple[float, float]]:
    """Where objects that act on each other would best start: in a row, each cause to the left of its effect."""
    names = dict.fromkeys(name for r in relations if r.source != r.target for name in (r.source, r.target))
    return {name: (-1 + 2 * index / len(names), 0.5) for index, name in enumerate(names)}


def _options(item: PlannedObject, scale: float, home: tuple[float, float] | None, rng: np.random.Generator) -> _Options:
    if item.box:
        boxes = onward(np.array([value for _, value in item.box]) / GRID, item)[None]
        costs = np.zeros(1)
    else:
        half = np.array(SIZES[item.size]) * scale / 2
        steps = np.linspace(-1, 1, 2 * min(round(2.5 / scale + 0.5), 8) + 1)
        lanes = np.array(list(itertools.product(steps, steps)))
        boxes = boxes_around(route(item, half, lanes, spread=0.4 * (item.count > 1)), half)
        costs = np.square(lanes - (home or (0, 0))).sum(axis=1) * (0.1 if home else 0.01) + 0.004 * rng.random(
            len(lanes)
        )
        boxes, first = np.unique(boxes[order := costs.argsort()], axis=0, return_index=True)
        costs = costs[order][first]
    pace = np.linspace(0, 1, boxes.shape[1])
    period = item.moving.span() or item.visible.span()
    timings = _TIMINGS if len(pace) == 2 and not period and not item.box else {period or (0.0, 1.0): 0.0}
    times = np.array([start * (len(pace) > 1) + (end - start) * pace for start, end in timings])
    weights = np.array([[np.interp(_TIMES, row, unit) for unit in np.eye(len(pace))] for row in times])  # [W, K, T]
    first_seen, last_seen = item.visible.span() or (0, 1)
    away = 100.0 * ((first_seen > _TIMES) | (last_seen < _TIMES)) * rng.uniform(1, 100)
    tracks = np.einsum("wkt,ckb->wctb", weights, boxes) + away[:, None]
    return _Options(
        times.repeat(len(boxes), axis=0),
        np.tile(boxes, (len(times), 1, 1)),
        tracks.reshape(-1, len(_TIMES), 4),
        np.add.outer(list(timings.values()), costs).ravel(),
    )


def _overlap(tracks: np.ndarray, others: np.ndarray) -> np.ndarray:
    """[C, T, 4] and [N, T, 4] -> [C]: how many times over the others cover each track. A near miss counts a little."""
    mine, theirs = np.moveaxis(tracks, 2, 0)[:, :, None], np.moveaxis(others, 2, 0)[:, None]
    width, height = (np.minimum(mine[2:], theirs[2:]) - np.maximum(mine[:2], theirs[:2]) + MARGIN).clip(min=0)
    return (width * height).sum(axis=(1, 2)) / np.prod(tracks[0, 0, 2:] - tracks[0, 0, :2])


def _keep_apart(options: Sequence[_Options], fixed: np.ndarray, rng: np.random.Generator) -> list[int]:
    """Each object in turn takes its cheapest option given the others'. Small casts try again from other starts."""
    best, lowest = [], math.inf
    for _ in range(max(1, 48 // len(options))):
        picks = [int(rng.integers(len(way.costs))) for way in options]
        placed = np.array([*(way.tracks[pick] for way, pick in zip(options, picks, strict=True)), *fixed])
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
