"""Boxes as the solver sees them. Points, shifts and sizes are complex numbers, x + y * 1j, with y pointing down."""

from typing import Any, NamedTuple

import numpy as np

RIGHT, LEFT, DOWN, UP = 1 + 0j, -1 + 0j, 1j, -1j
MIDDLE = 0.5 + 0.5j
TOUCH = 0.002  # a gap that counts as contact
NEAR = 0.02  # a gap that counts as contact between boxes drawn by hand


def clamp(value: float, low: float, high: float) -> float:
    return max(low, min(value, high))


def dot(a: Any, b: complex) -> Any:
    return a.real * b.real + a.imag * b.imag


def unit(vector: complex) -> complex:
    return vector / abs(vector) if abs(vector) > 1e-9 else 0j


def main_axis(vector: complex) -> complex:
    """Sideways, unless the vector is steep."""
    if 2 * abs(vector.real) >= abs(vector.imag):
        return RIGHT if vector.real >= 0 else LEFT
    return DOWN if vector.imag > 0 else UP


def extent(half: Any, axis: complex) -> Any:
    """The part of a size that lies along an axis."""
    return half.real if axis.real else half.imag


def gap(offset: Any, reach: Any) -> Any:
    """Between two boxes whose centres are `offset` apart and whose half sizes add up to `reach`. Overlap is below 0."""
    return np.maximum(abs(offset.real) - reach.real, abs(offset.imag) - reach.imag)


def ease(u: np.ndarray, speeds: tuple[float, float] = (0, 0)) -> np.ndarray:
    """The cubic from 0 to 1 with these first and last speeds. (1, 1) is steady, (0, 2) a fall, (2, 0) a skid."""
    first, last = speeds
    return u * (first + u * (3 - 2 * first - last + u * (first + last - 2)))


def corners(centre: np.ndarray, half: np.ndarray) -> np.ndarray:
    """[...] centres and half sizes -> [..., 4] boxes."""
    return np.stack([centre - half, centre + half], axis=-1).view(float)


class Body(NamedTuple):
    """One box at one moment."""

    centre: complex
    half: complex

    @property
    def top(self) -> float:
        return self.centre.imag - self.half.imag

    @property
    def bottom(self) -> float:
        return self.centre.imag + self.half.imag

    @property
    def area(self) -> float:
        return 4 * self.half.real * self.half.imag

    def moved(self, shift: complex) -> "Body":
        return Body(self.centre + shift, self.half)

    def gaps(self, other: "Body") -> tuple[float, float]:
        offset, reach = other.centre - self.centre, other.half + self.half
        return abs(offset.real) - reach.real, abs(offset.imag) - reach.imag

    def gap(self, other: "Body") -> float:
        return max(self.gaps(other))

    def in_view(self) -> bool:
        return self.gap(FRAME) < -TOUCH

    def joined(self, other: "Body") -> "Body":
        """The smallest box round both."""
        a, b, c, d = (
            self.centre - self.half,
            other.centre - other.half,
            self.centre + self.half,
            other.centre + other.half,
        )
        low = complex(min(a.real, b.real), min(a.imag, b.imag))
        high = complex(max(c.real, d.real), max(c.imag, d.imag))
        return Body((low + high) / 2, (high - low) / 2)

    def facing(self, other: "Body") -> complex:
        """The axis along which this box meets the other. Things come at each other from the side where they can."""
        across, down = self.gaps(other)
        offset = other.centre - self.centre
        if across < 0 and down < 0:  # overlapping: the shallower way out, by the share of the smaller box
            across /= min(self.half.real, other.half.real)
            down /= min(self.half.imag, other.half.imag)
            upright = down > across
        else:
            upright = across < 0.3 * down - 1e-9
        if upright:
            return DOWN if offset.imag >= 0 else UP
        return RIGHT if offset.real >= 0 else LEFT

    def onto(self, other: "Body", axis: complex, space: float = 0) -> complex:
        """The shortest shift that puts this box squarely against the other, facing it along `axis`."""
        offset, across = other.centre - self.centre, axis * 1j
        slack = abs(extent(other.half - self.half, across))
        aside = dot(offset, across)
        along = dot(offset, axis) - extent(self.half + other.half, axis) - space
        return along * axis + (aside - clamp(aside, -slack, slack)) * across

    def inside(self, margin: float = 0) -> complex:
        """The shortest shift that brings the box into the frame. One too large for that is made to cover it."""
        x, y = (max(abs(0.5 - size) - margin, 0) for size in (self.half.real, self.half.imag))
        offset = self.centre - MIDDLE
        return complex(clamp(offset.real, -x, x), clamp(offset.imag, -y, y)) - offset

    def kept_in_view(self, shift: complex) -> complex:
        """As much of the shift as takes the box no further out of the frame than it is."""
        back = self.moved(shift).inside()
        x, y = (
            clamp(wanted + fix, min(wanted, 0), max(wanted, 0))
            for wanted, fix in ((shift.real, back.real), (shift.imag, back.imag))
        )
        return complex(x, y)

    def room(self, heading: complex) -> float:
        return dot(self.kept_in_view(heading), heading)

    def outside(self, heading: complex = 0j) -> complex:
        """The shift that takes the box out of the frame this way, or by the nearer side."""
        heading = heading or (LEFT if self.centre.real < 0.5 else RIGHT)
        axes = (axis for axis in (RIGHT, LEFT, DOWN, UP) if dot(heading, axis) > 0.1)
        lengths = (
            (dot(MIDDLE - self.centre, axis) + 0.5 + NEAR + extent(self.half, axis)) / dot(heading, axis)
            for axis in axes
        )
        return heading * max(min(lengths), 0)


FRAME = Body(MIDDLE, MIDDLE)
