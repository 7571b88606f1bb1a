"""Notices servo travel that the picture does not follow."""

import math
from collections import deque

import numpy as np

from larynx_nav.arrays import Array

WINDOW_S = 3.0
ANCHOR_EVERY_S = 0.06
TRAVEL_RAD = math.radians(11)
LEAST_SHARE = 0.2  # of the expected motion, in the expected direction
HAND_ROLL_RAD = math.radians(2)


class MotionCheck:
    def __init__(self, hand_rolled: bool) -> None:
        self._hand_rolled = hand_rolled
        self._anchors: deque[tuple[float, Array]] = deque()

    def clear(self) -> None:
        self._anchors.clear()

    def disagrees(self, tip: Array, ray: Array, now_s: float) -> bool:
        """`tip` is the orientation that the servos imply; `ray` is the target, seen from it."""
        while self._anchors and self._anchors[0][0] < now_s - WINDOW_S:
            self._anchors.popleft()
        if not self._anchors or now_s - self._anchors[-1][0] > ANCHOR_EVERY_S:
            self._anchors.append((now_s, np.stack([ray, tip @ ray])))
        rays, directions = np.array([anchor for _, anchor in self._anchors]).transpose(1, 0, 2)
        expected, seen = directions @ tip - rays, ray - rays
        travel_squared = (expected * expected).sum(1)
        wrong = (expected * seen).sum(1) < LEAST_SHARE * travel_squared
        if self._hand_rolled:  # Rolling by hand moves the target too, and no servo measures it.
            wrong &= np.abs(seen[:, 0]) < HAND_ROLL_RAD
        return bool((wrong & (travel_squared > TRAVEL_RAD**2)).any())
