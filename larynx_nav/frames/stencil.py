"""Blanks a picture's corners, where a monitor may show a patient's name."""

import cv2
import numpy as np

from larynx_nav.arrays import Array
from larynx_nav.frames.finder import Region

OCTAGON_CORNER = 0.18  # of the shorter side


def _outline(region: Region, mask: str) -> Array | None:
    width, height = region.width, region.height
    if mask == "round":
        radii = (max(width, height) // 2,) * 2
        return np.array(cv2.ellipse2Poly((width // 2, height // 2), radii, 0, 0, 360, 2))
    if mask == "octagon":
        cut = int(OCTAGON_CORNER * min(width, height))
        half = np.array([(0, cut), (cut, 0), (width - cut, 0), (width, cut)])
        return np.concatenate([half, (width, height) - half])
    return region.outline if mask == "auto" else None


class Stencil:
    """For the region's picture, at its own size or squeezed."""

    def __init__(self, region: Region, mask: str) -> None:
        self.region, self._outline = region, _outline(region, mask)
        self._drawn: dict[tuple[int, ...], Array] = {}

    def __call__(self, pixels: Array) -> Array:
        if self._outline is None:
            return pixels
        if pixels.shape not in self._drawn:
            scale = np.divide(pixels.shape[1::-1], (self.region.width, self.region.height))
            corners = (self._outline * scale).astype(np.int32)
            blank = np.zeros(pixels.shape, np.uint8)
            self._drawn[pixels.shape] = cv2.fillConvexPoly(blank, corners, (255, 255, 255))
        return cv2.bitwise_and(pixels, self._drawn[pixels.shape])
