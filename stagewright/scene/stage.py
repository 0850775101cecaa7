"""Every object's track while relations are solved, on a clock of ticks that is the same for any length of video."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from .acts import Act
from .document import Key, Scene
from .geometry import NEAR, Body, corners, gap
from .keyframes import interpolate

TICKS = 240  # twentieths, thirds and the frames of an 81- or 121-frame video all fall on a tick
BRISK = TICKS // 8  # the least time that a run-up, or a relation fitted between others, should get
_TIMES = np.arange(TICKS + 1) / TICKS
_THINNEST = 1e-10


@dataclass(frozen=True)
class Note:
    """Something that the scene asks for and does not get. `message` is a whole sentence that names both."""

    object_id: str
    t: float
    message: str
    relation: int | None = None  # index into the scene's relations


def tick_after(t: float) -> int:
    return math.ceil(t * TICKS - 1e-9)


def tick_before(t: float) -> int:
    return math.floor(t * TICKS + 1e-9)


@cache
def ramp(ticks: int) -> np.ndarray:
    """0 to 1 over this many ticks, both ends included."""
    return np.linspace(0, 1, ticks + 1)


def body_of(key: Key) -> Body:
    x0, y0, x1, y1 = key.box
    return Body(complex(x0 + x1, y0 + y1) / 2, complex(max(x1 - x0, _THINNEST), max(y1 - y0, _THINNEST)) / 2)


class Stage:
    """Tracks are [N, TICKS + 1]. They start as the keys have them, and steps add to them."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        count = len(scene.objects)
        self.centre, self.half = np.zeros((2, count, TICKS + 1), complex)
        self._keyed = np.zeros((2, count, TICKS + 1), complex)
        self.angle = np.zeros((count, TICKS + 1))
        self.depth = np.array([item.depth for item in scene.objects]).reshape(-1, 1).repeat(TICKS + 1, axis=1)
        self.shown = np.array([item.visible or (0, 1) for item in scene.objects], float).reshape(-1, 2)
        self.keys: list[Sequence[Key]] = [()] * count
        self.free_from = [0] * count  # the tick of the last key
        self.destinations: dict[int, Key] = {}
        self.solid = (self.depth[:, :1] == self.depth[:, 0]) & ~np.eye(count, dtype=bool)  # [N, N], to each other
        self.loads: dict[int, list[tuple[int, int, int]]] = defaultdict(list)  # by holder: what, from when, until when
        self.unsolved_from = np.full(count, TICKS)  # the tick at which each object's next step starts
        self.bounds = np.zeros((4, count))  # x0, y0, x1, y1 of all the ground that each object covers
        self.notes: dict[int, Note] = {}
        self._labels = Counter(item.label for item in scene.objects)
        for index, item in enumerate(scene.objects):
            self.set_keys(index, item.keys)

    def set_keys(self, who: int, keys: Sequence[Key]) -> None:
        self.keys[who], self.free_from[who] = keys, tick_after(keys[-1].t)
        if len(keys) == 1:
            self.centre[who], self.half[who] = body_of(keys[0])
        else:
            low, high = interpolate(keys, _TIMES).view(complex).T
            self.centre[who] = (low + high) / 2
            self.half[who] = np.maximum((high - low).view(float), _THINNEST).view(complex) / 2
        self._keyed[:, who] = self.centre[who], self.half[who]
        self._measure(who)

    def body(self, who: int, tick: int) -> Body:
        return Body(self.centre.item(who, tick), self.half.item(who, tick))

    def gaps(self, a: int, b: int, start: int, end: int) -> np.ndarray:
        ticks = slice(start, end + 1)
        return gap(self.centre[a, ticks] - self.centre[b, ticks], self.half[a, ticks] + self.half[b, ticks])

    def touching(self, a: int, b: int, tick: int) -> bool:
        return self.body(a, tick).gap(self.body(b, tick)) <= NEAR

    def travelled(self, who: int, start: int, end: int) -> np.ndarray:
        return self.centre[who, start : end + 1] - self.centre[who, start]

    def moved(self, who: int, start: int, end: int) -> complex:
        return self.centre.item(who, end) - self.centre.item(who, max(start, 0))

    def keyed_to_move(self, who: int, start: int, end: int = TICKS) -> bool:
        return self.free_from[who] > start and bool(abs(self.travelled(who, start, end)).max() > NEAR)

    def opening(self, who: int, start: int, end: int) -> int | None:
        """The tick from which the keys let a step move the object, or None if they leave it too little time."""
        first = max(start, self.free_from[who])
        return first if first < end and 3 * (end - first) >= end - start else None

    def shift(self, who: int, start: int, shifts: np.ndarray) -> None:
        extend(self.centre[who], start, shifts)
        self._measure(who)

    def resize(self, who: int, start: int, changes: np.ndarray) -> None:
        """Adds to the half size."""
        extend(self.half[who], start, changes)
        sizes = self.half[who].view(float)
        np.maximum(sizes, _THINNEST / 2, out=sizes)
        self._measure(who)

    def layer(self, who: int, other: int, ticks: slice, side: int | np.ndarray) -> None:
        """Puts the object just in front of (-1) or behind (1) the other, unless it is so already."""
        own, theirs = self.depth[who, ticks], self.depth[other, ticks]
        self.depth[who, ticks] = np.where(np.where(side > 0, own > theirs, own < theirs), own, theirs + side / 64)

    def _measure(self, who: int) -> None:
        low, high = self.centre[who] - self.half[who], self.centre[who] + self.half[who]
        self.bounds[:, who] = low.real.min(), low.imag.min(), high.real.max(), high.imag.max()

    def name(self, who: int) -> str:
        item = self.scene.objects[who]
        # Cut short, because every relation's note may repeat it.
        return f"{item.label:.80}" + (f" ({item.id:.80})" if self._labels[item.label] > 1 else "")

    def note(self, act: Act, who: int, tick: int, trouble: str) -> None:
        """`trouble` follows the object's name. A relation keeps its first note: later ones follow from it."""
        self.note_relation(act.relation, who, tick / TICKS, trouble)

    def note_relation(self, index: int, who: int, t: float, trouble: str) -> None:
        message = f'"{self.scene.relations[index].action:.200}" at {t:.0%} of the clip: {self.name(who)} {trouble}.'
        self.notes.setdefault(index, Note(self.scene.objects[who].id, t, message, index))

    def boxes(self, times: np.ndarray) -> np.ndarray:
        """[F] times -> [N, F, 4]. The keys are read at those very times, so ticks never blur them."""
        boxes = np.empty((len(self.keys), len(times), 4))
        for who, keys in enumerate(self.keys):
            centre = np.interp(times, _TIMES, self.centre[who] - self._keyed[0, who])
            half = np.interp(times, _TIMES, self.half[who] - self._keyed[1, who])
            boxes[who] = interpolate(keys, times) + corners(centre, half)
        # Rounding can close a box that is thinner than a float's last digit.
        np.maximum(boxes[..., 2:], np.nextafter(boxes[..., :2], np.inf), out=boxes[..., 2:])
        return boxes

    def angles(self, times: np.ndarray) -> np.ndarray:
        return np.array([np.interp(times, _TIMES, track) for track in self.angle]).reshape(-1, len(times))


def extend(track: np.ndarray, start: int, changes: np.ndarray) -> None:
    """Adds the changes from this tick on; the last one holds to the end."""
    stop = start + len(changes)
    track[start:stop] += changes
    track[stop:] += changes[-1]
