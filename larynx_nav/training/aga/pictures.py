"""Training batches for the angle: close crops of a larynx, with its three landmarks."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from larynx_nav.aga.angle import axis_of, moved
from larynx_nav.arrays import Array
from larynx_nav.datasets.frame import GLOTTIS, LabelledFrame
from larynx_nav.datasets.landmarks import derive, landmarks_of
from larynx_nav.datasets.loading import DataSet, read_pixels
from larynx_nav.errors import LarynxNavError
from larynx_nav.geometry import rotation
from larynx_nav.sim.canvas import Canvas, Pose, bump, coloured, paint, step
from larynx_nav.sim.picture import Picture
from larynx_nav.sim.spoil import roughen, through_a_scope
from larynx_nav.sim.wedge import wedged
from larynx_nav.training.pictures import drawn, photographed
from larynx_nav.training.pictures.library import Library, blend

UPRIGHT_SHARE = 0.55  # The measuring look is upright; the first look is at any roll.
EMPTY_SHARE = 0.25  # of the real frames
WIDE_OPEN = 0.12  # half the opening's width, in glottis lengths
COVERED_SHARE = 0.2
NOWHERE = np.full((3, 2), np.nan)

Sample = tuple[Picture, Array]


class Batch(NamedTuple):
    pictures: Array  # batch, height, width, BGR bytes
    points_px: Array  # batch, landmark, (x, y); NaN where hidden


class CloseUp(Canvas):
    """Places every larynx as the angle's crops do, and remembers where."""

    touching_share = 0.65
    placed: tuple[Array, Array, float]

    def pose(self, shortest: float = 0, longest: float = 0) -> Pose:
        upright = self.chance(UPRIGHT_SHARE)
        x, y = self.rng.uniform(-1, 1, 2) * (0.04 if upright else 0.11)
        length = self.scale(0.42, 0.68) if upright else self.scale(0.28, 0.85)
        return Pose(length, x, y, self.between(-0.2, 0.2) if upright else self.between(0, math.tau))

    def place(self, shortest: float, longest: float) -> tuple[Array, Array, float]:
        self.placed = super().place(shortest, longest)
        return self.placed

    def pixel_at(self, along: float) -> Array:
        """Where the midline is, this far from its front, or the nearest place in the picture."""
        u, v, length = self.placed
        distance = np.hypot(u, v - along)
        moments = cv2.moments(bump(distance - distance.min(), 1.2 / (self.size_px * length)))
        return np.array([moments["m10"], moments["m01"]]) / moments["m00"]


def _apex(canvas: CloseUp, picture: Picture) -> float:
    """Wide-open folds meet where their edges do. A slit's meet at their front end, as in BAGLS."""
    u, v, _ = canvas.placed
    opening, midline = picture.masks[0] > 0.5, np.abs(u) < 0.03
    if np.abs(u[opening]).max(initial=0) < WIDE_OPEN:
        return 0.0
    apex = float(v[opening].min())
    seam = picture.extents[0][midline & (v > 0.02) & (v < apex)]
    return 0.0 if seam.size and seam.mean() < 0.7 else apex  # Something lies over the true one.


def _drawn(draw: Callable[[Canvas], Picture], canvas: CloseUp) -> Sample:
    picture = draw(canvas)
    points = NOWHERE
    if picture.extents.any():
        opening = (picture.masks[0] > 0.5).astype(np.uint8)
        points = derive(opening, canvas.pixel_at(_apex(canvas, picture)), canvas.pixel_at(1))
    if canvas.tissue and canvas.chance(0.3):
        picture.pixels = canvas.recoloured(picture.pixels)
    if canvas.chance(0.6):
        roughen(canvas, picture)
    if canvas.chance(0.4):  # A distant larynx has few pixels, and its crop is enlarged.
        side_px = int(canvas.size_px / canvas.scale(1.3, 4))
        small = cv2.resize(picture.pixels, (side_px, side_px), interpolation=cv2.INTER_AREA)
        picture.pixels = cv2.resize(small, canvas.x.shape)
    return picture, points


def _warp(canvas: CloseUp, points: Array, shape: tuple[int, ...]) -> Array:
    """Puts a real larynx in a pose; a frame without one shows any part."""
    pose, size_px = canvas.pose(), canvas.size_px
    if np.isfinite(points).all() and np.linalg.norm(axis := axis_of(points)) > 2:
        middle = points[0] + axis / 2
    else:
        axis = np.array([0, min(shape[:2]) * canvas.scale(0.15, 0.6)])
        seen = points[np.isfinite(points[:, 0])]
        middle = seen.mean(0) if len(seen) else canvas.rng.uniform(0.3, 0.7, 2) * shape[1::-1]
    upright = np.array([[axis[1], -axis[0]], axis]) / (axis @ axis)
    stretch = np.diag([canvas.scale(0.85, 1.18), 1])
    turn = rotation(0, 0, pose.roll_rad)[:2, :2] @ stretch @ upright * (pose.length * size_px)
    return np.column_stack([turn, size_px * (0.5 + np.array([pose.x, pose.y])) - turn @ middle])


def _marked(picture: Picture, points: Array) -> Picture:
    """Marks the commissure as the only label, so that whatever covers it shows."""
    mark = np.zeros(picture.pixels.shape[:2], np.float32)
    if np.isfinite(points[0]).all():
        cv2.circle(mark, np.clip(np.rint(points[0]), -99, 9999).astype(int).tolist(), 3, (1,), -1)
    return Picture(picture.pixels, mark[None], mark[None])


