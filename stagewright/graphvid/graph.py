"""What GraphVid takes from a scene, and a list of what it leaves."""

import math
from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np

from ..errors import StagewrightError
from ..scene import Scene, SceneObject, solve

_SAMPLES = 17  # of each path
_LEAST_TRAVEL = 0.03  # shares of the frame
_LEAST_GROWTH = 1.2  # in side length
_MOST_LEGS = 3
_HEADINGS = ("right", "down and right", "down", "down and left", "left", "up and left", "up", "up and right")


@dataclass(frozen=True)
class Edge:
    source: int
    target: int  # the source again for a solo action
    action: str


@dataclass(frozen=True)
class Graph:
    labels: tuple[str, ...]
    boxes: np.ndarray  # [N, 4] in the first frame, as shares of it
    edges: tuple[Edge, ...]
    notes: tuple[str, ...]  # a sentence for each thing in the scene that the graph does not hold

    def phrases(self) -> list[str]:
        """What the text encoder reads: the labels, then the actions."""
        return [*self.labels, *(edge.action for edge in self.edges)]

    def sentences(self) -> list[str]:
        """Each edge in words."""
        return [
            f"{self.labels[edge.source]} {edge.action}" + f" {self.labels[edge.target]}" * (edge.source != edge.target)
            for edge in self.edges
        ]


def graph_of(scene: Scene, aspect: float) -> Graph:
    """`aspect` is the video's. Only keys move objects here: what a relation does is for the model to know."""
    motion = solve(scene.model_copy(update={"relations": ()}), _SAMPLES).cropped(aspect)
    boxes = motion.boxes[:, 0].clip(0, 1)
    shown = motion.visible[:, 0] & (boxes[:, 2:] > boxes[:, :2]).all(1)
    if not shown.any():
        raise StagewrightError(
            "scene has no object in the first frame, and GraphVid directs what the picture shows. Draw a box round "
            "something in the picture, at the start of the timeline."
        )
    nodes: dict[str, int] = {}
    edges, notes = [], []
    for item, path, is_shown in zip(scene.objects, motion.boxes, shown, strict=True):
        if not is_shown:
            notes.append(f"{item.id!r} is left out: it is not in the first frame.")
            continue
        node = nodes[item.id] = len(nodes)
        actions = _solo_actions(path, aspect)
        edges += [Edge(node, node, action) for action in actions]
        notes += _unused(item, actions)
    for relation in scene.relations:
        words = f'"{relation.source} {relation.action}' + f" {relation.target}" * (relation.source != relation.target)
        if relation.source not in nodes or relation.target not in nodes:
            notes.append(f'{words}" is left out with its object.')
            continue
        edges.append(Edge(nodes[relation.source], nodes[relation.target], relation.action))
        if relation.span not in (None, (0, 1)):
            notes.append(f'The timing of {words}" is not used: the model chooses when it happens.')
    labels = tuple(item.label for item in scene.objects if item.id in nodes)
    return Graph(labels, boxes[shown], tuple(dict.fromkeys(edges)), tuple(notes))


def _solo_actions(path: np.ndarray, aspect: float) -> list[str]:
    """[F, 4] boxes in words, such as "moves left, then up" and "grows"."""
    corners = [(path[0, :2] + path[0, 2:]) / 2]
    for centre in (path[1:, :2] + path[1:, 2:]) / 2:
        if math.dist(centre, corners[-1]) >= _LEAST_TRAVEL:
            corners.append(centre)
    steps = [(later - earlier) * (aspect, 1) for earlier, later in pairwise(corners)]
    runs = groupby(steps, lambda step: _HEADINGS[round(math.atan2(step[1], step[0]) / (math.pi / 4)) % 8])
    legs = [(heading, np.linalg.norm(sum(run))) for heading, run in runs]
    # A leg far shorter than the longest is the rounding of a corner, or a tracker's jitter.
    headings = [heading for heading, length in legs if length >= max(other for _, other in legs) / 3]
    route = [heading for heading, _ in groupby(headings)][:_MOST_LEGS]
    actions = ["moves " + ", then ".join(route)] if route else []
    first, last = np.sqrt((path[[0, -1], 2:] - path[[0, -1], :2]).prod(1))
    if max(first / last, last / first) >= _LEAST_GROWTH:
        actions.append("grows" if last > first else "shrinks")
    return actions


def _unused(item: SceneObject, actions: list[str]) -> list[str]:
    notes = []
    if actions:
        told = " and ".join(f'"{action}"' for action in actions)
        notes.append(f"The keys of {item.id!r} reach the model as {told}, without their distances or timing.")
    elif len({key.box for key in item.keys}) > 1:
        notes.append(f"The later keys of {item.id!r} are not used: they change its box too little or too briefly.")
    if item.visible and item.visible[1] < 1:
        notes.append(f"{item.id!r} is not told to vanish. Give it an action that says so.")
    if item.depth:
        notes.append(f"The depth of {item.id!r} is not used: the picture shows what is in front.")
    return notes
