"""Looks again at a doubtful target, closer and upside down.

A glottis stays one, and most mistakes do not.
"""

import math
from collections.abc import Callable

import numpy as np

from larynx_nav.arrays import Array
from larynx_nav.glottis.detection import Candidate
from larynx_nav.glottis.opening import Box

HOPELESS_SCORE, SURE_SCORE = 0.15, 0.9  # Between these, a new target is doubtful.
SLIVER_SCORE = 0.5
CLOSER_CROP = 2.8  # times the box's longer side
CLOSEST_CROP = 0.3  # of the picture's longer side
EDGE, SLIVER = 0.02, 0.15  # of the picture: a box this near its edge and this shallow is cut off


def reconsidered(first: Candidate, look: Callable[[Array], tuple[float, Box]]) -> float:
    """The score from the mean of both looks' logits."""
    size_px, corners = np.array(first.view.optics.size_px), np.reshape(first.box, (2, 2))
    sides, middle = np.ptp(corners, axis=0), corners.mean(0)
    if not np.isfinite(corners).all():
        return math.nan
    if (((corners[0] < EDGE) | (corners[1] > 1 - EDGE)) & (sides < SLIVER)).any():
        return min(first.score, SLIVER_SCORE)  # A closer look would see no more of it.
    box_px, pixels = (sides * size_px).max(), first.view.pixels
    extent = np.minimum(max(CLOSER_CROP * box_px, CLOSEST_CROP * size_px.max()) / size_px, 1)
    start = np.clip(middle - extent / 2, 0, 1 - extent)
    edges_px = np.rint(np.array([start, start + extent]) * pixels.shape[1::-1]).astype(int)
    (left, top), (right, bottom) = edges_px
    score, box = look(pixels[top : max(bottom, top + 1), left : max(right, left + 1)])
    seen = start + extent * (1 - np.reshape(box, (2, 2)).mean(0))
    if np.abs((seen - middle) * size_px).max() > box_px:
        score = min(score, HOPELESS_SCORE)  # It is a score for something else.
    yes, no = math.sqrt(first.score * score), math.sqrt((1 - first.score) * (1 - score))
    return yes / (yes + no)
