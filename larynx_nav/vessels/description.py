"""Everything that is measured in one picture's vessels, before any classifier."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from larynx_nav.arrays import Array
from larynx_nav.vessels import features, texture
from larynx_nav.vessels.curves import Curves, trace
from larynx_nav.vessels.enhance import STEP_PX, enhance

# The columns of `Description.values`. A change to them needs a new model format version.
PAPER = slice(0, len(features.NAMES))
OURS = slice(PAPER.stop, PAPER.stop + texture.COUNT)
LOOK = slice(OURS.start, None)  # ours and the scene's: what tells one kind of picture from another

PATTERNS = ("order", "disorder", "very disorder")
PATTERN_EDGES = (0.25, 0.66)  # between drawn parallel, wavy and looped vessels
HALF_DISORDER_PER_PX = 0.015  # the mean curvature that counts as half way to looped
FULL_COLOUR_PER_PX = 0.06
SMALLEST_PX, LEAST_USABLE = 32, 0.1


@dataclass(frozen=True)
class Description:
    values: Array
    disorder: float
    colour: Array = field(repr=False)
    curves: Curves = field(repr=False)
    curvature: Array = field(repr=False)

    @property
    def pattern(self) -> str:
        return PATTERNS[np.searchsorted(PATTERN_EDGES, self.disorder)]

    def picture(self) -> Array:
        """The vessels from dark violet where straight to yellow where tightly curved."""
        canvas = cv2.convertScaleAbs(self.colour, alpha=0.75)
        x, y = (np.rint(part / STEP_PX).astype(int) for part in self.curves.xy)
        levels = np.zeros(canvas.shape[:2], np.uint8)
        levels[y, x] = 1 + 254 * np.minimum(self.curvature / FULL_COLOUR_PER_PX, 1)
        levels = cv2.dilate(levels, np.ones((3, 3), np.uint8))
        return cv2.copyTo(cv2.applyColorMap(levels, cv2.COLORMAP_VIRIDIS), levels, canvas)


def _disorder(curves: Curves, curvature: Array) -> float:
    """Half from how the vessels' directions scatter, and half from how tightly they bend."""
    steps = curves.slope(curves.points)
    lengths = np.abs(steps) + 1e-9
    scatter = 1 - abs((steps * steps / lengths).sum()) / lengths.sum()
    bend = np.average(curvature, weights=lengths)
    return float(scatter + bend / (bend + HALF_DISORDER_PER_PX)) / 2


def describe(pixels: Array) -> Description | str:
    """Or why there is nothing to describe."""
    if min(pixels.shape[:2]) < SMALLEST_PX:
        return "the picture is too small"
    enhanced = enhance(pixels)
    if enhanced.valid.mean() < LEAST_USABLE:
        return "the picture is blank: black or all glare"
    traced = trace(enhanced.skeleton, STEP_PX)
    textures = texture.texture_features(enhanced)
    if not traced or texture.is_grain(textures):
        return "no vessels are visible: the picture is blank or blurred"
    curves = Curves(traced)
    curvature = curves.curvature()
    hgd = features.gradient_directions(enhanced.flat, enhanced.valid)
    values = [
        *features.direction_features(hgd, features.rotated_row_means(enhanced.vesselness)),
        *features.curve_features(curves, curvature),
        *textures,
        *texture.scene_features(enhanced),
    ]
    disorder = _disorder(curves, curvature)
    return Description(np.array(values, float), disorder, enhanced.colour, curves, curvature)
