"""Starting places for objects that act on each other, such that their relations have room to play out."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..scene import Relation, Scene, SceneObject, solve, validate_scene
from ..scene.verbs import VERBS, find_verb
from .lanes import TIMES, Options, options, overlap
from .plan import PlannedObject
from .routes import boxes_around, keys_at, reach
from .wording import noun_of, words_of

_STATES = {"rest on": True, "ride": True, "support": True, "hold": False, "carry": False}  # whether the load is on top
_ARRIVAL = 0.45  # when an entry ends, unless it says
# The columns, -1..1, of the first and the last of a troupe, in order of preference.
_LINE_UPS = ((-1, 0), (-1, 1), (-0.1, -1), (-1, -0.2), (1, 0), (0.1, 1), (1, 0.2), (1, -1))


@dataclass(frozen=True)
class Member:
    id: str
    planned: PlannedObject
    half: np.ndarray  # of its width and height
    opening: Relation | None  # the first thing that it does

    def placed(self, way: Options, pick: int = 0) -> SceneObject:
        keys = way.keys(pick)
        if self.opening and find_verb(self.opening.action) is VERBS["enter"] and len(keys) == 1:
            arrival = self.opening.span[1] if self.opening.span else _ARRIVAL
            is_inside = all(0 <= edge <= 1 for edge in keys[0].box)  # then the solver brings it in to a late key
            keys = (keys[0].model_copy(update={"t": arrival if is_inside else 0}),)
        return SceneObject(id=self.id, label=self.planned.label, keys=keys, visible=self.planned.visible.span())


def scene_of(objects: list[SceneObject], relations: Sequence[Relation]) -> Scene:
    """With only the relations among these objects."""
    ids = {item.id for item in objects}
    among = [relation for relation in relations if relation.source in ids and relation.target in ids]
    return validate_scene({"objects": objects, "relations": among}, "the plan")


def find_troupes(relations: Sequence[Relation], labels: dict[str, str]) -> list[list[str]]:
    """The sets of objects that relations join, each in the order of `labels`, which are by id."""
    by_noun = {noun_of(label): name for name, label in labels.items()}
    troupe_of: dict[str, list[str]] = {}
    for relation in relations:
        if relation.source == relation.target or not find_verb(relation.action, solo=False):
            continue
        # "Puts on the table" brings the table in too.
        aims = [by_noun[word] for word in words_of(relation.action.lower())[1:] if word in by_noun]
        ours = troupe_of.setdefault(relation.source, [relation.source])
        for name in (relation.target, *aims):
            if (theirs := troupe_of.get(name, [name])) is not ours:
                ours += theirs
                troupe_of |= dict.fromkeys(theirs, ours)
    order = {name: index for index, name in enumerate(labels)}
    return [sorted(troupe, key=order.__getitem__) for troupe in {id(one): one for one in troupe_of.values()}.values()]


def line_up(troupes: list[list[Member]], relations: Sequence[Relation], rng: np.random.Generator) -> list[SceneObject]:
    """Each troupe gets a row. A few spacings are tried on the solver, so no verb needs a rule of its own here."""
    placed: list[SceneObject] = []
    below: list[SceneObject] = []
    for index, troupe in enumerate(troupes):
        ground = 0.88 if len(troupes) == 1 else 0.98 - 0.96 * index / len(troupes)
        steps = np.linspace(0, 1, len(troupe))
        spacings = [steps, steps**2] if len(troupe) > 2 else [steps]  # the second suits a thrower, a ball and a catcher
        rows = [_row(troupe, ground, first, last, spacing) for spacing in spacings for first, last in _LINE_UPS]
        rows = [_in_touch(row, relations) for row in rows]
        costs = np.array([_awkwardness(scene_of([*row, *below], relations), len(row)) for row in rows])
        below = rows[np.argmin(costs + 0.02 * (np.arange(len(rows)) % len(_LINE_UPS)) + 0.04 * rng.random(len(rows)))]
        placed += below
    return placed


def _row(troupe: list[Member], ground: float, first: float, last: float, spacing: np.ndarray) -> list[SceneObject]:
    needed = 5 * sum(member.half[0] for member in troupe) * (1 - 1 / len(troupe))
    columns = first + math.copysign(min(max(abs(last - first), needed), 2), last - first) * spacing
    columns -= max(columns.max() - 1, 0) + min(columns.min() + 1, 0)
    objects = []
    for member, column in zip(troupe, columns, strict=True):
        lane = np.array([[column, (ground - member.half[1] - 0.5) / reach(member.half)[1]]]).clip(-1, 1)
        objects.append(member.placed(options(member.planned, member.half, lane, np.zeros(1), retime=False)))
    return objects


def _in_touch(objects: list[SceneObject], relations: Sequence[Relation]) -> list[SceneObject]:
    """What is held, or rests or rides on something, from the outset starts there and is not fetched first."""
    by_id = {item.id: item for item in objects}
    busy: set[str] = set()
    loads: dict[tuple[str, bool], list[str]] = defaultdict(list)  # by bearer, and whether they go on top
    for relation in relations:
        verb, pair = find_verb(relation.action, solo=False), (relation.source, relation.target)
        if verb and verb.name in _STATES and len(set(pair) & by_id.keys()) == 2:
            bearer, load = pair[::-1] if verb.flipped else pair
            if load not in busy and len(by_id[load].keys) == 1:
                loads[bearer, _STATES[verb.name]].append(load)
        busy.update(pair)
    for (bearer, on_top), names in loads.items():
        for index, name in enumerate(names):
            by_id[name] = _joined(by_id[name], by_id[bearer], on_top, index - (len(names) - 1) / 2)
    return list(by_id.values())


def _joined(load: SceneObject, bearer: SceneObject, on_top: bool, slot: float) -> SceneObject:
    """The load on top of the bearer or at its side, `slot` widths from the middle."""
    box, other = np.array(load.keys[0].box), np.array(bearer.keys[0].box)
    size, middle = box[2:] - box[:2], (other[:2] + other[2:]) / 2
    if on_top:
        centre = middle[0] + slot * size[0], other[1] - size[1] / 2
    else:  # before a bearer that has a route, since that may run from edge to edge
        side = 0 if len(bearer.keys) > 1 else 1 if middle[0] <= 0.5 else -1
        centre = middle[0] + side * (other[2] - middle[0] + size[0] / 2), middle[1] + slot * size[1]
    route = np.array([key.box for key in bearer.keys]) - other
    boxes = boxes_around(np.array(centre), size / 2) + route
    return load.model_copy(update={"keys": keys_at([key.t for key in bearer.keys], boxes)})


def _awkwardness(scene: Scene, count: int) -> float:
    """Low if every relation is met, and the first `count` objects get somewhere without going round each other."""
    motion = solve(scene, len(TIMES))
    centres = (motion.boxes[:count, :, :2] + motion.boxes[:count, :, 2:]) / 2
    start = motion.boxes[:, :1]
    crowding = sum(overlap(start[index : index + 1], start[:index])[0] for index in range(1, len(start)))
    swaps = np.mean(np.sign(np.diff(centres[:, 0, 0])) != np.sign(np.diff(centres[:, -1, 0])))
    outside = np.maximum(np.abs(motion.boxes - 0.5) - 0.5, 0).max()
    detour = np.mean(np.abs(np.diff(centres[..., 0])).sum(axis=1) - np.abs(centres[:, -1, 0] - centres[:, 0, 0]))
    travel = np.log(0.1 + np.ptp(centres, axis=1).sum(axis=1).clip(max=0.6)).mean()
    return float(2 * len(motion.notes) + 3 * crowding + swaps + 2 * detour + 3 * outside - travel)
