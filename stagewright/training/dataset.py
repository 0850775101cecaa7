"""The data set on disk: dataset.json, and one safetensors file a clip. docs/training.md gives the format."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, StringConstraints
from torch import Tensor

from ..errors import StagewrightError
from ..graphvid.features import Encoders, Features, extract
from ..graphvid.files import read_tensors, write_tensors, write_text
from ..graphvid.fingerprints import prints_of
from ..graphvid.graph import Graph
from ..graphvid.records import ClipFormat, EncoderPrints, Record, read_record

INDEX, BLANK, CLIPS = "dataset.json", "blank_prompt.safetensors", "clips"
_KEPT_BYTES = 2**31  # of examples held in memory
# A file's name need not be Unicode, as when an old archive is unpacked, and JSON must be.
_Text = Annotated[str, AfterValidator(lambda text: text.encode(errors="replace").decode())]


class Entry(Record):
    key: Annotated[str, StringConstraints(pattern=r"^[\w-]{1,200}$")]  # names the clip's files
    source: _Text
    start: float = 0.0  # seconds into the source
    model_labelled: bool = False
    objects: int
    actions: tuple[str, ...]
    notes: tuple[str, ...] = ()


class Skip(Record):
    source: _Text
    reason: _Text


class Index(Record):
    version: Literal[1] = 1
    clip_format: ClipFormat
    encoders: EncoderPrints
    clips: tuple[Entry, ...]
    skipped: tuple[Skip, ...] = ()


@dataclass(frozen=True)
class Example:
    latent: Tensor  # [C, T, H, W]
    prompt: Tensor  # [L, D]
    graph: Features


_PARTS = {"latent", "prompt", *(field.name for field in fields(Features))}


def clip_path(folder: Path, key: str, suffix: str = "safetensors") -> Path:
    return folder / CLIPS / f"{key}.{suffix}"


def write_example(path: Path, video: Tensor, prompt: str, graph: Graph, encoders: Encoders) -> None:
    """`video` is [F, height, width, 3] in 0..1."""
    latent = encoders.video(video)
    features = extract(graph, latent[:, 0], encoders)
    write_tensors(path, {"latent": latent.half(), "prompt": encoders.text([prompt])[0].half(), **vars(features)})


def write_index(
    folder: Path, clip_format: ClipFormat, encoders: Encoders, clips: Sequence[Entry], skipped: Sequence[Skip] = ()
) -> Index:
    write_tensors(folder / BLANK, {"prompt": encoders.text([""])[0].half()})
    index = Index(clip_format=clip_format, encoders=prints_of(encoders), clips=tuple(clips), skipped=tuple(skipped))
    write_text(folder / INDEX, index.model_dump_json(indent=1))
    return index


def _read(path: Path, parts: set[str]) -> dict[str, Tensor]:
    with suppress(StagewrightError, OSError):
        if (tensors := read_tensors(path)[0]).keys() == parts:
            return tensors
    raise StagewrightError(
        f"{path} is missing or damaged. Copy it again, or delete it and run `python -m stagewright dataset` again."
    )


class Dataset:
    def __init__(self, folder: Path) -> None:
        if not (folder / INDEX).is_file():
            raise StagewrightError(
                f"dataset {folder} has no {INDEX}. Make one from your videos with `python -m stagewright dataset`."
            )
        self.folder = folder
        self.index = read_record(Index, (folder / INDEX).read_bytes(), str(folder / INDEX))
        if not self.index.clips:
            raise StagewrightError(f"dataset {folder} has no clips. Its {INDEX} says why each video was skipped.")
        self.blank_prompt = _read(folder / BLANK, {"prompt"})["prompt"]
        self._kept: dict[int, Example] = {}
        self._room = _KEPT_BYTES

    def __len__(self) -> int:
        return len(self.index.clips)

    def __getitem__(self, number: int) -> Example:
        if number in self._kept:
            return self._kept[number]
        tensors = _read(clip_path(self.folder, self.index.clips[number].key), _PARTS)
        self._room -= sum(tensor.nbytes for tensor in tensors.values())
        example = Example(tensors.pop("latent"), tensors.pop("prompt"), Features(**tensors))
        if self._room > 0:
            self._kept[number] = example
        return example
