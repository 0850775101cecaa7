"""A folder of videos into a data set. Each video's outcome is kept under a key of its inputs, so a rerun resumes."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

import torch

from ..director.chat import Llm
from ..errors import StagewrightError
from ..formats.importing import decode
from ..graphvid.features import Encoders
from ..graphvid.files import write_text
from ..graphvid.fingerprints import differing, prints_of
from ..graphvid.graph import graph_of
from ..graphvid.records import ClipFormat, EncoderPrints, Record, read_record
from ..scene import Scene, read_scene
from ..scene.wordiness import UnreadableWords, check_names, check_prompt
from . import pictures
from .dataset import Entry, Index, Skip, clip_path, write_example, write_index
from .disk import saving_into
from .footage import SUFFIXES, UnusableVideo, span_seconds
from .labelling import label_clip
from .scene_files import excerpt, known_starts
from .window import Window, best_window

_SHEET_ROWS = 20
_LLM_FAULTS = 3  # in a row: then it is the server, and not the clips
_MOST = 0.75  # of a video
_HEAD_BYTES = 2**20


class _Outcome(Record):
    version: Literal[1] = 1
    encoders: EncoderPrints
    result: Entry | Skip
    scene: Scene | None = None  # a vision model's, for its user to check


class _Unlabelled(Exception):
    """The vision model failed on one clip."""


def find_videos(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise StagewrightError(f"{folder} is not a folder. Give the one that holds your videos.")
    found = [
        path
        for path in sorted(folder.rglob("*"))
        if path.suffix.lower() in SUFFIXES
        and path.is_file()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]
    if not found:
        raise StagewrightError(f"{folder} holds no videos. These are read: {' '.join(sorted(SUFFIXES))}.")
    return found


@dataclass
class Builder:
    videos: Path
    out: Path
    size: ClipFormat
    camera_limit: float
    encoders: Encoders
    llm: Llm | None = None
    _llm_faults: int = 0

    @cached_property
    def _prints(self) -> EncoderPrints:
        return prints_of(self.encoders)

    def build(self, paths: list[Path], report: Callable[[Entry | Skip], None]) -> Index:
        results = []
        with saving_into(self.out):
            for path in paths:
                results.append(self._result(path))
                report(results[-1])
            return self._finish(results)

    def _finish(self, results: list[Entry | Skip]) -> Index:
        clips = [result for result in results if isinstance(result, Entry)]
        skipped = [result for result in results if isinstance(result, Skip)]
        if not clips:  # so that a wrong folder or a forgotten option does not empty a data set that is there
            raise StagewrightError(f"All {len(results)} videos in {self.videos} were skipped, for the reasons above.")
        for stale in self.out.glob("contact-sheet-*.jpg"):
            stale.unlink()
        for page, first in enumerate(range(0, len(clips), _SHEET_ROWS), 1):
            strips = [clip_path(self.out, entry.key, "jpg") for entry in clips[first : first + _SHEET_ROWS]]
            pictures.save(pictures.contact_sheet(strips), self.out / f"contact-sheet-{page:03}.jpg")
        return write_index(self.out, self.size, self.encoders, clips, skipped)

    def _result(self, path: Path) -> Entry | Skip:
        source, scene_file = path.relative_to(self.videos).as_posix(), path.with_suffix(".json")
        try:
            scene = read_scene(scene_file) if scene_file.is_file() else None
            caption = _caption(path.with_suffix(".txt"))
            check_prompt(caption or (scene.prompt if scene else ""), "its prompt")
            if scene:
                check_names(scene)
            key = self._key(path, f"{source} {scene and scene.to_json()} {caption}")
        except (StagewrightError, OSError) as error:
            return Skip(source=source, reason=str(error).rstrip("."))
        if kept := self._kept(key):
            return kept
        if scene is None and self.llm is None:
            return Skip(source=source, reason=f"it has no {scene_file.name} beside it, and no --llm was given")
        try:
            outcome = self._encode(path, key, source, scene, caption)
        except (_Unlabelled, UnreadableWords) as error:
            return Skip(source=source, reason=str(error).rstrip("."))  # not kept: the next run asks again
        except UnusableVideo as error:
            outcome = _Outcome(encoders=self._prints, result=Skip(source=source, reason=str(error)))
        write_text(clip_path(self.out, key, "json"), outcome.model_dump_json())
        return outcome.result

    def _key(self, path: Path, words: str) -> str:
        """By content and not by date, so that a copied folder is not encoded and labelled again."""
        digest = hashlib.sha256(
            f"{words} {path.stat().st_size} {self.size} {self.camera_limit}".encode(errors="replace")
        )
        with path.open("rb") as file:
            digest.update(file.read(_HEAD_BYTES))
        return digest.hexdigest()[:20]

    def _kept(self, key: str) -> Entry | Skip | None:
        record = clip_path(self.out, key, "json")
        if not record.exists():
            return None
        outcome = read_record(_Outcome, record.read_bytes(), str(record))
        whole = all(clip_path(self.out, key, suffix).exists() for suffix in ("safetensors", "jpg"))
        usable = isinstance(outcome.result, Skip) or (whole and not differing(outcome.encoders, self._prints))
        return outcome.result if usable else None

    def _window(self, path: Path, scene: Scene | None) -> tuple[Window, Scene | None, list[str]]:
        """The clip, the scene cut to it, and notes."""
        if scene is None:
            return best_window(path, self.size, self.camera_limit), None, []
        seconds, length = max(span_seconds(path), 1e-3), (self.size.frames - 1) / self.size.fps
        window = best_window(path, self.size, self.camera_limit, known_starts(scene, seconds, self.size.fps))
        doubtful = length < _MOST * seconds and any(relation.span is None for relation in scene.relations)
        note = (
            f"The clip is {length:.1f} s of {seconds:.1f} s, and a relation has no span. Check that it happens there."
        )
        scene = excerpt(scene, window.start / seconds, (window.start + length) / seconds)
        return window, scene.model_copy(update={"aspect": scene.aspect or window.aspect}), [note] * doubtful

    def _ask(self, window: Window) -> Scene:
        assert self.llm is not None
        try:
            scene = label_clip(window.frames, self.llm)
        except StagewrightError as error:
            self._llm_faults += 1
            if self._llm_faults == _LLM_FAULTS:
                raise
            raise _Unlabelled(error) from None
        self._llm_faults = 0
        return scene

    def _encode(self, path: Path, key: str, source: str, given: Scene | None, caption: str) -> _Outcome:
        window, scene, notes = self._window(path, given)
        scene = scene or self._ask(window)
        try:
            graph = graph_of(scene, self.size.width / self.size.height)
        except StagewrightError:
            raise UnusableVideo("none of its scene's objects is in the clip's first frame, once cropped") from None
        video = torch.from_numpy(window.frames) / 255
        write_example(clip_path(self.out, key), video, caption or scene.prompt, graph, self.encoders)
        title = f"{source}, from {window.start:.2f} s" + ("" if given else ", model-labelled")
        pictures.save(pictures.clip_strip(window.frames, graph, title), clip_path(self.out, key, "jpg"))
        notes += [f"The last frame is repeated {window.padded} times."] * (window.padded > 0)
        entry = Entry(
            key=key,
            source=source,
            start=window.start,
            model_labelled=given is None,
            objects=len(graph.labels),
            actions=tuple(graph.sentences()),
            notes=(*notes, *graph.notes),
        )
        return _Outcome(encoders=self._prints, result=entry, scene=None if given else scene)


def _caption(path: Path) -> str:
    return " ".join(decode(path.read_bytes(), path.name).split()) if path.is_file() else ""
