"""How servo positions point the tip.

The tip's frame has z along the tip, and positive bend swings it towards -y. Positive side swings
it towards +x, and positive roll turns the shaft clockwise as seen from the handle.
"""

import math
from collections.abc import Sequence

import numpy as np

from larynx_nav.arrays import Array
from larynx_nav.geometry import bearing_rad, rotation, turned_towards
from larynx_nav.robot import HandEye, Tendon

ROLL_WORTH_RAD = math.radians(0.4)  # Nearer the bending plane than this, rolling gains nothing.
PIVOT_LENGTHS = 0.25  # assumed: how far behind its lens a tip swings, in glottis lengths


class Linkage:
    """A tendon's slack: the tip trails the servo by the backlash, and ignores the dead zone."""

    def __init__(self, tendon: Tendon, taut_rad: float = 0.0) -> None:
        self.tendon = tendon
        self.taut_rad = taut_rad  # the servo position that the tip would have without backlash

    def follow(self, servo_rad: float) -> float:
        """Moves the servo, and returns the tip's angle."""
        play_rad = self.tendon.backlash_rad / 2
        self.taut_rad = min(max(self.taut_rad, servo_rad - play_rad), servo_rad + play_rad)
        beyond_rad = max(abs(self.taut_rad) - self.tendon.dead_zone_rad / 2, 0)
        return math.copysign(beyond_rad * self.tendon.gain, self.taut_rad)

    def servo_for(self, tip_rad: float) -> float:
        """The servo position that brings the tip to this angle from where it is."""
        taut_rad = tip_rad / self.tendon.gain + math.copysign(
            self.tendon.dead_zone_rad / 2, tip_rad
        )
        return taut_rad + math.copysign(self.tendon.backlash_rad / 2, taut_rad - self.taut_rad)


def orientation(kinematics: str, tip_rad: Sequence[float]) -> Array:
    """From the tip's frame to the shaft's."""
    if kinematics == "bend_roll":
        return rotation(0, 0, tip_rad[1]) @ turned_towards(0, -tip_rad[0])
    return turned_towards(tip_rad[1] if kinematics == "bend_bend" else 0, -tip_rad[0])


def parallax(size_rad: float) -> float:
    """The share by which a glottis of this size moves further in the picture than the tip turns."""
    return PIVOT_LENGTHS * 2 * math.tan(min(size_rad, 2.4) / 2)


def mount(hand_eye: HandEye) -> Array:
    """From the picture's optical frame to the tip's."""
    return np.diag([-1 if hand_eye.mirrored else 1, 1, 1]) @ rotation(
        0, 0, hand_eye.camera_roll_rad
    )


def roll_needed_rad(direction: Array) -> float:
    """The least roll that brings a direction into the bending plane."""
    return math.remainder(math.atan2(direction[0], -direction[1]), math.pi)


def angles_towards(
    kinematics: str, direction: Array, tip_rad: Sequence[float], roll_range_rad: tuple[float, float]
) -> list[float]:
    """The nearest tip angles that point along a direction in the shaft's frame."""
    if kinematics == "bend_bend":
        side_rad, down_rad = bearing_rad(direction)
        return [-down_rad, side_rad]
    if kinematics == "bend":
        return [math.atan2(-direction[1], direction[2])]
    roll_rad, (low_rad, high_rad) = tip_rad[1], roll_range_rad
    rolled = rotation(0, 0, -roll_rad) @ direction
    if abs(rolled[0]) > ROLL_WORTH_RAD:
        nearest_rad = roll_rad + roll_needed_rad(rolled)
        options = (nearest_rad, nearest_rad - math.pi, nearest_rad + math.pi)
        roll_rad = min(options, key=lambda option: max(low_rad - option, option - high_rad, 0))
        roll_rad = min(max(roll_rad, low_rad), high_rad)
        rolled = rotation(0, 0, -roll_rad) @ direction
    return [math.atan2(-rolled[1], rolled[2]), roll_rad]