def _cover(canvas: Canvas, picture: Picture, points: Array) -> None:
    """An epiglottis over the commissure, or, so that it alone means nothing, just short of it."""
    pick, axis = canvas.between, axis_of(points)
    along_x, along_y = (axis / (axis @ axis + 1)).tolist()
    x, y = (
        (c + 0.5) * canvas.size_px - float(p)
        for c, p in zip((canvas.x, canvas.y), points[0], strict=True)
    )
    u, v = y * along_x - x * along_y, x * along_x + y * along_y
    reach = pick(0.12, 0.5) if canvas.chance(0.65) else pick(-0.3, -0.07)
    depth = reach - v + pick(-0.8, 0.8) * u * u + pick(-0.3, 0.3) * u
    alpha = step(depth, pick(0.02, 0.08))
    colour = np.percentile(picture.pixels[::8, ::8], pick(50, 98), (0, 1)) * pick(0.9, 1.4)
    shade = 1 - pick(0, 0.5) * bump(depth, pick(0.03, 0.2)) + pick(0, 0.08) * canvas.noise(5)
    flap = coloured(shade, colour) * canvas.grain(pick(0, 1))
    picture.pixels = paint(picture.pixels, flap, alpha)
    picture.hide(alpha)


class LandmarkMix:
    """Batch n is the same whenever it is asked for."""

    def __init__(
        self, sets: Sequence[DataSet], size_px: int, batch_size: int, synthetic: float, seed: int
    ) -> None:
        self._size_px, self._batch_size, self._seed = size_px, batch_size, seed
        self._library = library = Library(sets, size_px)
        self.fingerprint = library.fingerprint
        known = [(f, points) for f in library.frames if (points := landmarks_of(f)) is not None]
        labelled = [pair for pair in known if np.isfinite(pair[1]).any()]
        empty = [pair for pair in known if pair[0].is_empty]
        if not labelled:
            raise LarynxNavError(f"{sets[0].path} has no keypoints; label the three landmarks.")
        real = 1 - synthetic
        opened = partial(_drawn, self._opened if library.slits else drawn.larynx)
        self._makers: list[tuple[Callable[[CloseUp], Sample], float]] = [
            (partial(self._real, labelled), real * (1 - EMPTY_SHARE)),
            (partial(self._real, empty), real * EMPTY_SHARE * bool(empty)),
            (partial(_drawn, drawn.larynx), synthetic * 0.46),
            (opened, synthetic * 0.2),
            (self._wedged if library.slits else opened, synthetic * 0.2),
            (partial(_drawn, drawn.moulded), synthetic * 0.04),
            (partial(_drawn, drawn.punched), synthetic * 0.07),
            (partial(_drawn, drawn.decoy), synthetic * 0.03),
        ]

    def __getitem__(self, index: int) -> Batch:
        rng = np.random.default_rng([self._seed, index])
        canvas = CloseUp(rng, self._size_px, self._library.tissue)
        makers = blend(canvas, self._makers, self._batch_size)
        samples = [self._finished(canvas, *make(canvas)) for make in makers]
        return Batch(*(np.stack(part) for part in zip(*samples, strict=True)))

    def _real(self, frames: Sequence[tuple[LabelledFrame, Array]], canvas: CloseUp) -> Sample:
        frame, points = frames[int(canvas.rng.integers(len(frames)))]
        pixels = read_pixels(frame)
        warp = _warp(canvas, points, pixels.shape)
        points = moved(points, warp)
        return _marked(photographed.warped(canvas, frame, pixels, (GLOTTIS,), warp), points), points

    def _opened(self, canvas: Canvas) -> Picture:
        frame = self._library.slit(canvas)
        return photographed.opened(canvas, frame, read_pixels(frame))

    def _wedged(self, canvas: CloseUp) -> Sample:
        frame, pick = self._library.slit(canvas), canvas.between
        midline = np.array(frame.midline_px)
        warp = _warp(canvas, midline[[0, 1, 1]], (frame.height_px, frame.width_px))
        pixels, points = wedged(
            cv2.warpAffine(read_pixels(frame), warp, canvas.x.shape),
            midline @ warp[:, :2].T + warp[:, 2],
            frame.slit_half_width * pick(0.5, 1.2),
            math.radians(pick(3, 78)),
            back=canvas.scale(0.02, 0.35),
            lumen=pick(0, 0.75) ** 2,
            reach=canvas.scale(0.3, 5),
        )
        if canvas.chance(0.4):
            pixels = photographed.tinted(canvas, pixels[..., 1], canvas.flesh())
        if canvas.chance(0.6):
            pixels = cv2.GaussianBlur(pixels, (0, 0), pick(0.5, 2))
        return _marked(Picture.empty(pixels), points), points

    def _finished(self, canvas: CloseUp, picture: Picture, points: Array) -> tuple[Array, Array]:
        if np.isfinite(points).all() and canvas.chance(COVERED_SHARE):
            _cover(canvas, picture, points)
        picture = through_a_scope(canvas, picture, gently=canvas.chance(0.4))
        pixels, points = picture.pixels, points.copy()
        if np.isfinite(points[0]).all():
            x, y = np.rint(points[0]).astype(int)
            near = picture.extents[0, max(y - 5, 0) : max(y + 6, 0), max(x - 5, 0) : max(x + 6, 0)]
            if near.max(initial=0) < 0.3:
                points[0] = np.nan
        points[((points < 0) | (points > self._size_px - 1)).any(1)] = np.nan
        if canvas.chance(0.5):
            flip = np.array([[-1, 0, self._size_px - 1], [0, 1, 0]])
            pixels, points = cv2.flip(pixels, 1), moved(points, flip)
        return pixels, points.astype(np.float32)
