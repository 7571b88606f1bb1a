"""What the simulated camera looks at: a drawn airway, or a photograph."""

import math
from typing import Protocol

import cv2
import numpy as np

from larynx_nav.arrays import Array
from larynx_nav.frames.optics import Optics
from larynx_nav.frames.scope import Scope
from larynx_nav.geometry import angle_between_rad
from larynx_nav.sim.airway import Airway
from larynx_nav.sim.canvas import blur
from larynx_nav.sim.render import Renderer

PHOTO_FOV_DEG = 70.0
PHOTO_GLOTTIS_RAD = math.radians(6)  # A photograph has no known outline, only a point.
FAR_MM = 1e6


class Scene(Protocol):
    target_mm: Array | None

    def picture(self, position_mm: Array, rotation: Array, rays: Array, time_s: float) -> Array:
        """BGR bytes."""

    def aims_at_opening(self, position_mm: Array, axis: Array, time_s: float) -> bool: ...


class AirwayScene:
    def __init__(self, airway: Airway) -> None:
        self.airway, self._renderer = airway, Renderer(airway)
        self.target_mm: Array | None = airway.target_mm

    def picture(self, position_mm: Array, rotation: Array, rays: Array, time_s: float) -> Array:
        view = self._renderer.view(position_mm, rotation, rays, self.airway.opening_at_mm(time_s))
        return cv2.convertScaleAbs(view.picture, alpha=255)

    def aims_at_opening(self, position_mm: Array, axis: Array, time_s: float) -> bool:
        if axis[2] <= 0:
            return False
        return self.airway.clearance_mm(position_mm - axis * position_mm[2] / axis[2], time_s) > 0


class PhotoScene:
    """A real picture, infinitely far away. Beyond its edges its colours fade into a blur."""

    def __init__(self, frame: Array, target_px: tuple[float, float] | None) -> None:
        view = Scope().view(frame)
        height, width = view.pixels.shape[:2]
        self.target_mm: Array | None = None
        if target_px:
            x_px, y_px, _ = np.linalg.solve(view.to_frame, (*target_px, 1))
            ray = Optics.from_fov(width, height, PHOTO_FOV_DEG).ray(x_px, y_px)
            self.target_mm = np.array(ray) * FAR_MM
        scale = 256 / max(width, height)
        photo = cv2.resize(view.pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        self._pixels = surrounded(photo, 64)
        self._focal_px = 128 / math.tan(math.radians(PHOTO_FOV_DEG) / 2)

    def picture(self, position_mm: Array, rotation: Array, rays: Array, time_s: float) -> Array:
        x, y, z = (rotation.astype(np.float32) @ rays.reshape(3, -1)).reshape(rays.shape)
        scale, (height, width) = self._focal_px / np.maximum(z, 0.05), self._pixels.shape[:2]
        map_x, map_y = x * scale + (width - 1) / 2, y * scale + (height - 1) / 2
        return cv2.remap(
            self._pixels, map_x, map_y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )

    def aims_at_opening(self, position_mm: Array, axis: Array, time_s: float) -> bool:
        target = self.target_mm
        return target is not None and angle_between_rad(axis, target) < PHOTO_GLOTTIS_RAD


def surrounded(photo: Array, margin_px: int) -> Array:
    """The photograph in a margin of its own blurred colours, which also fill its black corners."""
    padded = cv2.copyMakeBorder(photo, *(margin_px,) * 4, cv2.BORDER_CONSTANT).astype(np.float32)
    lit = (padded.max(2) > 16).astype(np.uint8)
    inside = np.zeros(lit.shape, np.uint8)
    if lit.any():
        cv2.fillConvexPoly(inside, cv2.convexHull(cv2.findNonZero(lit)), (1,))
    weight = cv2.erode(inside, np.ones((5, 5), np.uint8)).astype(np.float32)
    mean = np.array(cv2.mean(padded, inside)[:3], np.float32)
    sigma_px = max(photo.shape) / 12
    backdrop = blur(padded * weight[..., None], sigma_px) + 0.02 * mean
    backdrop /= blur(weight, sigma_px)[..., None] + 0.02
    alpha = np.clip(2 * blur(weight, max(photo.shape) / 100) - 1, 0, 1)[..., None]
    return cv2.convertScaleAbs(backdrop + (padded - backdrop) * alpha)
