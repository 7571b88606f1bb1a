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
        self._anchors: deque[tuple[float, bool, Array]] = deque()

    def clear(self) -> None:
        self._anchors.clear()

    def disagrees(self, tip: Array, ray: Array, now_s: float, by_box: bool) -> bool:
        """`tip` is the orientation that the servos imply; `ray` is the target, seen from it."""
        while self._anchors and self._anchors[0][0] < now_s - WINDOW_S:
            self._anchors.popleft()
        # The box of shut folds can lie well off the opening that follows, which is no mismatch.
        anchors = [anchor for anchor in self._anchors if by_box or not anchor[1]]
        if not anchors or now_s - anchors[-1][0] > ANCHOR_EVERY_S:
            anchors.append((now_s, by_box, np.stack([ray, tip @ ray])))
            self._anchors.append(anchors[-1])
        rays, directions = np.array([anchor[2] for anchor in anchors]).transpose(1, 0, 2)
        expected, seen = directions @ tip - rays, ray - rays
        travel_squared = (expected * expected).sum(1)
        wrong = (expected * seen).sum(1) < LEAST_SHARE * travel_squared
        if self._hand_rolled:  # Rolling by hand moves the target too, and no servo measures it.
            wrong &= np.abs(seen[:, 0]) < HAND_ROLL_RAD
        return bool((wrong & (travel_squared > TRAVEL_RAD**2)).any())
