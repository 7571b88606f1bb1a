"""Whether a picture is fit to steer by."""

import zlib

import cv2

from larynx_nav.arrays import Array

STEERING_PX = 192  # The camera half-shrinks a copy of each picture for a model of this size.
SHOWN_PX = 640  # the longer side of an analysis's picture
DARK_LEVEL = 19  # of 255, in the brightest channel; limited-range black is 16
LIT_SHARE = 0.02
LEAST_DETAIL = 0.03
FROZEN_S = 0.15
FROZEN_REPEATS = 3  # A 60 Hz card repeats each frame of a 25 Hz scope up to twice.


def shrink(pixels: Array, size_px: tuple[int, int]) -> Array:
    """As good as INTER_AREA for the network, at a cost that does not grow with the frame."""
    return cv2.resize(half_shrink(pixels, size_px), size_px)


def fitted(pixels: Array) -> Array:
    scale = SHOWN_PX / max(pixels.shape[:2])
    return shrink(pixels, (round(pixels.shape[1] * scale) or 1, round(len(pixels) * scale) or 1))


def half_shrink(pixels: Array, size_px: tuple[int, int]) -> Array:
    """The first of `shrink`'s two steps, which a large picture alone needs."""
    if max(pixels.shape[1] / size_px[0], pixels.shape[0] / size_px[1]) > 2.2:
        return cv2.resize(pixels, (2 * size_px[0], 2 * size_px[1]))
    return pixels


def _middle(small: Array) -> Array:
    """The square that lies inside even a round picture, at half size."""
    margin = len(small) * 3 // 20
    return cv2.resize(small[margin:-margin, margin:-margin], None, fx=0.5, fy=0.5)


def is_dark(small: Array) -> bool:
    unlit = cv2.inRange(small[::4, ::4], (0, 0, 0), (DARK_LEVEL,) * 3)  # type: ignore[call-overload]
    return bool(cv2.countNonZero(unlit) > (1 - LIT_SHARE) * unlit.size)


def detail(small: Array) -> float:
    """The strongest curvature of brightness, relative to the mean: low in fog and red-out."""
    grey = cv2.cvtColor(_middle(small), cv2.COLOR_BGR2GRAY)
    curvature = cv2.Laplacian(grey, cv2.CV_16S, ksize=5)[2:-2, 2:-2]
    return float(cv2.norm(curvature, cv2.NORM_INF)) / 64 / (cv2.mean(grey)[0] + 10)


def is_blurred(small: Array) -> bool:
    return detail(small) < LEAST_DETAIL


class FreezeWatch:
    """A live sensor's noise makes every frame differ; a freeze button's frames do not."""

    def __init__(self) -> None:
        self._checksum, self._changed_s, self._repeats = -1, 0.0, 0

    def is_frozen(self, pixels: Array, now_s: float) -> bool:
        height, width = pixels.shape[:2]
        rows = pixels[height // 5 : -height // 5 : 1 + height // 40, width // 5 : -width // 5]
        checksum = zlib.crc32(rows.tobytes())
        self._repeats += 1
        if checksum != self._checksum:
            self._checksum, self._changed_s, self._repeats = checksum, now_s, 0
        return self._repeats >= FROZEN_REPEATS and now_s - self._changed_s > FROZEN_S
