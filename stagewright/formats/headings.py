"""The name that a reply writes above or before a piece of data."""

import re

_LOOK_BACK = 200  # characters
_LONGEST = 6  # words; more is a sentence
_DRESSING = re.compile(r"```\w*|[*`<>$\"“”#]|\([^()\n]*\)(?=\W*\Z)")
_BREAK = re.compile(r"[:\n!?;,]|\.\s")
_ENDS_AS_HEADING = re.compile(r"[:=\n][\s\[•-]*(?:\d+\.\s*)?\Z")
_NUMBERED = re.compile(r"object ?\d+\W*\(([^()\n]+)\)", re.IGNORECASE)
_FILLER = re.compile(r"(?:'s|’s)? (?:trajectory|path)\Z|\A(?:trajectory|path) (?:of|for) (?:the )?", re.I)  # noqa: RUF001


def heading(before: str) -> str:
    """ "Dog 2" from "... running. **Dog 2:** ", and nothing where the text before is not a heading."""
    text = _DRESSING.sub("", _NUMBERED.sub(r"\1", before[-_LOOK_BACK:]))
    if not (ending := _ENDS_AS_HEADING.search(text)):
        return ""
    *earlier, name = _BREAK.split(text[: ending.start()])
    if ending[0][0] == "\n" and not earlier and before[:1] in " \t":
        return ""  # a remark at the end of the line of the data before
    words = _FILLER.sub("", name.strip(" \t\r-•[]")).split()
    return " ".join(words) if len(words) <= _LONGEST and any(map(str.isalpha, name)) and name[-1] != "." else ""
