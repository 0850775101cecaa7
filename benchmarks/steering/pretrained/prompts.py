"""The prompts to film: a plain list, or the list inside the text of the MOVi paper."""

import re
from pathlib import Path

from stagewright.errors import StagewrightError
from stagewright.formats.importing import decode

# From the words that announce the list to the next numbered heading.
_PAPERS_LIST = re.compile(r"list\s+of\s+prompts\s*:(.*?)(?:^\s*\d+\s+[^\W\d]+\s*$|\Z)", re.I | re.S | re.M)
_BULLET = re.compile(r"^(?:[-*\N{BULLET}]|\d+[.)])\s+")
_LONGEST = 600  # characters; past this, a line is prose


def read_prompts(path: Path) -> list[str]:
    """One a line. Bullets, numbering, empty lines and lines that start with # are dropped."""
    text = decode(path.read_bytes(), str(path))
    if section := _PAPERS_LIST.search(text):
        text = section[1]
    lines = (_BULLET.sub("", " ".join(line.split())) for line in text.splitlines())
    prompts = [line for line in lines if line and not line.startswith("#")]
    if not prompts or max(map(len, prompts)) > _LONGEST:
        raise StagewrightError(
            f"--prompts {path} is no list of prompts. Give one a line, of up to {_LONGEST} characters, or the text of "
            "the MOVi paper with its supplement."
        )
    return prompts
