"""Serves the editor, the templates and the help under the folder names for which ComfyUI's own routes fail.

aiohttp never matches a static route that has a space or a non-ASCII letter. And the frontend asks for help pages under
the folder's name cut off at its first dot or @. Wherever ComfyUI's own route does match, it comes first.
"""

import re
from pathlib import Path

from aiohttp import web

_PACK = Path(__file__).parents[1]  # not resolved: ComfyUI names a linked folder after the link


def register(routes: web.RouteTableDef) -> None:
    whole, cut = _pattern(_PACK.name), _pattern(re.split("[.@]", _PACK.name)[0])
    for path, folder in (
        (f"/extensions/{whole}/{{filename:.+}}", "web"),
        (f"/extensions/{cut}/docs/{{filename:Stagewright.+}}", "web/docs"),
        (f"/workflow_templates/{whole}/{{filename:.+}}", "workflows"),
    ):
        # aiohttp's own handler, which keeps `filename` inside the folder.
        routes.get(path)(next(iter(web.StaticResource("", _PACK / folder))).handler)


def _pattern(name: str) -> str:
    """Matches just this name. By code points, because a route cannot hold braces; paths come with % still escaped."""
    return "{pack:" + "".join(f"\\U{ord(letter):08x}" for letter in name.replace("%", "%25")) + "}"
