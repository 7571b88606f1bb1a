"""Where the tip points, for a drawing in 3D. Its lengths are for show, and are not measured."""

import numpy as np

from larynx_nav.arrays import Array
from larynx_nav.control.kinematics import Linkage, mount, orientation
from larynx_nav.control.status import Positions
from larynx_nav.geometry import FORWARD, Ray, rotation
from larynx_nav.robot import Robot

SHAFT_M, TIP_M, RAY_M = 0.06, 0.015, 0.06


class TipPose:
    """In the shaft's frame, whose origin is where the tip bends, and whose z is along the shaft."""

    def __init__(self, robot: Robot | None) -> None:
        self._kinematics = robot.kinematics if robot else ""
        hand_eye = robot.hand_eye if robot else None
        self._linkages = [Linkage(tendon) for tendon in hand_eye.tendons] if hand_eye else []
        self._mount = mount(hand_eye) if hand_eye else np.eye(3)
        # TF cannot hold a mirror, so there a mirrored picture's x axis is the wrong way round.
        self._turn = self._mount @ np.diag([np.sign(np.linalg.det(self._mount)), 1, 1])
        self._tip = rotation(0, 0, 0)

    def follow(self, positions: Positions) -> None:
        if self._linkages:
            angles = [link.follow(p) for link, p in zip(self._linkages, positions, strict=True)]
            self._tip = orientation(self._kinematics, angles)

    @property
    def optical(self) -> Array:
        return self._tip @ self._turn

    @property
    def lens_m(self) -> Array:
        return self._tip[:, 2] * TIP_M

    def along_m(self, ray: Ray = FORWARD) -> Array:
        return self.lens_m + self._tip @ self._mount @ ray * RAY_M
