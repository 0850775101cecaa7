"""Scores takes against a scene, from what a detector saw in them: the test in MOVi's rejection sampling."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import StagewrightError
from ..formats.overlap import iou
from ..formats.sightings import Sighting
from ..scene import Motion
from .words import find_words

_ON_SCREEN = 0.25  # with less of its box than this in the frame, an object is not looked for
_PRESENCE_WEIGHT = 0.1  # of two takes that are about equally well placed, the one that drops no object wins
_NEAR = 0.1  # the least IoU at which a box that does not name an object is taken for it


@dataclass(frozen=True)
class Verdict:
    """K takes, N objects, and the F frames of each take that were judged."""

    labels: tuple[str, ...]  # [N]
    named: np.ndarray  # [N] bool: found by the detector's labels, and not by place alone
    due: np.ndarray  # [N, F] bool: the object should show
    targets: np.ndarray  # [N, F, 4] where it should be
    found: np.ndarray  # [K, N, F] bool
    overlaps: np.ndarray  # [K, N, F] IoU with the scene's box, 0 for a miss
    boxes: np.ndarray  # [K, N, F, 4] where it was found

    @property
    def iou(self) -> np.ndarray:
        """[K, N]: the mean over the frames in which the object is due."""
        return self.overlaps.sum(2) / self.due.sum(1).clip(min=1)

    @property
    def presence(self) -> np.ndarray:
        """[K, N]: the share of those frames in which it was found."""
        return self.found.sum(2) / self.due.sum(1).clip(min=1)

    @property
    def scores(self) -> np.ndarray:
        """[K], 0..1."""
        each = (1 - _PRESENCE_WEIGHT) * self.iou + _PRESENCE_WEIGHT * self.presence
        return each[:, self.due.any(1)].mean(1)

    def best(self) -> int:
        if not self.found.any():
            raise StagewrightError(
                "detections holds none of the scene's objects in any take, so there is nothing to choose by. Lower "
                "the detector's threshold or check what it looks for. If it is given drafts, raise draft_steps."
            )
        return int(self.scores.argmax())

    def describe(self, take: int) -> list[str]:
        """A line for each object."""
        rows = zip(self.labels, self.iou[take], self.found[take].sum(1), self.due.sum(1), strict=True)
        return [
            f"{label:.80}: IoU {overlap:.2f}, present {found}/{due}" if due else f"{label:.80}: not due in these frames"
            for label, overlap, found, due in rows
        ]

    def report(self, names: Sequence[str]) -> str:
        """The takes under these names, best first."""
        scores = self.scores
        lines = [
            f"{'Best: ' if place == 0 else ''}{names[take]}, score {scores[take]:.2f}. {'; '.join(self.describe(take))}"
            for place, take in enumerate(np.argsort(-scores, kind="stable"))
        ]
        if unnamed := [label for label, named in zip(self.labels, self.named, strict=True) if not named]:
            lines.append(f"Matched by place alone, as the detector never named them: {', '.join(unnamed)}")
        return "\n".join(lines)


def judge(motion: Motion, frames: Sequence[int], sightings: Sequence[Sighting]) -> Verdict:
    """`sightings` holds these frames of the first take, then of the second, and so on."""
    from scipy.optimize import linear_sum_assignment  # slow to import

    planned = motion.boxes[:, frames]
    targets = planned.clip(0, 1)
    due = motion.visible[:, frames] & (iou(planned, targets) >= _ON_SCREEN)
    if not due.any():
        raise StagewrightError("scene shows no object in the frames that are judged. Draw a box inside the frame.")
    labels = tuple(item.label for item in motion.scene.objects)
    names = {name: _named_by(name, labels) for name in {name for sighting in sightings for name in sighting.labels}}
    named = np.any([np.zeros(len(labels), bool), *names.values()], axis=0)
    shape = (len(sightings) // len(frames), *due.shape)
    found, overlaps, boxes = np.zeros(shape, bool), np.zeros(shape), np.zeros((*shape, 4))
    for index, sighting in enumerate(sightings):
        take, frame = divmod(index, len(frames))
        overlap = iou(targets[:, frame, None], sighting.boxes)
        by_name = np.array([names[name] for name in sighting.labels], bool).reshape(-1, len(labels)).T
        # A second dog must not pass for the missing cat: a box that names an object goes to no other.
        by_place = ~named[:, None] & ~by_name.any(0) & (overlap >= _NEAR)
        allowed = (by_name | by_place) & due[:, frame, None]
        worth = allowed * (overlap + _PRESENCE_WEIGHT)
        for item, box in zip(*linear_sum_assignment(worth, maximize=True), strict=True):
            if allowed[item, box]:
                place = take, item, frame
                found[place], overlaps[place], boxes[place] = True, overlap[item, box], sighting.boxes[box]
    return Verdict(labels, named, due, targets, found, overlaps, boxes)


def _named_by(name: str, labels: Sequence[str]) -> np.ndarray:
    """[N] bool: the labels that a detector's word fits best. "dog" fits "brown dog" better than "dog bowl"."""
    said = _words(name)

    def fit(label: str) -> tuple[bool, int]:
        words = _words(label)
        same_noun = bool(said and words) and _same(said[-1], words[-1])
        shared = sum(any(_same(one, other) for other in words) for one in said)
        return same_noun, shared if same_noun or shared == len(said) else 0

    fits = [fit(label) for label in labels]
    best = max(fits)
    return np.array([each == best and each[1] > 0 for each in fits])


def _words(text: str) -> list[str]:
    """Without case or serial numbers."""
    return re.findall(r"[^\W\d_]+", text.lower())


def _same(one: str, other: str) -> bool:
    """Either may be the plural."""
    return bool(find_words([one.encode()], {other: other}) or find_words([other.encode()], {one: one}))
