"""From a plan to a scene. Objects that act on each other are placed first, and the rest keep out of their way."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from ..errors import StagewrightError
from ..scene import Relation, Scene, solve, validate_scene
from ..scene.document import MAX_OBJECTS, MAX_RELATIONS
from ..scene.verbs import find_verb, read_action
from ..scene.wordiness import check_names
from .lanes import TIMES, Options, all_lanes, keep_apart, options
from .plan import SIZES, PlannedObject, PlannedRelation
from .troupes import Member, find_troupes, line_up, scene_of

_CROWDED = 0.3  # the share of the frame that objects may cover before all of them shrink
_FEW = 12  # objects, among which one may wait for another to pass
_SMALLEST = 0.15  # of an object's usual size
Cast = dict[str, list[str]]  # what a relation may call an object or a group, and its ids in the scene


def stage(scene: Scene, objects: Sequence[PlannedObject], relations: Sequence[PlannedRelation], seed: int) -> Scene:
    """The scene with these added. What it already holds stays as it is."""
    check_names(scene)  # every new relation may repeat an id
    cast = _cast(scene, objects)
    edges = list(itertools.islice(_relations(relations, cast), MAX_RELATIONS + 1))
    planned = {name: item for item in objects for name in cast[item.id]}
    # An addition to a scene fits in around what is there, whatever it has to do with it.
    troupes = [] if scene.objects else find_troupes(edges, {name: item.label for name, item in planned.items()})
    scale = math.sqrt(_CROWDED / max(sum(math.prod(SIZES[item.size]) for item in planned.values()), _CROWDED))
    if len(troupes) > 1:  # each must fit its row
        tallest = max(SIZES[planned[name].size][1] for troupe in troupes for name in troupe)
        scale = min(scale, max(0.8 / len(troupes) / tallest, _SMALLEST))
    openings = {edge.source: edge for edge in reversed(edges)}
    members = {
        name: Member(name, item, np.array(SIZES[item.size]) * scale / 2, openings.get(name))
        for name, item in planned.items()
    }
    rng = np.random.default_rng(seed)
    lined_up = line_up([[members[name] for name in troupe] for troupe in troupes], edges, rng)
    placed = {item.id: item for item in (*scene.objects, *lined_up)}
    if rest := [member for name, member in members.items() if name not in placed]:
        ways = [_free_options(member, len(rest) > _FEW, rng) for member in rest]
        taken = solve(scene_of(list(placed.values()), [*scene.relations, *edges]), len(TIMES)).boxes
        picks = keep_apart(ways, taken, rng)
        placed |= {member.id: member.placed(way, pick) for member, way, pick in zip(rest, ways, picks, strict=True)}
    whole = {"objects": [*scene.objects, *map(placed.get, members)], "relations": [*scene.relations, *edges]}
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
    labels = {item.id: item.label for item in scene.objects} | {item.id: item.label for item in objects}
    uses = Counter(labels.values())
    by_label = {label: cast[name] for name, label in labels.items() if uses[label] == 1}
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


def _free_options(member: Member, crowded: bool, rng: np.random.Generator) -> Options:
    """A little below the middle, or where its own action has the frame ahead of it."""
    home, action = (0.0, 0.3), member.opening.action if member.opening else ""
    for phrase in read_action(action, solo=True)[:1]:
        heading = 0j if phrase.verb.name in ("enter", "leave") else phrase.direction or complex(phrase.verb.gait)
        home = -heading.real, -heading.imag or 0.6 * (phrase.verb.name != "circle")
    return options(member.planned, member.half, *all_lanes(member.half, home, rng), retime=not (action or crowded))
