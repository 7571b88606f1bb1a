"""A real frame of phonation, with its folds swung apart to a known angle."""

import math

import cv2
import numpy as np

from larynx_nav.arrays import Array
from larynx_nav.sim.canvas import blur, bump, paint, step


def wedged(
    pixels: Array,
    midline_px: Array,
    gap: float,
    angle_rad: float,
    back: float = 0.15,
    lumen: float = 0.15,
    reach: float = 1.0,
) -> tuple[Array, Array]:
    """The float picture, and its three landmarks.

    `gap` is half the width of the frame's own slit, `back` the depth of the rear wall's arch, and
    `reach` how far out tissue is carried along, all in glottis lengths. `lumen` is the opening's
    brightness beside the folds'.
    """
    front, axis = midline_px[0], midline_px[1] - midline_px[0]
    length_px, (along_x, along_y) = float(np.linalg.norm(axis)), (axis / (axis @ axis)).tolist()
    y, x = np.indices(pixels.shape[:2], np.float32)
    off_x, off_y = x - float(front[0]), y - float(front[1])
    u, v = off_y * along_x - off_x * along_y, off_x * along_x + off_y * along_y
    widest = math.tan(angle_rad / 2)
    arch = np.sqrt(np.maximum(1 - np.square(np.maximum(v - 1, 0) / back), 0))
    half_width = widest * np.clip(v, 0, 1) * arch
    push = widest * np.clip(v, 0, 1) * bump(np.maximum(v - 1, 0), back + 0.3)
    beyond = np.maximum(np.abs(u) - push, 0)
    source = np.maximum(np.abs(u) - push * np.exp(-beyond / reach), 0)
    # The frame's own slit is stepped over, or it would widen the wedge by an unknown amount.
    source += gap * np.sqrt(np.maximum(np.sin(np.clip(v, 0, 1) * math.pi), 0)) * np.exp(-3 * source)
    shift = np.copysign(source, u) - u
    maps = x - shift * float(axis[1]), y + shift * float(axis[0])
    tissue = cv2.remap(pixels, *maps, cv2.INTER_LINEAR).astype(np.float32) / 255
    opening = step(half_width - np.abs(u), 1.2 / length_px) * step(half_width * length_px - 0.5, 1)
    beside = blur(opening, 2) * (1 - opening) + 1e-9
    colour = np.tensordot(beside / beside.sum(), tissue, 2)
    left = np.array([-axis[1], axis[0]]) * widest
    points = np.array([front, midline_px[1] + left, midline_px[1] - left])
    return paint(tissue, colour * lumen, opening), points
