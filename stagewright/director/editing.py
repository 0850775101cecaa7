"""Applies an edit to a scene. Whatever the edit does not name is kept exactly."""

import re

import numpy as np

from ..errors import StagewrightError
from ..scene import Motion, Scene, SceneObject, validate_scene
from .layout import stage
from .plan import Change, Edit, Travel
from .routes import keys_at, onward


def apply_edit(motion: Motion, edit: Edit, seed: int) -> Scene:
    """`motion` is the scene's own, which says when each relation takes place now."""
    scene = motion.scene
    _check_names(scene, edit)
    changes = {change.id: change for change in edit.change}
    retimed = {retiming.relation: retiming.during.span() for retiming in edit.retime_relations}
    relations = []
    for number, relation in enumerate(scene.relations):
        if number in edit.remove_relations or relation.source in edit.remove or relation.target in edit.remove:
            continue
        if number not in retimed and relation.source in changes and (delay := changes[relation.source].delay):
            retimed[number] = delayed_span(motion.spans[number], delay)
        relations.append(relation.model_copy(update={"span": retimed.get(number, relation.span)}))
    kept = [item for item in scene.objects if item.id not in edit.remove]
    objects = [_changed(item, changes[item.id]) if item.id in changes else item for item in kept]
    prompt = edit.prompt.strip() or _relabelled(scene, changes)
    rest = validate_scene(dict(scene) | {"prompt": prompt, "objects": objects, "relations": relations}, "the edit")
    return stage(rest, edit.add, edit.add_relations, seed)


def delayed_span(span: np.ndarray | tuple[float, float], delay: float) -> tuple[float, float]:
    return _delayed(span[0], delay), _delayed(span[1], delay)


def _delayed(t: float, delay: float) -> float:
    """Squeezes time towards the clip's end, or its start, so that nothing falls off and the order stays."""
    return round(float(max(delay, 0) + t * (1 - abs(delay))), 9)


def _check_names(scene: Scene, edit: Edit) -> None:
    ids = [item.id for item in scene.objects]
    for name in (*edit.remove, *(change.id for change in edit.change)):
        if name not in ids:
            raise StagewrightError(f"the edit names {name!r:.80}, an unknown id. Use one of {', '.join(ids[:20])}.")
    if len({change.id for change in edit.change}) < len(edit.change):
        raise StagewrightError("the edit changes one object twice. Put all that changes about it in one entry.")
    for number in (*edit.remove_relations, *(retiming.relation for retiming in edit.retime_relations)):
        if not 0 <= number < len(scene.relations):
            raise StagewrightError(f"the edit names relation {number}; there are {len(scene.relations)}, from 0.")


def _changed(item: SceneObject, change: Change) -> dict[str, object]:
    """The object's fields, to be validated with the scene."""
    boxes = np.array([key.box for key in item.keys])
    if change.scale != 1:  # about the middle of its base, so that it still stands where it stood
        base = np.tile(np.stack([(boxes[:, 0] + boxes[:, 2]) / 2, boxes[:, 3]], axis=1), 2)
        scaled = base + (boxes - base) * change.scale
        boxes = (scaled + np.tile((np.minimum(boxes[:, :2], 0) - scaled[:, :2]).clip(min=0), 2)).round(6)
    if change.move_to != "same":
        boxes = (boxes + onward(boxes[0], Travel(path=(change.move_to,)))[1] - boxes[0]).round(6)
    keys = [dict(key) | {"box": box} for key, box in zip(item.keys, boxes.tolist(), strict=True)]
    if change.path or change.waypoints or change.still:
        boxes = onward(boxes[0], change)
        start, end = change.moving.span() or (0, 1)
        keys = [dict(key) for key in keys_at(np.linspace(start, end, len(boxes)), boxes)]
    visible = change.visible.span() if change.visible.start < change.visible.end else item.visible
    if change.delay:
        if len(keys) > 1:
            keys = [key | {"t": _delayed(key["t"], change.delay)} for key in keys]
        if visible:  # only its comings and goings move; the clip's own ends stay
            visible = tuple(t if t in (0, 1) else _delayed(t, change.delay) for t in visible)  # type: ignore[assignment]
    return item.model_dump() | {"label": change.label.strip() or item.label, "keys": keys, "visible": visible}


def _relabelled(scene: Scene, changes: dict[str, Change]) -> str:
    """The prompt with each new label in place of the old, unless another object still goes by the old."""
    labels = {item.id: (item.id in changes and changes[item.id].label.strip()) or item.label for item in scene.objects}
    prompt = scene.prompt
    for item in scene.objects:
        if item.label not in labels.values():
            replacement = labels[item.id].replace("\\", r"\\")
            prompt = re.sub(rf"\b{re.escape(item.label)}\b", replacement, prompt, flags=re.IGNORECASE)
    return prompt
