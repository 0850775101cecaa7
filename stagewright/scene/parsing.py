"""The one door from text to a Scene. Whatever is wrong comes out as one message with the place and the fix."""

import json
import re
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ..errors import StagewrightError
from .document import MAX_BYTES, VERSION, Scene

_FAULTS_SHOWN = 5
_FENCED = re.compile(rb"\s*```\w{0,9}(.*)```\s*", re.DOTALL)  # as copied from a chat
_PLAIN_WORDS = {
    "missing": "is missing. Add it",
    "extra_forbidden": "is not a field of a scene. Check its spelling, or remove it",
    "model_type": "must be a JSON object, {...}",
    "tuple_type": "must be a list, [...]",
    "string_too_short": "is empty. Give it some text",
    "string_unicode": "has a broken character, such as half an emoji. Type it again",
}


def read_scene(path: Path) -> Scene:
    with path.open("rb") as file:
        return parse_scene(file.read(MAX_BYTES + 1), str(path))


def parse_scene(text: str | bytes, source: str = "scene") -> Scene:
    """`source` names the input in messages."""
    raw = text.encode(errors="replace") if isinstance(text, str) else text
    if len(raw) > MAX_BYTES:
        raise StagewrightError(f"{source} is past the limit of {MAX_BYTES // 2**20} MB. Use fewer keys.")
    if not raw.strip():
        raise StagewrightError(f"{source} is empty. Draw a scene, or paste one's JSON.")
    fenced = _FENCED.fullmatch(raw)
    try:
        document = json.loads(fenced[1] if fenced else raw)
    except json.JSONDecodeError as error:
        raise StagewrightError(
            f"{source} is not valid JSON: {error.msg}, at line {error.lineno}, column {error.colno}. Check the "
            "commas, straight double quotes and brackets there. For another tool's file, use Import."
        ) from None
    except UnicodeDecodeError:
        raise StagewrightError(f"{source} is not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, RecursionError):
        raise StagewrightError(f"{source} has numbers or nesting far too long for a scene. Check the file.") from None
    return validate_scene(document, source)


def validate_scene(document: Any, source: str = "scene") -> Scene:
    version = document.get("version") if isinstance(document, dict) else None
    if isinstance(version, int) and version > VERSION:
        raise StagewrightError(f"{source} is version {version}, and this Stagewright reads {VERSION}. Update the pack.")
    try:
        return Scene.model_validate(document)
    except ValidationError as error:
        faults = [_describe(fault, document) for fault in error.errors(include_url=False)[:_FAULTS_SHOWN]]
        raise StagewrightError(f"{source}: " + "\n".join(faults)) from None


def _describe(fault: Any, document: Any) -> str:
    """Such as "object 'dog' keys[1].box: [0.5, 0.2, 0.1, 0.4] is inverted or empty. Write ..."."""
    steps, owner = fault["loc"], ""
    if len(steps) > 2 and steps[0] == "objects" and "id" in document["objects"][steps[1]]:
        steps, owner = steps[2:], f"object {document['objects'][steps[1]]['id']!r:.80} "
    place = owner + "".join(f"[{step}]" if isinstance(step, int) else f".{step:.80}" for step in steps).lstrip(".")
    if fault["type"] in _PLAIN_WORDS:
        return f"{place or 'the scene'} {_PLAIN_WORDS[fault['type']]}."
    if fault["type"] == "value_error":
        return f"{place}: {fault['ctx']['error']}.".removeprefix(": ")
    return f"{place} is {fault['input']!r:.80}. {fault['msg']}."
