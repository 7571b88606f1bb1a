"""The three landmarks, and the angle between them."""

import math

import numpy as np

from larynx_nav.arrays import Array

# The anterior commissure, and the rear ends of the patient's left and right fold.
LANDMARKS = ("anterior", "left", "right")
MIRRORED = [0, 2, 1]  # the order of the landmarks after a flip


def angle_rad(points: Array) -> float:
    """Negative where the folds cross. With the front at the top, the left fold is on the left."""
    (left_x, left_y), (right_x, right_y) = points[1:] - points[0]
    return math.atan2(right_x * left_y - right_y * left_x, left_x * right_x + left_y * right_y)


def fold_bearings_rad(points: Array) -> Array:
    """The way that each fold runs from the commissure, clockwise from straight down."""
    x, y = (points[1:] - points[0]).T
    return np.arctan2(-x, y)


def axis_of(points: Array) -> Array:
    """From the commissure to half way between the rear ends."""
    return points[1:].mean(0) - points[0]


def moved(points: Array, warp: Array) -> Array:
    """Through an affine map. Sides are the patient's, so a mirror swaps them."""
    result = points @ warp[:2, :2].T + warp[:2, 2]
    return result[MIRRORED] if np.linalg.det(warp[:2, :2]) < 0 else result
