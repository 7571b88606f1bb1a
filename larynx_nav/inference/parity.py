"""Checks that two ways of running a model give the same answer."""

from collections.abc import Callable, Iterator

import cv2
import numpy as np

from larynx_nav.arrays import Array
from larynx_nav.shipped import SHARE

Run = Callable[[Array], dict[str, Array]]
PROBE = SHARE / "models" / "probe.jpg"  # a drawn larynx


def probe_pictures(side_px: int) -> Iterator[Array]:
    """A larynx at four rolls, then the flat and noisy frames on which FP16 overflows."""
    larynx = cv2.resize(np.asarray(cv2.imread(str(PROBE))), (side_px, side_px))
    pictures = [np.rot90(larynx, turns) for turns in range(4)]
    pictures += [np.zeros_like(larynx), np.full_like(larynx, 255)]
    pictures.append(np.random.default_rng(0).integers(0, 256, larynx.shape, np.uint8))
    return (np.ascontiguousarray(picture[None]) for picture in pictures)


def _probability(logits: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(logits / 2)


def disagreement(reference: Run, candidate: Run, side_px: int, tolerance: float) -> str | None:
    """The first output that differs by more than `tolerance`, on its scale of 0 to 1."""
    for picture in probe_pictures(side_px):
        expected, got = reference(picture), candidate(picture)
        for name, values in expected.items():
            if name not in got or got[name].shape != values.shape:
                return f"'{name}' has another shape"
            if not np.isfinite(got[name]).all():
                return f"'{name}' is not finite"
            if name == "masks":
                gap = np.abs(_probability(values) - _probability(got[name])) / 4
            else:
                gap = np.abs(values - got[name])
            if name == "boxes":  # Without a target, near ties pick unrelated boxes.
                gap = gap * (expected["scores"] > 0.5)[:, None]
            if not gap.max() <= tolerance:  # NaN in the reference is no agreement.
                return f"'{name}' differs by {gap.max():.3g}"
    return None
