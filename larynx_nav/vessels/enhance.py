"""From a picture to its vessels: detrended, enhanced and thinned."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
import pywt
from skimage.morphology import skeletonize

from larynx_nav.arrays import Array
from larynx_nav.vessels.frangi import Hessian, frangi, hessians

LONG_SIDE_PX = 1280  # the paper's, since its features count pixels
STEP_PX = 2  # All that follows the filter is done on every second pixel.
WAVELET, LEVEL = "db4", 7
SIGMAS_PX = range(1, 9)
WIDE_SIGMAS_PX = (16, 32)  # only for the texture features
BLACK_LEVEL, GLARE_LEVEL = 22, 252
RIM_PX, MARGIN_PX = 8, 20
LEAST_CONTRAST = 0.004  # relative to the brightness; below this, noise would be enhanced
LEAST_VESSELNESS = 0.15
GRAIN_FACTOR = 11


@dataclass(frozen=True)
class Enhanced:
    """Each map is at 1 / STEP_PX of the paper's size."""

    colour: Array
    valid: Array  # 1 away from glare and the black surround
    flat: Array  # green without its trend, relative to that trend
    vesselness: Array
    skeleton: Array
    scales: dict[int, Hessian]  # by sigma


@lru_cache(maxsize=16)
def _approximation(length: int) -> tuple[Array, Array]:
    """The wavelet's analysis and synthesis as two thin matrices."""
    analysis, lengths = np.eye(length, dtype=np.float32), []
    for _ in range(LEVEL):
        lengths.append(len(analysis))
        analysis = pywt.dwt(analysis, WAVELET, axis=0)[0]
    synthesis = np.eye(len(analysis))
    for longer in reversed(lengths):
        synthesis = pywt.idwt(synthesis, None, WAVELET, axis=0)[:longer]
    return analysis.astype(np.float32), synthesis.astype(np.float32)


def trend_of(picture: Array) -> Array:
    """The approximation along rows and columns together: one after the other would erase
    every vessel that runs along an axis."""
    (down, up), (in_, out) = map(_approximation, picture.shape)
    return up @ (down @ picture @ in_.T) @ out.T


def _flattened(green: Array) -> Array:
    """In place: each copy is 6 MB of a node's memory."""
    trend = trend_of(green)
    green -= trend
    green /= np.maximum(trend, 0, out=trend) + 10
    return green


def _filled(green: Array, valid: Array) -> Array:
    """Glare and the surround take the brightness beside them, so that their edge is no ridge."""
    size_px = (max(green.shape[1] // 16, 1), max(len(green) // 16, 1))
    weight = cv2.resize(valid.astype(np.float32), size_px, interpolation=cv2.INTER_AREA)
    small = cv2.resize(green, size_px, interpolation=cv2.INTER_AREA)
    weight *= weight > 0.99
    mean = float((small * weight).sum() / (weight.sum() + 1e-6))
    beside = cv2.GaussianBlur(small * weight, (0, 0), 1.5) + 1e-4 * mean
    beside /= cv2.GaussianBlur(weight, (0, 0), 1.5) + 1e-4
    outside = cv2.resize(valid, green.shape[::-1], interpolation=cv2.INTER_NEAREST) == 0
    np.copyto(green, cv2.resize(beside, green.shape[::-1]), where=outside)
    return green


def _shrunk(mask: Array, margin_px: int) -> Array:
    return cv2.erode(mask, np.ones((2 * margin_px // STEP_PX + 1,) * 2, np.uint8))


def _resized(picture: Array, size_px: tuple[int, int]) -> Array:
    # Area averaging is slow at odd ratios, and only needed at large ones.
    large = picture.shape[1] > 3 * size_px[0]
    return cv2.resize(picture, size_px, interpolation=cv2.INTER_AREA if large else cv2.INTER_LINEAR)


def enhance(pixels: Array) -> Enhanced:
    scale = LONG_SIDE_PX / max(pixels.shape[:2])
    width, height = (16 * max(round(side * scale / 16), 4) for side in pixels.shape[1::-1])
    half_px = (width // STEP_PX, height // STEP_PX)
    colour = _resized(pixels, half_px)
    black = cv2.inRange(colour, np.zeros(3), np.full(3, BLACK_LEVEL, float))
    black = cv2.morphologyEx(black, cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
    usable = ((black == 0) & (colour[..., 1] < GLARE_LEVEL)).astype(np.uint8)
    green: Array = _resized(cv2.extractChannel(pixels, 1), (width, height)).astype(np.float32)
    # Capture cards leave a dark line or two round the frame.
    inner = np.s_[RIM_PX:-RIM_PX, RIM_PX:-RIM_PX]
    green = cv2.copyMakeBorder(green[inner], *(RIM_PX,) * 4, cv2.BORDER_REPLICATE)
    if not usable.all():
        green = _filled(green, _shrunk(usable, RIM_PX))
    flat = _flattened(green)

    sigmas_px = (*SIGMAS_PX, *WIDE_SIGMAS_PX)
    scales = dict(zip(sigmas_px, hessians(flat, sigmas_px), strict=True))
    valid, widest = _shrunk(usable, MARGIN_PX), scales[SIGMAS_PX[-1]]
    valid[:RIM_PX], valid[-RIM_PX:], valid[:, :RIM_PX], valid[:, -RIM_PX:] = 0, 0, 0, 0
    # Frangi's c is half the largest response; a percentile keeps one speck from setting it.
    ridges = (widest.mean + widest.spread) * cv2.resize(valid, widest.mean.shape[::-1])
    contrast = max(float(np.percentile(ridges, 99)) / 2, LEAST_CONTRAST)
    filtered = [scales[sigma_px] for sigma_px in SIGMAS_PX]
    # Grain is strongest at the finest scale, and falls as the scale grows.
    grain = float(np.percentile(np.abs(scales[2].diagonal[::8, ::8]), 60))
    contrasts = [max(contrast, GRAIN_FACTOR * grain * 2 / max(s, 1.5)) for s in SIGMAS_PX]
    vesselness = cv2.resize(frangi(filtered, contrasts), half_px) * valid
    levels = cv2.convertScaleAbs(cv2.GaussianBlur(vesselness, (0, 0), 1.0), alpha=255)
    otsu = cv2.threshold(levels, 0, 1, cv2.THRESH_OTSU)[0]
    skeleton = skeletonize(levels > max(otsu, 255 * LEAST_VESSELNESS)).astype(np.uint8)
    return Enhanced(colour, valid, cv2.resize(flat, half_px), vesselness, skeleton, scales)
