"""A scene in a few lines, so that the artist sees what was understood before waiting for a video."""

import numpy as np

from ..scene import Scene, solve

SUMMARY_FRAMES = 49
_MOST_LINES = 24


def summarise(scene: Scene) -> str:
    """What could not be met, first because a node shows few lines; then each object's route and each relation."""
    motion = solve(scene, SUMMARY_FRAMES)
    lines = []
    for item, boxes in zip(scene.objects, motion.boxes, strict=True):
        centres = (boxes[:, :2] + boxes[:, 2:]) / 2
        first, last = _place(centres[0]), _place(centres[-1])
        route = f"{first} to {last}" if first != last else f"moves, {first}"
        seen = f", seen from {item.visible[0]:.0%} to {item.visible[1]:.0%}" if item.visible else ""
        lines.append(f"{item.id}: {route if np.ptp(centres, axis=0).max() > 0.02 else f'at {first}'}{seen}")
    for relation, (start, end) in zip(scene.relations, motion.spans, strict=True):
        target = f" > {relation.target}" if relation.target != relation.source else ""
        lines.append(f"{relation.source} > {relation.action}{target}, from {start:.0%} to {end:.0%}")
    notes = [f"Note: {note.message}" for note in motion.notes]
    return "\n".join(line for part in (notes, lines) for line in _shortened(part))


def _shortened(lines: list[str]) -> list[str]:
    return lines if len(lines) <= _MOST_LINES else [*lines[:_MOST_LINES], f"and {len(lines) - _MOST_LINES} more"]


def _place(centre: np.ndarray) -> str:
    if np.abs(centre - 0.5).max() > 0.5:
        return "off screen"
    column, row = np.digitize(centre, (1 / 3, 2 / 3))
    return f"{('top', '', 'bottom')[row]} {('left', '', 'right')[column]}".strip() or "center"
