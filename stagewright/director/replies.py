"""An LLM's reply as a scene, whether we asked for it or the artist pasted it."""

import re
from typing import Any

from ..errors import StagewrightError
from ..formats import import_scene
from ..formats.importing import decode
from ..formats.loose_text import find_data, strip_thinking
from ..scene import Motion, Scene, validate_scene
from .editing import apply_edit
from .layout import stage
from .plan import Edit, Plan, validated

# Fields that only our plans have. The test spares other tools' large files a second reading.
_PLAN_FIELD = re.compile(r"\b(?:path|waypoints|count|size|moving|during)\W{0,2}:")


def read_reply(
    text: str | bytes, size: tuple[int, int] | None = None, source: str = "the text", seed: int = 0
) -> Scene:
    """Reads a plan, or else any format that `import_scene` knows. `size` is the picture's, if there was one."""
    document = _plan_in(decode(text, source))
    return import_scene(text, size, source) if document is None else stage_plan(document, size, source, seed)


def stage_plan(document: Any, size: tuple[int, int] | None, source: str, seed: int) -> Scene:
    plan = validated(Plan, document, source)
    aspect = size[0] / size[1] if size and any(item.box for item in plan.objects) else None
    empty = validate_scene({"prompt": plan.prompt, "aspect": aspect, "objects": ()}, source)
    return stage(empty, plan.whole_objects(), plan.relations, seed)


def read_edit(text: str, motion: Motion, source: str, seed: int) -> Scene:
    """Reads an edit of the motion's scene. GraphVid's list of src, tgt and rel is an edit that adds relations."""
    document = find_data(strip_thinking(decode(text, source)), source)
    edit = validated(Edit, {"add_relations": document} if isinstance(document, list) else document, source)
    return apply_edit(motion, edit, seed)


def _plan_in(text: str) -> Any:
    if not _PLAN_FIELD.search(text):
        return None
    try:
        document = find_data(text if text.lstrip().startswith("{") else strip_thinking(text))
    except StagewrightError:
        return None
    objects = document.get("objects") if isinstance(document, dict) else None
    return document if isinstance(objects, list) and any(map(_is_planned, objects)) else None


def _is_planned(item: Any) -> bool:
    if not isinstance(item, dict) or "keys" in item:
        return False
    has_places = isinstance(item.get("path"), list) and all(isinstance(place, str) for place in item["path"])
    return (
        has_places or isinstance(item.get("size"), str) or not item.keys().isdisjoint(("waypoints", "count", "moving"))
    )
