"""Finds the scope's picture inside a capture card's black frame."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from larynx_nav.arrays import Array

GRID_CELLS = 128
BRIGHTEST_BLACK = 24  # Limited-range video puts black at 16.
BLACK_NOISE = 6
SMALLEST_SHARE = 0.2  # of the frame's shorter side
_TEXT_ERASER, _RIM = np.ones((5, 5), np.uint8), np.ones((3, 3), np.uint8)


@dataclass(frozen=True)
class Region:
    left: int
    top: int
    width: int
    height: int
    outline: Array | None = None  # corners of a round or octagonal picture, in the crop's pixels

    @property
    def area(self) -> int:
        return self.width * self.height


def find_picture(frame: Array) -> tuple[Region, bool]:
    """The picture, and whether it had the even outline that only a scope's field stop gives."""
    height, width = frame.shape[:2]
    whole = Region(0, 0, width, height)
    cell = -(-max(width, height) // GRID_CELLS)
    if min(width, height) < 8 * cell:
        return whole, False
    grid = cv2.resize(frame, (width // cell, height // cell), interpolation=cv2.INTER_NEAREST)
    blue, green, red = cv2.split(grid)
    level = cv2.max(cv2.max(blue, green), red)
    edges = (level[0], level[-1], level[:, 0], level[:, -1])
    black = min(sorted(edge.tobytes())[len(edge) // 2] for edge in edges)
    if black > BRIGHTEST_BLACK:
        return whole, True
    lit = (level > black + BLACK_NOISE).astype(np.uint8)
    solid = cv2.morphologyEx(lit, cv2.MORPH_OPEN, _TEXT_ERASER)
    solid = cv2.bitwise_and(cv2.dilate(solid, _RIM), lit)  # gives a round picture its rim back
    contours = cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    if not contours:
        return replace(whole, outline=np.zeros((1, 2), np.int32)), False
    hull = cv2.convexHull(max(contours, key=cv2.contourArea))
    x, y, w, h = cv2.boundingRect(hull)
    shape: Array = cv2.fillConvexPoly(np.zeros((h, w), np.uint8), hull - (x, y), (1,))
    uneven = np.count_nonzero(shape != shape[::-1, ::-1]) / cv2.countNonZero(shape)
    scale = np.array([width / level.shape[1], height / level.shape[0]])
    if uneven > 0.1 or min(w, h) < SMALLEST_SHARE * min(level.shape):
        # A lit patch of a dark picture. Its middle is not the optical axis, so it is not cut out.
        return replace(whole, outline=np.rint(hull[:, 0] * scale).astype(np.int32)), False

    left, top = np.maximum(np.rint((np.array([x, y]) - 0.5) * scale), 0).astype(int)
    right, bottom = np.rint((np.array([x + w, y + h]) - 0.5) * scale).astype(int)
    right = width if x + w == level.shape[1] else right
    bottom = height if y + h == level.shape[0] else bottom
    region = Region(int(left), int(top), int(right - left), int(bottom - top))
    if region.area > 0.95 * whole.area:
        return whole, True
    if shape.all():
        return region, True
    # One cell outwards, so that blanking the corners cuts nothing off the picture.
    corners = (hull[:, 0] - (x + (w - 1) / 2, y + (h - 1) / 2)) * ((w + 2) / w, (h + 2) / h)
    outline = np.rint(corners * scale + (region.width / 2, region.height / 2)).astype(np.int32)
    return Region(region.left, region.top, region.width, region.height, outline), True


def find_in_still(frame: Array) -> Region:
    region, even = find_picture(frame)
    return region if even else replace(region, outline=None)


class PictureFinder:
    """Keeps a stream's crop steady: darkness never shrinks it, and a fuller picture widens it."""

    LOOK_EVERY_FRAMES = 15

    def __init__(self) -> None:
        self._region: Region | None = None
        self._shape: tuple[int, ...] = ()
        self._frames = 0

    def __call__(self, frame: Array) -> Region:
        if frame.shape != self._shape:
            self._shape, self._region = frame.shape, None
        self._frames += 1
        if self._region and self._frames % self.LOOK_EVERY_FRAMES:
            return self._region
        region, even = find_picture(frame)
        if even and (self._region is None or region.area > 1.05 * self._region.area):
            self._region = region
        # Until the picture has shown itself, all but the lit patch is blanked: it may be a name.
        return self._region or region
