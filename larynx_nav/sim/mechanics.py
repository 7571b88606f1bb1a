"""The simulated scope. Its numbers are assumptions, not measurements of any bronchoscope."""

import math
from dataclasses import dataclass

import numpy as np

from larynx_nav.robot import JOINTS, SIMULATED_PORT, HandEye, Joint, Robot, Tendon
from larynx_nav.sim.servos import NEUTRAL_TICKS

TIP_RADIUS_MM = 2.5
PIVOT_MM = 5.0  # The tip swings about a point this far behind its lens.
TENDON_LAG_S = 0.015
TRAVEL_RAD = {"bend": 1.6, "side": 1.6, "roll": 2.9}
ROLL_SPEED_FACTOR = 2.0


@dataclass(frozen=True)
class Mechanics:
    kinematics: str
    truth: HandEye  # what a calibration has to find
    tip_rate_rad_s: float = math.radians(45)
    fov_deg: float = 100.0

    @classmethod
    def typical(cls, kinematics: str) -> "Mechanics":
        tendons = tuple(
            Tendon(1.0, 0.08, 0.0) if name == "roll" else Tendon(1.1, 0.1, 0.06)
            for name in JOINTS[kinematics]
        )
        return cls(kinematics, HandEye(0.4, False, 0.06, tendons))

    @classmethod
    def random(cls, rng: np.random.Generator, kinematics: str) -> "Mechanics":
        def tendon(name: str) -> Tendon:
            gain = rng.uniform(0.7, 1.3)
            backlash_rad, dead_zone_rad = (math.radians(rng.uniform(0, n)) / gain for n in (15, 10))
            return Tendon(gain, backlash_rad, 0.0 if name == "roll" else dead_zone_rad)

        truth = HandEye(
            rng.uniform(-math.pi, math.pi),
            bool(rng.integers(2)) and kinematics != "bend",
            rng.uniform(0.03, 0.2),
            tuple(map(tendon, JOINTS[kinematics])),
        )
        return cls(kinematics, truth, math.radians(rng.uniform(30, 60)), rng.uniform(85, 120))

    def robot(self) -> Robot:
        """What a lab would write down before any hand-eye calibration."""
        joints = []
        for servo_id, name in enumerate(JOINTS[self.kinematics], 1):
            rate_rad_s = self.tip_rate_rad_s * (ROLL_SPEED_FACTOR if name == "roll" else 1)
            travel_rad = TRAVEL_RAD[name]
            joints.append(Joint(name, -travel_rad, travel_rad, rate_rad_s, servo_id, NEUTRAL_TICKS))
        return Robot(self.kinematics, tuple(joints), port=SIMULATED_PORT)
