"""Rays and rotations in the camera's optical frame: x right, y down, z forward."""

import math

import cv2
import numpy as np

from larynx_nav.arrays import Array

Ray = tuple[float, float, float]
FORWARD: Ray = (0.0, 0.0, 1.0)


def rotation(x_rad: float, y_rad: float, z_rad: float) -> Array:
    """The matrix of a rotation vector."""
    return cv2.Rodrigues(np.array([x_rad, y_rad, z_rad], np.float64))[0]


def turned_towards(x_rad: float, y_rad: float) -> Array:
    """The rotation that swings the z axis towards +x and +y by these angles, without twist."""
    return rotation(-y_rad, x_rad, 0)


def bearing_rad(ray: Ray | Array) -> tuple[float, float]:
    """The arguments of `turned_towards` that put the z axis on this ray."""
    x, y, z = ray
    sideways = math.hypot(x, y)
    angle_rad = math.atan2(sideways, z)
    return (x / sideways * angle_rad, y / sideways * angle_rad) if sideways else (angle_rad, 0.0)


def angle_between_rad(first: Ray | Array, second: Ray | Array = FORWARD) -> float:
    (a, b, c), (x, y, z) = first, second
    cross = math.hypot(b * z - c * y, c * x - a * z, a * y - b * x)
    return math.atan2(cross, a * x + b * y + c * z)
