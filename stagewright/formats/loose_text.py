"""Data as LLMs and people write it: inside fences and prose, in JSON's or Python's quoting."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from ..errors import StagewrightError

MAX_BLOCKS = 100_000  # such as the lines of JSON Lines
_THINKING_OPENS = re.compile(r"<(?:think|thinking|reasoning)>|\[THINK\]", re.IGNORECASE)
_THINKING_CLOSES = re.compile(r"</(?:think|thinking|reasoning)>|\[/THINK\]", re.IGNORECASE)

# Brackets in prose, such as [x0, y0] or {name}, do not open data.
_OPENER = re.compile(
    r"""\[(?=\s*(?:[\[\]{("'“‘\d]|[-−.]\.?\d|//|/\*|\#|(?:null|None|true|True|false|False)\b|\Z))
      | \{(?=\s*(?:["'“‘}]|\w+\s*:|//|/\*|\#|\Z))""",  # noqa: RUF001
    re.VERBOSE,
)
# Every closing mark is optional: a pattern that could fail at the end of a line would make the scan quadratic.
_STRING = "|".join(rf"{a}(?<!\w.)[^{b}\\\n]*(?:\\.[^{b}\\\n]*)*{b}?" for a, b in ('""', "''", "“”", "‘’"))  # noqa: RUF001
_COMMENT = r"(?://|\#)[^\n]*|/\*(?s:.*?)(?:\*/|\Z)"
_STRUCTURE = re.compile(rf"{_STRING}|{_COMMENT}|(?P<opens>[\[{{(])|(?P<closes>[\]}})])|(?P<fence>```)")
_LOOSE_TOKEN = re.compile(
    rf"(?P<string>{_STRING})|(?P<comment>{_COMMENT})|(?P<key>\b\w+(?=\s*:))|(?P<dot>(?<!\d)\.(?=\d)|(?<=\d)\.(?!\d))"
    r"|True|False|None|[()]|[^\x00-~]"
)
_TRAILING_COMMA = re.compile(r'("[^"\\]*(?:\\.[^"\\]*)*"?)|,(?=\s*[\]}])')
_ESCAPE_OR_QUOTE = re.compile(r'\\.|"')
_IN_JSON = {"True": "true", "False": "false", "None": "null", "(": "[", ")": "]", "\N{MINUS SIGN}": "-"}
_IN_JSON_STRING = {"\\'": "'", '"': '\\"', "\\x": "\\u00"}


@dataclass(frozen=True)
class Block:
    """A bracketed stretch of a text: its value, or why it has none."""

    start: int
    end: int
    value: Any = None
    fault: str = ""
    cut_off: bool = False


def strip_thinking(text: str) -> str:
    """The answer without a model's reasoning, whose opening tag may have been in the prompt or never be closed."""
    return _THINKING_OPENS.split(_THINKING_CLOSES.split(text)[-1], maxsplit=1)[0].strip()


def find_data(text: str, source: str = "the reply") -> Any:
    """The longest list or dict in the text. If that is broken or cut off, it is an error: no part of it is returned."""
    return main_block(find_blocks(text, source), source).value


def main_block(blocks: list[Block], source: str) -> Block:
    if not blocks:
        raise StagewrightError(f"{source} holds no JSON. It needs a list, [...], or an object, {{...}}.")
    block = max(reversed(blocks), key=lambda block: (block.cut_off, block.end - block.start))
    if block.fault:
        raise StagewrightError(f"{source} {block.fault}")
    return block


def find_blocks(text: str, source: str) -> list[Block]:
    """Each outermost list or dict, in order."""
    blocks = list(islice(_blocks(text), MAX_BLOCKS + 1))
    if len(blocks) > MAX_BLOCKS:
        raise StagewrightError(f"{source} is past the limit of {MAX_BLOCKS:,} separate pieces. Put them in one list.")
    return blocks


def _blocks(text: str) -> Iterator[Block]:
    position, line, counted = 0, 1, 0
    if (opener := _OPENER.search(text)) and (block := _plain_json(text, opener.start())):
        yield block
        position = block.end
    while opener := _OPENER.search(text, position):
        start = opener.start()
        line, counted = line + text.count("\n", counted, start), start
        position, closed = _find_end(text, start)
        if closed:
            yield _parse(text[start:position], start, line)
        else:
            fault = f"is cut off: the bracket on line {line} is never closed. Paste all of it, or allow more tokens."
            yield Block(start, position, fault=fault, cut_off=position == len(text))


def _plain_json(text: str, start: int) -> Block | None:
    """Most input is one block of real JSON, which needs no scan."""
    try:
        value, end = _DECODER.raw_decode(text, start)
    except (ValueError, RecursionError):
        return None
    return Block(start, end, value)


def _find_end(text: str, start: int) -> tuple[int, bool]:
    depth = 0
    for token in _STRUCTURE.finditer(text, start):
        if token.lastgroup == "fence":
            return token.start(), False
        depth += (token.lastgroup == "opens") - (token.lastgroup == "closes")
        if depth == 0:
            return token.end(), True
    return len(text), False


def _parse(piece: str, start: int, line: int) -> Block:
    strict = _TRAILING_COMMA.sub(r"\1", _LOOSE_TOKEN.sub(_as_json, piece))
    try:
        return Block(start, start + len(piece), _DECODER.decode(strict))
    except json.JSONDecodeError as error:
        near = " ".join(strict[max(error.pos - 20, 0) : error.pos + 20].split())
        fault = f"is not valid JSON on line {line + error.lineno - 1}, near {near!r}: {error.msg}. Correct it there."
    except StagewrightError as error:
        fault = str(error)
    except (ValueError, RecursionError):
        fault = f"has numbers or nesting far too long, from line {line}. Check the text."
    return Block(start, start + len(piece), fault=fault)


def _as_json(token: re.Match[str]) -> str:
    text = token.group()
    if token.lastgroup == "string":
        if text[0] == '"' and "\\" not in text:
            return text
        return '"' + _ESCAPE_OR_QUOTE.sub(lambda mark: _IN_JSON_STRING.get(mark[0], mark[0]), text[1:-1]) + '"'
    if token.lastgroup == "comment":
        return "\n" * text.count("\n")
    if token.lastgroup == "key":
        return f'"{text}"'
    if token.lastgroup == "dot":  # Python's 5. and .5
        return ".0" if token.string[token.start() - 1].isdigit() else "0."
    return " " if text.isspace() else _IN_JSON.get(text, text)


def _refuse_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        for name, value in pairs:
            if value != fields[name]:
                raise StagewrightError(f"gives {name!r:.80} twice in one {{...}}. Rename or remove one.")
    return fields


_DECODER = json.JSONDecoder(object_pairs_hook=_refuse_repeats)
