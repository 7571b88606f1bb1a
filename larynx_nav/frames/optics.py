"""From pixels to rays. Pixel centres lie on whole numbers, as in OpenCV and CameraInfo."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from larynx_nav.arrays import Array
from larynx_nav.errors import LarynxNavError
from larynx_nav.geometry import Ray
from larynx_nav.settings import read_yaml

DISTORTION_LENGTHS = {"plumb_bob": 5, "rational_polynomial": 8, "equidistant": 4}
Point = tuple[float, float]


@dataclass(frozen=True)
class Optics:
    size_px: tuple[int, int]  # width, height
    focal_px: Point
    centre_px: Point
    model: str = "plumb_bob"
    distortion: tuple[float, ...] = (0.0,) * 5

    def __post_init__(self) -> None:
        numbers = (*self.focal_px, *self.centre_px, *self.distortion)
        if not all(map(math.isfinite, numbers)) or min(*self.focal_px, *self.size_px) <= 0:
            raise ValueError("the size and focal length must be positive, and all numbers finite")
        if DISTORTION_LENGTHS.get(self.model) != len(self.distortion):
            raise ValueError(f"'{self.model}' with {len(self.distortion)} coefficients is unknown")

    @classmethod
    def from_fov(cls, width_px: int, height_px: int, fov_deg: float) -> "Optics":
        """A pinhole whose field of view spans the picture's longer side."""
        focal_px = max(width_px, height_px) / 2 / math.tan(math.radians(fov_deg) / 2)
        centre_px = ((width_px - 1) / 2, (height_px - 1) / 2)
        return cls((width_px, height_px), (focal_px, focal_px), centre_px)

    @classmethod
    def from_matrix(cls, size_px: tuple[int, int], k: Array, model: str, d: Array) -> "Optics":
        fx, _, cx, _, fy, cy, *_ = map(float, np.ravel(k))
        coefficients = tuple(map(float, np.ravel(d)))
        if not any(coefficients) and model != "equidistant":
            return cls(size_px, (fx, fy), (cx, cy))
        return cls(size_px, (fx, fy), (cx, cy), model, coefficients)

    @property
    def matrix(self) -> Array:
        (fx, fy), (cx, cy) = self.focal_px, self.centre_px
        return np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])

    def ray(self, x_px: float, y_px: float) -> Ray:
        if self.model == "equidistant" or any(self.distortion):
            lens = cv2.fisheye if self.model == "equidistant" else cv2
            point = np.array([[[x_px, y_px]]], np.float64)
            x, y = lens.undistortPoints(point, self.matrix, np.array(self.distortion)).ravel()
        else:
            x = (x_px - self.centre_px[0]) / self.focal_px[0]
            y = (y_px - self.centre_px[1]) / self.focal_px[1]
        length = math.hypot(x, y, 1)
        return float(x / length), float(y / length), 1 / length

    def pixel(self, ray: Ray) -> Point:
        lens = cv2.fisheye if self.model == "equidistant" else cv2
        still = np.zeros(3)
        point = np.array([[ray]], np.float64)
        pixels = lens.projectPoints(point, still, still, self.matrix, np.array(self.distortion))[0]
        return float(pixels.flat[0]), float(pixels.flat[1])

    def moved(self, transform: Array, size_px: tuple[int, int]) -> "Optics":
        """After a crop, quarter turn or mirror, given as a 3x3 matrix on pixels."""
        turn = transform[:2, :2]
        fx, fy = np.abs(turn) @ self.focal_px
        cx, cy, _ = transform @ (*self.centre_px, 1)
        distortion = list(self.distortion)
        if self.model != "equidistant":  # The tangential pair turns like a vector (p2, p1).
            distortion[3], distortion[2] = map(float, turn @ (distortion[3], distortion[2]))
        return replace(
            self,
            size_px=size_px,
            focal_px=(float(fx), float(fy)),
            centre_px=(float(cx), float(cy)),
            distortion=tuple(distortion),
        )


def load_camera_info(path: Path) -> Optics:
    """The YAML that camera_calibration writes."""
    info = read_yaml(path)
    try:
        return Optics.from_matrix(
            (int(info["image_width"]), int(info["image_height"])),
            info["camera_matrix"]["data"],
            info.get("distortion_model", "plumb_bob"),
            info["distortion_coefficients"]["data"],
        )
    except (KeyError, TypeError, ValueError) as error:
        raise LarynxNavError(
            f"{path} is not a usable camera_info file ({error}); calibrate the scope again."
        ) from error


def optics_of_message(info: Any) -> Optics | None:
    """From a CameraInfo. An uncalibrated driver sends zeros."""
    if not info.k[0]:
        return None
    try:
        return Optics.from_matrix((info.width, info.height), info.k, info.distortion_model, info.d)
    except ValueError as error:
        raise LarynxNavError(
            f"The camera's camera_info is unusable ({error}); calibrate it again."
        ) from error


def info_topic_of(image_topic: str) -> str:
    return image_topic.removesuffix("/compressed").rpartition("/")[0] + "/camera_info"
