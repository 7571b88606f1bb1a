"""Reads the opening off the network's mask. Positions are shares of the picture's sides."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from larynx_nav.arrays import Array

BOX_MARGIN = 0.15  # of the box: a box that is a little short must not cut the mask
WELL_INSIDE = 0.6  # of the deepest point's distance from the edge
WORKING_PX = 64
LEAST_PEAK_LOGIT = 1.5  # A fainter mask is a speck, and the box is the better aim.

Box = tuple[float, float, float, float]


class Opening(NamedTuple):
    x: float
    y: float
    clearance: float  # from (x, y) to the nearest edge


def gated(logits: Array, box: Box) -> tuple[Array, int, int]:
    """The part of the mask that counts, and its left and top cell."""
    side = len(logits)
    margin = BOX_MARGIN * max(box[2] - box[0], box[3] - box[1]) + 1 / side
    left, top = (min(max(math.floor((edge - margin) * side), 0), side - 1) for edge in box[:2])
    right, bottom = (math.ceil((edge + margin) * side) for edge in box[2:])
    return logits[top : max(bottom, top + 1), left : max(right, left + 1)], left, top


def find_opening(logits: Array, box: Box) -> Opening | None:
    part, left, top = gated(logits, box)
    if part.max() < LEAST_PEAK_LOGIT:
        return None
    zoom = max(1, WORKING_PX // max(part.shape))
    mask = (cv2.resize(part, None, fx=zoom, fy=zoom) > 0).astype(np.uint8)
    moments = cv2.moments(mask, binaryImage=True)
    if moments["m00"] < zoom * zoom / 2:
        return None
    x, y = moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]
    # What lies beyond the picture's edge is unseen, so it does not count as open.
    bordered = cv2.copyMakeBorder(mask, 1, 1, 1, 1, cv2.BORDER_CONSTANT)
    depth = cv2.distanceTransform(bordered, cv2.DIST_L2, 3)[1:-1, 1:-1]
    deepest = float(depth.max())
    if depth[round(y), round(x)] < WELL_INSIDE / 2 * deepest:  # A lesion or tube splits the gap.
        rows, columns = np.nonzero(depth >= WELL_INSIDE * deepest)
        nearest = np.hypot(columns - x, rows - y).argmin()
        x, y = float(columns[nearest]), float(rows[nearest])
    scale = zoom * len(logits)
    return Opening(
        (left * zoom + x + 0.5) / scale,
        (top * zoom + y + 0.5) / scale,
        max(float(depth[round(y), round(x)]) - 0.5, 0) / scale,
    )
