"""The three landmarks of a frame: labelled as COCO keypoints, or derived from its mask."""

import re
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from larynx_nav.aga.angle import LANDMARKS, MIRRORED, angle_rad
from larynx_nav.arrays import Array
from larynx_nav.datasets.frame import LabelledFrame, Point

REAR_WEIGHT = 0.15  # A fold ends where the opening is widest, with this much favour for the back.
SOFTNESS = 0.008  # in glottis lengths: near ties are averaged, so that the label is steady
_WORDS = (
    {"a", "ac", "anterior", "commissure"},
    {"l", "lv", "left"},
    {"r", "rv", "right"},
)


def landmark_number(name: str) -> int:
    """Sides come first, since 'left anterior ...' is not the commissure."""
    words = set(re.findall("[a-z]+", name.lower()))
    for number in (1, 2, 0):
        if words & _WORDS[number]:
            return number
    raise ValueError(f"the keypoint '{name}' is none of {', '.join(LANDMARKS)}")


def read_keypoints(values: Sequence[Any], names: Sequence[str]) -> dict[int, Point]:
    """The visible ones of a COCO annotation. COCO counts from the pixel's edge."""
    if len(values) != 3 * len(names):
        raise ValueError(f"{len(values) // 3} keypoints are given for the names {list(names)}")
    return {
        landmark_number(name): (float(x) - 0.5, float(y) - 0.5)
        for name, x, y, seen in zip(names, values[::3], values[1::3], values[2::3], strict=True)
        if seen == 2
    }


def derive(opening: Array, front: Array, back: Array) -> Array:
    """From the opening and the ends of its midline. Shut folds both end at the back."""
    length = float(np.linalg.norm(back - front))
    along = (back - front) / length
    across = np.array([-along[1], along[0]])
    contours = cv2.findContours(opening, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    edge = np.concatenate([np.zeros((0, 2)), *(contour[:, 0] for contour in contours)])
    points = [front]
    for outwards in (across, -across):
        options = np.vstack([edge + outwards / 2, back])  # A contour runs half a pixel inside.
        merit = (options - front) @ (outwards + REAR_WEIGHT * along) / length
        points.append(np.average(options, 0, np.exp((merit - merit.max()) / SOFTNESS)))
    return np.array(points)


def landmarks_of(frame: LabelledFrame) -> Array | None:
    """Three rows of (x, y), NaN where hidden. None where the labels do not tell."""
    if frame.keypoints_px:
        points = np.array([point or (np.nan, np.nan) for point in frame.keypoints_px])
        # Labellers disagree on whose left is meant, and the geometry settles it.
        return points[MIRRORED] if angle_rad(points) < 0 else points
    if frame.length_px > 2 and frame.midline_px:
        return derive(frame.mask(), *np.array(frame.midline_px, float))
    mask = frame.mask()
    if frame.anterior_px and mask.any():
        front = np.array(frame.anterior_px, float)
        offsets = cv2.findNonZero(mask).reshape(-1, 2) - front
        along = offsets.mean(0) / np.linalg.norm(offsets.mean(0))
        return derive(mask, front, front + along * (offsets @ along).max())
    return np.full((3, 2), np.nan) if frame.is_empty else None
