"""The skeleton as ordered curves, all laid end to end so that numpy treats them at once."""

from collections.abc import Sequence

import cv2
import numpy as np

from larynx_nav.arrays import Array

SHORTEST_PX = 20
SMOOTHING_POINTS, CHORD_POINTS = 3, 5
_AROUND = np.array([[1, 2, 4], [128, 0, 8], [64, 32, 16]], np.float32)
# By the eight neighbours as bits, clockwise: how many separate lines leave a pixel.
_BRANCHES = np.array(
    [sum(code >> n & 1 > code >> (n + 1) % 8 & 1 for n in range(8)) for code in range(256)],
    np.uint8,
)


def trace(skeleton: Array, step_px: float = 1) -> list[Array]:
    """Each stretch between junctions that is over 20 px long, as rows of (x, y)."""
    codes = cv2.filter2D(skeleton, -1, _AROUND, borderType=cv2.BORDER_CONSTANT)
    branches = cv2.LUT(codes, _BRANCHES) * skeleton
    junctions = cv2.dilate((branches > 2).astype(np.uint8), np.ones((3, 3), np.uint8))
    lines = skeleton * (junctions == 0)
    contours, family = cv2.findContours(lines, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    curves = []
    for number, contour in enumerate(contours):
        if len(contour) * step_px < SHORTEST_PX or family[0, number, 3] >= 0:
            continue
        points = contour[:, 0]
        # The contour of an open line runs there and back, and turns round at the line's ends.
        around = np.concatenate([points[-1:], points, points[:1]])
        ends = np.flatnonzero((around[2:] == around[:-2]).all(1))
        if len(ends) >= 2:
            points = points[ends[0] : ends[1] + 1]
        elif family[0, number, 2] < 0:  # no ring, but a line with a blunt end
            points = np.roll(points, -ends[0] if len(ends) else 0, 0)[: len(points) // 2 + 1]
        if cv2.arcLength(points, False) * step_px > SHORTEST_PX:
            curves.append(points * float(step_px))
    return curves


class Curves:
    def __init__(self, curves: Sequence[Array]) -> None:
        self.counts = np.array([len(curve) for curve in curves])
        self.starts = np.cumsum(self.counts) - self.counts
        self.owner = np.repeat(np.arange(len(curves)), self.counts)
        self.index = np.arange(len(self.owner))
        self.first = self.starts[self.owner]
        self.last = self.first + self.counts[self.owner] - 1
        self._room = np.minimum(self.index - self.first, self.last - self.index)
        # A window that stays centred takes the staircase off a line without moving its ends.
        reach = np.minimum(self._room, SMOOTHING_POINTS)
        sums = np.cumsum(np.concatenate([np.zeros((1, 2)), *curves]), 0) @ (1, 1j)
        self.points = (sums[self.index + reach + 1] - sums[self.index - reach]) / (2 * reach + 1)

    @property
    def xy(self) -> tuple[Array, Array]:
        return self.points.real, self.points.imag

    def sums(self, values: Array) -> Array:
        return np.add.reduceat(values, self.starts)

    def slope(self, values: Array, reach: int = 2) -> Array:
        """The change per point along each curve."""
        after = np.minimum(self.index + reach, self.last)
        before = np.maximum(self.index - reach, self.first)
        return (values[after] - values[before]) / (after - before)

    def curvature(self) -> Array:
        """Per pixel, unsigned: the turn between the chords that end and start at each point."""
        middle = self.index + np.maximum(CHORD_POINTS - self._room, 0) * np.where(
            self.index - self.first < self.last - self.index, 1, -1
        )
        middle = np.clip(middle, self.first + 1, self.last - 1)
        after = self.points[np.minimum(middle + CHORD_POINTS, self.last)] - self.points[middle]
        before = self.points[middle] - self.points[np.maximum(middle - CHORD_POINTS, self.first)]
        return np.abs(np.angle(after * before.conj())) * 2 / (np.abs(after) + np.abs(before) + 1e-9)
