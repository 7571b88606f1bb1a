"""Frangi's vesselness for dark ridges. It is fast because wide scales come from a pyramid."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from larynx_nav.arrays import Array

BLOB_TOLERANCE = 0.5  # Frangi's beta
STRIP_ROWS = 32  # A strip's temporaries stay in the cache.


class Hessian(NamedTuple):
    """Scale-normalised. Its eigenvalues are `mean` plus and minus the length of the other two."""

    mean: Array
    straight: Array  # (xx - yy) / 2
    diagonal: Array  # xy

    @property
    def spread(self) -> Array:
        return cv2.magnitude(self.straight, self.diagonal)


@cache
def _kernels(sigma_px: float) -> tuple[Array, Array, Array]:
    """A Gaussian and its two derivatives, made exact on constants, slopes and parabolas."""
    x = np.arange(-math.ceil(3.5 * sigma_px), math.ceil(3.5 * sigma_px) + 1)
    bell = np.exp(-0.5 * np.square(x / sigma_px))
    bell /= bell.sum()
    slope, curve = x * bell, (x * x - (x * x) @ bell) * bell
    return bell, slope / (slope @ x), 2 * curve / (curve @ (x * x))


def hessians(picture: Array, sigmas_px: Iterable[float]) -> Iterator[Hessian]:
    """For rising sigmas, each on the coarsest level of the pyramid that holds it."""
    step_px, variance_px = 1, 0.0
    for sigma_px in sigmas_px:
        while sigma_px > 2 * step_px:
            size_px = (max(picture.shape[1] // 2, 1), max(len(picture) // 2, 1))
            picture = cv2.resize(picture, size_px, interpolation=cv2.INTER_AREA)
            variance_px += step_px**2 / 4  # Averaging in pairs has blurred this much already.
            step_px *= 2
        bell, slope, curve = _kernels(math.sqrt(sigma_px**2 - variance_px) / step_px)
        scale = (sigma_px / step_px) ** 2
        xx = cv2.sepFilter2D(picture, -1, curve * (scale / 2), bell)
        yy = cv2.sepFilter2D(picture, -1, bell, curve * (scale / 2))
        mean, straight = xx + yy, np.subtract(xx, yy, out=xx)
        yield Hessian(mean, straight, cv2.sepFilter2D(picture, -1, slope * scale, slope, yy))


def _vesselness(hessian: Hessian, contrast: float) -> Array:
    spread = hessian.spread
    across, along = np.square(hessian.mean + spread), np.square(hessian.mean - spread)
    # Clipped, because the denormal numbers beyond are very slow.
    line = np.exp(np.maximum(along * (-0.5 / BLOB_TOLERANCE**2) / (across + 1e-12), -20))
    strength = 1 - np.exp(np.maximum((across + along) * (-0.5 / contrast**2), -20))
    return line * strength * (hessian.mean > 0)


def frangi(scales: Sequence[Hessian], contrasts: Sequence[float]) -> Array:
    """The strongest response over the scales, at the first one's size. Each has its own c."""
    best = _vesselness(scales[-1], contrasts[-1])
    for hessian, contrast in zip(scales[-2::-1], contrasts[-2::-1], strict=True):
        if best.shape != hessian.mean.shape:
            best = cv2.resize(best, hessian.mean.shape[::-1])
        for top in range(0, len(best), STRIP_ROWS):
            rows = slice(top, top + STRIP_ROWS)
            strip = Hessian(*(part[rows] for part in hessian))
            np.maximum(best[rows], _vesselness(strip, contrast), out=best[rows])
    return best
