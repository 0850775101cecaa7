"""Where ComfyUI is. Standard library only: the set-up scripts ask before anything is installed."""

import os
from pathlib import Path

from ..errors import StagewrightError

_PACK = Path(__file__).resolve().parents[2]


def find_comfyui(chosen: Path | str | None = None) -> Path:
    """`chosen`, else COMFYUI_PATH, else the ComfyUI that the pack sits in, else .comfyui/, which may not be there."""
    if chosen := chosen or os.environ.get("COMFYUI_PATH"):
        if not _is_comfyui(Path(chosen)):
            raise StagewrightError(f"{chosen} holds no ComfyUI. Give the folder with its main.py.")
        return Path(chosen).resolve()
    return _PACK.parent.parent if _is_comfyui(_PACK.parent.parent) else _PACK / ".comfyui"


def _is_comfyui(folder: Path) -> bool:
    return (folder / "comfyui_version.py").is_file()
