"""What every stream of training batches takes from the data sets."""

import hashlib
import math
from collections.abc import Sequence
from typing import TypeVar

import cv2
import numpy as np

from larynx_nav.arrays import Array
from larynx_nav.datasets.frame import LabelledFrame
from larynx_nav.datasets.loading import DataSet, read_pixels
from larynx_nav.sim.canvas import Canvas

MAX_TISSUE_PHOTOS = 400
T = TypeVar("T")


class Library:
    def __init__(self, sets: Sequence[DataSet], size_px: int) -> None:
        self.frames = frames = [frame for data in sets for frame in data.frames]
        bare = [frame for frame in frames if frame.is_empty]
        stride = math.ceil(len(bare) / MAX_TISSUE_PHOTOS) or 1
        self.tissue = [_at_most(read_pixels(frame), 2 * size_px) for frame in bare[::stride]]
        self.slits = [frame for frame in frames if frame.is_slit]
        labels = repr([(f.path.name, f.shapes, f.midline_px, f.keypoints_px) for f in frames])
        self.fingerprint = hashlib.sha256(labels.encode()).hexdigest()

    def slit(self, canvas: Canvas) -> LabelledFrame:
        return self.slits[canvas.rng.integers(len(self.slits))]


def blend(canvas: Canvas, shares: Sequence[tuple[T, float]], count: int) -> list[T]:
    """Evenly spaced draws give every batch the same blend, which steadies batch norm."""
    edges = np.cumsum([share for _, share in shares])
    draws = (np.arange(count) + canvas.rng.random()) / count * edges[-1]
    return [shares[choice][0] for choice in np.searchsorted(edges, draws, "right")]


def _at_most(pixels: Array, side_px: int) -> Array:
    scale = min(1.0, side_px / min(pixels.shape[:2]))
    return cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
