"""The airway as the tip's camera sees it, by casting one ray per pixel."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from larynx_nav.arrays import Array
from larynx_nav.sim.airway import ORIGIN_V, PHARYNX_RADIUS_MM, TRACHEA_RADIUS_MM, Airway
from larynx_nav.sim.canvas import Canvas, coloured, paint, paler, spread
from larynx_nav.sim.larynx import draw_larynx, midline_of, opening_of

TEXTURE_PX = 512
TEXTURE_MM = 110.0
WALL_SQUEEZE = 0.2  # The wall wears the texture's margin, stretched along the tube.


class View(NamedTuple):
    picture: Array  # float BGR
    opening: Array
    midline: Array


def camera_rays(width_px: int, height_px: int, fov_rad: float) -> Array:
    """Unit rays in the optical frame, shaped (3, height, width)."""
    focal_px = width_px / 2 / math.tan(fov_rad / 2)
    x, y = np.meshgrid(*((np.arange(n) - (n - 1) / 2) / focal_px for n in (width_px, height_px)))
    rays = np.stack([x, y, np.ones_like(x)])
    return (rays / np.linalg.norm(rays, axis=0)).astype(np.float32)


def _to_tube_mm(x_mm: float, y_mm: float, rays: Array, radius_mm: float) -> Array:
    """How far each ray travels before it leaves a tube round the z axis."""
    spread_squared = rays[0] * rays[0] + rays[1] * rays[1] + 1e-6
    outward = x_mm * rays[0] + y_mm * rays[1]
    room = radius_mm**2 - x_mm**2 - y_mm**2
    root = np.sqrt(np.maximum(outward * outward + spread_squared * room, 0))
    return np.maximum((root - outward) / spread_squared, 0.1)


class Renderer:
    def __init__(self, airway: Airway) -> None:
        self._airway = airway
        canvas = Canvas(np.random.default_rng(airway.look_seed), TEXTURE_PX)
        length = airway.length_mm / TEXTURE_MM
        self._drawn = airway.outline(airway.opening_mm)
        u, v = canvas.x / length, canvas.y / length + ORIGIN_V
        drawing = draw_larynx(canvas, u, v, length, self._drawn, unobstructed=True)
        self._texture = drawing.picture / float(np.percentile(drawing.picture[::4, ::4, 2], 75))
        lumen = drawing.fold_brightness / float(np.percentile(drawing.picture[::4, ::4, 2], 75))
        self._lumen_colour = paler(drawing.colour, canvas.between(0, 0.4)) * lumen
        self._lumen_colour *= canvas.between(0.4, 0.8)
        self._exposure = canvas.between(0.5, 0.85)
        self._falloff = canvas.between(0.4, 0.9)

    def view(self, position_mm: Array, rotation: Array, rays: Array, opening_mm: float) -> View:
        """`rotation` takes the optical frame to the airway's."""
        x_mm, y_mm, z_mm = (float(value) for value in position_mm)
        rays = (rotation.astype(np.float32) @ rays.reshape(3, -1)).reshape(rays.shape)
        deep_mm = _to_tube_mm(x_mm, y_mm, rays, TRACHEA_RADIUS_MM)
        rings = 1 + 0.12 * np.sin((z_mm + deep_mm * rays[2]) * 1.3)
        if z_mm >= 0:
            lumen = coloured(rings * deep_mm**-self._falloff, self._lumen_colour)
            return View(self._exposed(lumen), np.zeros_like(rings), np.zeros_like(rings))

        to_folds_mm = -z_mm / np.maximum(rays[2], 1e-3)
        range_mm = np.minimum(to_folds_mm, _to_tube_mm(x_mm, y_mm, rays, PHARYNX_RADIUS_MM))
        unroll = 1 - (z_mm + range_mm * rays[2]) * (WALL_SQUEEZE / PHARYNX_RADIUS_MM)
        length_mm = self._airway.length_mm
        u = (x_mm + range_mm * rays[0]) * unroll / length_mm
        v = (y_mm + range_mm * rays[1]) * unroll / length_mm + ORIGIN_V
        pixel = max(-z_mm, 1) * 2.5 / len(u[0]) / length_mm
        drawn = self._drawn.half_width_at(v)
        half_width, across = drawn * (opening_mm / self._airway.opening_mm), np.abs(u)
        opening = opening_of(across, half_width, pixel)
        # The folds carry the tissue beside them as they move.
        carried = (drawn - half_width) * np.exp(-2 * np.maximum(across - half_width, 0))
        texel = length_mm / TEXTURE_MM * TEXTURE_PX
        tissue = cv2.remap(
            self._texture,
            np.copysign(across + carried, u) * texel + (TEXTURE_PX - 1) / 2,
            (v - ORIGIN_V) * texel + (TEXTURE_PX - 1) / 2,
            cv2.INTER_LINEAR,
            borderMode=cv2.BORDER_REFLECT,
        )
        beyond_mm = np.maximum(deep_mm - to_folds_mm, 0)
        lumen = coloured(rings * (0.15 + 0.85 / (1 + beyond_mm / 25)), self._lumen_colour)
        picture = paint(tissue, lumen, opening) * spread((range_mm + 3) ** -self._falloff)
        return View(self._exposed(picture), opening, midline_of(u, v, pixel))

    def _exposed(self, picture: Array) -> Array:
        return picture * (0.8 * self._exposure / float(picture[::8, ::8, 2].mean()))
