"""Where adapters, data sets and runs lie inside ComfyUI. A workflow names them, and can name nothing else."""

import re
from pathlib import Path

import folder_paths

from ...errors import StagewrightError
from ...training.dataset import INDEX
from .models import WAYS_FORWARD

KIND = "graphvid"
NONE_YET = "none yet"  # in an empty list, so that Run gets as far as the message that says how to make one
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\.|$)", re.IGNORECASE)


def register() -> None:
    for folder in (Path(folder_paths.models_dir) / KIND, _runs()):
        folder_paths.add_model_folder_path(KIND, str(folder))
    folder_paths.folder_names_and_paths[KIND][1].add(".safetensors")


def _runs() -> Path:
    return Path(folder_paths.get_output_directory()) / KIND


def adapter_names() -> list[str]:
    """With forward slashes on every system, so that a workflow finds its adapter on any."""
    return [name.replace("\\", "/") for name in folder_paths.get_filename_list(KIND)]


def adapter_path(name: str) -> Path:
    path = folder_paths.get_full_path(KIND, name) if name in adapter_names() else None
    if path is None:
        raise StagewrightError(f"adapter {name!r:.200} is not in models/{KIND}. Put it there, or {WAYS_FORWARD}")
    return Path(path)


def datasets() -> dict[str, Path]:
    roots = map(Path, folder_paths.get_folder_paths("datasets"))
    return {index.parent.name: index.parent for root in roots for index in sorted(root.glob(f"*/{INDEX}"))}


def dataset_path(name: str) -> Path:
    if name not in datasets():
        raise StagewrightError(
            f"dataset {name!r:.200} is not in ComfyUI's datasets folder. Make one there from your videos with "
            "`python -m stagewright dataset` (docs/training.md in the pack), then press R to refresh the list."
        )
    return datasets()[name]


def run_path(name: str) -> Path:
    if not re.fullmatch(r"\w([\w .-]{0,80}\w)?", name.strip()):
        raise StagewrightError(f"name is {name!r:.90}. Use up to 82 letters and digits, with spaces or dashes between.")
    if _DEVICE.match(name.strip()):
        raise StagewrightError(f"name is {name!r}, which Windows does not allow for a folder. Choose another.")
    return _runs() / name.strip()
