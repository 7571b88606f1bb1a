"""Random fields and lighting for drawing mucosa. Pictures are float32 BGR, nominally 0 to 1."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from larynx_nav.arrays import Array


def step(distance: Array, width: float) -> Array:
    """0 where the distance is negative and 1 where it is positive, ramping over `width`."""
    return np.clip(distance * (1 / width) + 0.5, 0, 1)


def bump(distance: Array, width: float) -> Array:
    return np.exp(-np.minimum(np.square(distance * (1 / width)), 30))


def blur(picture: Array, sigma_px: float) -> Array:
    if sigma_px < 3:
        return cv2.GaussianBlur(picture, (0, 0), sigma_px)
    height, width = picture.shape[:2]
    small = cv2.resize(picture, (width // 4, height // 4), interpolation=cv2.INTER_AREA)
    return cv2.resize(cv2.GaussianBlur(small, (0, 0), sigma_px / 4), (width, height))


def spread(field: Array) -> Array:
    """One channel as three; several times faster than broadcasting over the last axis."""
    return cv2.cvtColor(field, cv2.COLOR_GRAY2BGR)


def coloured(field: Array, colour: Array) -> Array:
    return cv2.merge([field * float(channel) for channel in colour])


def paint(picture: Array, over: Array, alpha: Array) -> Array:
    """Blends in a colour or another picture."""
    if over.ndim == 1:
        return picture * spread(1 - alpha) + coloured(alpha, over)
    return picture + (over - picture) * spread(alpha)


def paler(colour: Array, amount: float) -> Array:
    return np.clip(colour + (1 - colour) * amount, 0, 1)


class Pose(NamedTuple):
    """Where a larynx lies, in picture widths from the middle."""

    length: float
    x: float
    y: float
    roll_rad: float  # 0 with its front at the top
    squeeze: float = 1.0


class Canvas:
    """A square to draw on, and the random numbers to draw with."""

    touching_share = 0.25  # of larynxes, whose folds meet over the front of their length

    def __init__(self, rng: np.random.Generator, size_px: int, tissue: Sequence[Array] = ()):
        """`tissue` holds photographs of mucosa to borrow fine detail from."""
        self.rng, self.size_px, self.tissue = rng, size_px, tissue
        centres = (np.arange(size_px, dtype=np.float32) + 0.5) / size_px - 0.5
        self.x, self.y = np.meshgrid(centres, centres)

    def between(self, low: float, high: float) -> float:
        return low + (high - low) * self.rng.random()

    def scale(self, low: float, high: float) -> float:
        return low * (high / low) ** self.rng.random()

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def side(self) -> int:
        return 1 if self.chance(0.5) else -1

    def noise(self, cells: float) -> Array:
        count = int(min(max(cells, 2), self.size_px))
        coarse = self.rng.standard_normal((count, count), np.float32)
        return cv2.resize(coarse, (self.size_px, self.size_px), interpolation=cv2.INTER_CUBIC)

    def flesh(self) -> Array:
        green = self.between(0.25, 0.85) if self.chance(0.4) else self.between(0.48, 0.78)
        blue = green * self.between(0.65, 1.15) if self.chance(0.85) else self.between(0.4, 0.85)
        return np.array([blue, green, 1], np.float32)

    def photograph(self, smallest: float = 0.3, largest: float = 0.7) -> Array:
        """A random square from the middle of a tissue photograph."""
        photo = self.tissue[int(self.rng.integers(len(self.tissue)))]
        height, width = photo.shape[:2]
        side = max(1, int(min(height, width) * self.between(smallest, largest)))
        top, left = (int((n - side) * self.between(0.25, 0.75)) for n in (height, width))
        square = cv2.resize(photo[top : top + side, left : left + side], self.x.shape)
        return cv2.flip(square, int(self.rng.integers(-1, 2))).astype(np.float32) / 255

    def recoloured(self, picture: Array) -> Array:
        """With each channel's histogram moved towards that of a tissue photograph."""
        levels = np.linspace(2, 98, 9)
        own, real = (
            np.percentile(p[::6, ::6], levels, (0, 1)) for p in (picture, self.photograph(0.6, 1))
        )
        wanted = own + (real - own) * self.between(0.5, 1)
        grid = np.arange(256) / 200
        curves = [np.interp(grid, [0, *own[:, n], 2], [0, *wanted[:, n], 2]) for n in range(3)]
        indices = cv2.convertScaleAbs(np.maximum(picture, 0), alpha=200)
        return cv2.LUT(indices, np.dstack(curves).astype(np.float32))

    def grain(self, strength: float = 1.0) -> Array:
        """Mottling and vessels, as a colour factor around 1."""
        if self.tissue and self.chance(0.85):
            photo = self.photograph() + 0.06
            detail = np.clip(photo / blur(photo, self.between(3, 12)) - 1, -0.6, 0.7)
            factor = 1 + detail * (strength * self.between(0.2, 1.2))
        else:
            mottle = self.noise(self.size_px / 6) + self.noise(self.size_px / 16)
            factor = 1 + coloured(mottle * (0.025 * strength), np.array([1.2, 1.2, 0.6]))
        if self.chance(0.35):
            cells = self.size_px / self.between(9, 24)
            vessels = bump(self.noise(cells) + 0.3 * self.noise(cells * 3), 0.15)
            vessels *= step(self.noise(cells / 2), 1.5) * (strength * self.between(0.1, 0.45))
            factor *= 1 - coloured(vessels, np.array([1, 1, 0.35]))
        return factor

    def pose(self, shortest: float, longest: float) -> Pose:
        length = self.scale(shortest, longest)
        reach = 0.48 if self.chance(0.2) else 0.4 - 0.22 * min(length, 1)
        squeeze = self.scale(1, 1.6) if self.chance(0.4) else 1  # as a wide frame is, into a square
        x, y = self.between(-reach, reach), self.between(-reach, reach)
        return Pose(length, x, y, self.between(0, math.tau), squeeze)

    def place(self, shortest: float, longest: float) -> tuple[Array, Array, float]:
        """Larynx coordinates (see `larynx`) at a random pose, and their unit in picture widths."""
        length, centre_x, centre_y, roll, squeeze = map(float, self.pose(shortest, longest))
        x, y = (self.x - centre_x) * squeeze / length, (self.y - centre_y) / length
        across = (math.cos(roll) * x + math.sin(roll) * y) * self.scale(0.75, 1.3)
        along = math.cos(roll) * y - math.sin(roll) * x
        cells = min(2.2 / length + 1, 16)
        across += along * self.between(-0.25, 0.25) + self.noise(cells) * self.between(0, 0.035)
        return across, along + 0.5 + self.noise(cells) * self.between(0, 0.05), length

    def light(self, depth: Array, albedo: Array, length: float) -> Array:
        """Shades a depth map, in units of `length` picture widths, under the scope's own lamp."""
        unit_px = self.size_px * length
        depth = blur(depth, self.between(0.7, 1.8))
        slope_x = cv2.Sobel(depth, -1, 1, 0, scale=unit_px / 8)
        slope_y = cv2.Sobel(depth, -1, 0, 1, scale=unit_px / 8)
        lamp_x, lamp_y = self.between(-0.5, 0.5), self.between(-0.5, 0.5)
        facing = (1 + slope_x * lamp_x + slope_y * lamp_y) / np.sqrt(
            (1 + slope_x * slope_x + slope_y * slope_y) * (1 + lamp_x**2 + lamp_y**2)
        )
        hollow = np.clip(depth - blur(depth, max(2.0, unit_px * 0.12)), -0.08, 1)
        far = depth - float(np.median(depth[::8, ::8]))
        scatter = self.between(0.35, 0.85)
        lit = scatter + (1 - scatter) * np.maximum(facing, 0)
        lit *= np.exp(-hollow * self.between(0.4, 3.5) - far * self.between(0.1, 0.8))
        log_lit = np.log(np.clip(lit, 1e-3, 1.8))
        # Shadows are redder in some scopes, and greyer in those that cut chroma noise.
        redness = self.between(-0.15, 0.5)
        shade = np.exp(coloured(log_lit, np.array([1 + redness, 1 + redness, 0.9])))
        rough = facing + 0.012 * self.noise(self.size_px / 2.7)
        glints = step(rough - self.between(1.005, 1.035), 0.008) * self.between(0, 0.8)
        return albedo * shade + spread(glints * np.minimum(lit, 1.2))

    def expose(self, picture: Array) -> Array:
        bright = float(np.percentile(picture[::6, ::6, 2], 75))
        return picture * (self.between(0.55, 0.95) / (bright + 0.02))


def swell(
    depth: Array, u: Array, v: Array, radii: tuple[float, float], top: float, turn_rad: float = 0
) -> tuple[Array, Array]:
    """Adds an ellipsoid at u = v = 0. Returns the new depth, and 1 where it is in front."""
    cos, sin = math.cos(turn_rad), math.sin(turn_rad)
    inside = 1 - np.square((cos * u + sin * v) / radii[0])
    inside -= np.square((cos * v - sin * u) / radii[1])
    surface = top + min(radii) * (1 - np.sqrt(np.maximum(inside, 0)))
    in_front = (inside > 0) & (surface < depth)
    return np.where(in_front, surface, depth), in_front.astype(np.float32)
