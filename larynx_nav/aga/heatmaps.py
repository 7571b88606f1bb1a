"""Reads landmarks off the network's heatmaps."""

import cv2
import numpy as np

from larynx_nav.arrays import Array

SIGMA_PX = 20.0
REACH_PX = 2.0 * SIGMA_PX  # A second peak further off than this must not pull the first.


def read_peaks(heatmaps: Array, input_px: int) -> tuple[Array, Array]:
    """Each heatmap's point in input pixels, to a fraction of one, and its peak's height."""
    stride = input_px / heatmaps.shape[-1]
    reach, rows = round(REACH_PX / stride), []
    for heatmap in np.nan_to_num(heatmaps):
        _, peak, _, (x, y) = cv2.minMaxLoc(heatmap)
        left, top = max(x - reach, 0), max(y - reach, 0)
        cap = cv2.moments(
            np.maximum(heatmap[top : y + reach + 1, left : x + reach + 1] - peak / 2, 0)
        )
        mass = cap["m00"] or 1.0
        rows.append((left + cap["m10"] / mass, top + cap["m01"] / mass, peak))
    found = np.array(rows)
    return (found[:, :2] + 0.5) * stride - 0.5, found[:, 2]
