"""The one door from another tool's text to a scene. The content decides the format."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from typing import Any

from ..errors import StagewrightError
from ..scene import Scene, validate_scene
from ..scene.document import MAX_BYTES
from .documents import FRAME_NAME, read_document
from .headings import heading
from .loose_text import Block, find_blocks, main_block, strip_thinking
from .movi import is_movi, read_movi
from .peers import read_core_tracks
from .records import is_series
from .tracks import Layout, Size, UnreadableError, build_scene, naming

_PROMPT = re.compile(r"^(?:\d+\) )?(?:prompt|caption): *(.+)", re.IGNORECASE | re.MULTILINE)
_TERMINAL_CODE = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")  # left in a reply that was piped from a chat program
_EMPTY_FRAME = re.compile(r"(frame ?\d+[*]*:)[* (]*(?:none|null|empty|no objects?)\b", re.IGNORECASE)


def import_scene(text: str | bytes, size: tuple[int, int] | None = None, source: str = "the text") -> Scene:
    """`size` is the width and height of the picture that pixels were measured on; `source` names the input."""
    with naming(source):
        text = _unquote(decode(text, source))
        if not text.lstrip().startswith(("{", "[{", "[[")):  # a scene's own prompt may hold any tag
            text = _EMPTY_FRAME.sub(r"\1 []", strip_thinking(_TERMINAL_CODE.sub("", text)))
        blocks = find_blocks(text, source)
        if not any(text.find("{", block.start, block.end) >= 0 for block in blocks) and is_movi(text):
            layout = read_movi(text, size)
        else:
            data = _gather(text, blocks, source)
            if _is_scene(data):
                return validate_scene(data, source)
            try:
                layout = read_document(data, size)
            except RecursionError:
                raise UnreadableError("is nested far too deeply for boxes or tracks. Check the file.") from None
        if not layout.prompt and (prompt := _PROMPT.search(text)):
            layout = replace(layout, prompt=prompt[1].strip())
        return _finish(layout, size, source)


def scene_from_tracks(tracks: dict[str, Any], size: tuple[int, int] | None, source: str = "tracks") -> Scene:
    """From core TRACKS, whose fields are tensors."""
    with naming(source):
        arrays = {name: value.float().cpu().numpy() for name, value in tracks.items() if hasattr(value, "cpu")}
        return _finish(read_core_tracks(tracks | arrays), size, source)


def relabel(scene: Scene, labels: Sequence[str], source: str = "labels") -> Scene:
    """New labels for the first objects, in order. An empty one leaves its object as it is."""
    if len(labels) > len(scene.objects):
        raise StagewrightError(
            f"{source} names {len(labels)} objects, and there are {len(scene.objects)}. Remove some."
        )
    document = scene.to_dict()
    for item, label in zip(document["objects"], labels, strict=False):
        item["label"] = label.strip() or item["label"]
    return validate_scene(document, source)


def decode(text: str | bytes, source: str) -> str:
    """Text within the size limit, from UTF-8 or UTF-16."""
    if len(text) > MAX_BYTES:
        raise StagewrightError(f"{source} is past the limit of {MAX_BYTES // 2**20} MB. Use fewer frames or objects.")
    try:
        return text.removeprefix("\ufeff") if isinstance(text, str) else text.decode(json.detect_encoding(text))
    except UnicodeDecodeError:
        raise StagewrightError(f"{source} is not UTF-8 text. Save it as UTF-8.") from None


def _unquote(text: str) -> str:
    """A node's STRING, copied out of a workflow file, is JSON inside a JSON string."""
    with suppress(ValueError):
        if text.lstrip().startswith('"'):
            return json.loads(text)
    return text


def _finish(layout: Layout, size: Size | None, source: str) -> Scene:
    scene = build_scene(layout, size, source)
    if not scene.objects:
        raise UnreadableError("holds no boxes, points or relations. Check that it is the right output or file.")
    return scene


def _is_scene(data: Any) -> bool:
    if not isinstance(data, dict) or not isinstance(data.get("objects"), list):
        return False
    has_keys = any(isinstance(item, dict) and "keys" in item for item in data["objects"])
    return has_keys or ("version" in data and not any(isinstance(item, dict) for item in data["objects"]))


def _gather(text: str, blocks: list[Block], source: str) -> Any:
    """The value that the text's blocks make together: LVD's frames, named lists, JSON Lines, or just one."""
    if not blocks:
        raise UnreadableError(
            "holds no boxes, tracks or relations. Give JSON, an LVD reply (Frame 1: [...]) or a MOVi reply "
            "(Cat: (1, 10, 20) (2, 15, 22) ...)."
        )
    gaps = [text[: blocks[0].start], *(text[one.end : other.start] for one, other in pairwise(blocks))]
    if len(blocks) > 1 and not any(gap.strip(", \t\r\n") for gap in gaps[1:]):
        return [_value(block, source) for block in blocks]
    titled = [(heading(gap), block) for gap, block in zip(gaps, blocks, strict=True)]
    if frames := [(title, block) for title, block in titled if FRAME_NAME.fullmatch(title)]:
        return _by_title(frames, source)
    main = main_block(blocks, source)
    # Prose has brackets too: [1], [0, 512], or a template with ... in it.
    data = [(title, block) for title, block in titled if block is main or _is_substantial(block, main, title)]
    if all(block.value == main.value for _, block in data):
        return main.value
    if all(title and text[block.start] == "[" for title, block in data):
        return _by_title(data, source)
    raise UnreadableError(f"holds {len(data)} separate pieces of data. Keep the one that you want.")


def _is_substantial(block: Block, main: Block, title: str) -> bool:
    if block.fault:
        return bool(title) and block.end - block.start > (main.end - main.start) / 2
    if isinstance(block.value, dict):
        return any(isinstance(value, list | dict) for value in block.value.values())
    return len(block.value) > 0 and (is_series(block.value) or (bool(title) and len(block.value) == 4))


def _by_title(titled: list[tuple[str, Block]], source: str) -> dict[str, Any]:
    fields = {}
    for title, block in titled:
        if title.lower() in fields:
            raise UnreadableError(f"has {title!r} twice. Keep one reply, and give each object its own name.")
        fields[title.lower()] = _value(block, source)
    return fields


def _value(block: Block, source: str) -> Any:
    return main_block([block], source).value
