"""A scene file describes its whole video. This finds where a clip may start, and cuts the scene to it."""

import numpy as np

from ..scene import Key, Scene, SceneObject
from ..scene.keyframes import interpolate

_KEYS = 17


def known_starts(scene: Scene, seconds: float, fps: float) -> list[bool]:
    """For each frame, whether the keys say where everything is. Boxes drawn on the first frame fit no other."""
    times = np.arange(int(seconds * fps) + 1) / fps
    known, slack = np.ones(len(times), bool), 0.5 / fps
    for item in scene.objects:
        appears, vanishes = np.multiply(item.visible or (0, 1), seconds)
        keyed = (item.keys[0].t * seconds - slack <= times) & (times <= item.keys[-1].t * seconds + slack)
        known &= keyed | (times < appears - slack) | (times > vanishes + slack)
    known[0] = True
    return known[: np.flatnonzero(known)[-1] + 1].tolist()


def excerpt(scene: Scene, start: float, end: float) -> Scene:
    """The scene between two of its times, as one that runs from 0 to 1."""
    shares = np.linspace(0, 1, _KEYS)

    def cut(item: SceneObject) -> SceneObject:
        boxes = interpolate(item.keys, start + (end - start) * shares).tolist()
        keys = tuple(Key(t=share, box=box) for share, box in zip(shares.tolist(), boxes, strict=True))
        visible = item.visible and tuple(((np.array(item.visible) - start) / (end - start)).clip(0, 1).tolist())
        return item.model_copy(update={"keys": keys, "visible": visible})

    def overlaps(span: tuple[float, float] | None) -> bool:
        return span is None or (span[0] < end and span[1] >= start)

    objects = tuple(cut(item) for item in scene.objects if overlaps(item.visible))
    relations = tuple(
        relation.model_copy(update={"span": None}) for relation in scene.relations if overlaps(relation.span)
    )
    return scene.model_copy(update={"objects": objects, "relations": relations})
