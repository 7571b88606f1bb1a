"""Learns direction, gain, backlash and delay by moving the tip and watching the glottis."""

import math
from dataclasses import dataclass, replace

import numpy as np

from larynx_nav.arrays import Array
from larynx_nav.control.kinematics import Linkage, mount, parallax
from larynx_nav.control.status import Positions
from larynx_nav.control.steering import Law
from larynx_nav.errors import LarynxNavError
from larynx_nav.geometry import Ray, angle_between_rad, bearing_rad, turned_towards
from larynx_nav.robot import HandEye, Robot, Tendon
from larynx_nav.target import Sighting

SWING_RAD = math.radians(13)  # of the picture, each way
EDGE_RAD = math.radians(30)
REACH_RAD = {"bend": 0.6, "side": 0.6, "roll": 0.9}  # of the servo, each way
SPEED_RAD_S = {"bend": 0.6, "side": 0.6, "roll": 1.5}
PAUSE_S = 0.35  # Only a stop tells delay from backlash.
ROLL_LEVER_RAD = math.radians(8)
WORST_FIT_RAD = math.radians(1)


@dataclass
class _Leg:
    joint: int
    way: int  # +1, -1, or 0 for back to neutral
    start: Ray | None = None


class Sweep(Law):
    """Swings each joint a little to both sides, and records what the picture does."""

    def __init__(self, robot: Robot) -> None:
        self._robot = robot
        self._legs = [
            _Leg(joint, way) for joint in range(len(robot.joints)) for way in (0, 1, -1, 0)
        ]
        self._positions: list[tuple[float, ...]] = []
        self._sightings: list[tuple[float, ...]] = []
        self._aim: Ray | None = None
        self._origin: Ray | None = None
        self._paused_s, self._started = 0.0, False

    @property
    def done(self) -> bool:
        return not self._legs and self._paused_s <= 0

    def measure(self, positions: Positions, now_s: float) -> None:
        if self._started and not self.done:
            self._positions.append((now_s, *positions))

    def see(self, sighting: Sighting) -> None:
        self._aim = sighting.aim
        if self._positions and not self.done:
            self._sightings.append((sighting.seen_s, *sighting.aim, sighting.size_rad))

    def wanted(self, command: Positions, elapsed_s: float, slack_rad: float) -> Positions:
        self._started, self._paused_s = True, self._paused_s - elapsed_s
        if self._paused_s > 0 or not self._legs or self._aim is None:
            return command
        leg = self._legs[0]
        joint = self._robot.joints[leg.joint]
        if leg.start is None:
            leg.start = self._aim
            self._origin = self._aim if leg.way == 1 else self._origin
        end_rad = joint.clamp(leg.way * REACH_RAD[joint.name])
        if abs(command[leg.joint] - end_rad) < 1e-6 or self._far_enough(leg, self._aim):
            self._legs.pop(0)
            self._paused_s = PAUSE_S if leg.start is not self._aim else 0.0
            return command
        step_rad = SPEED_RAD_S[joint.name] * elapsed_s
        moved = command[leg.joint] + min(max(end_rad - command[leg.joint], -step_rad), step_rad)
        return (*command[: leg.joint], moved, *command[leg.joint + 1 :])

    def _far_enough(self, leg: _Leg, aim: Ray) -> bool:
        if not (leg.way and leg.start and self._origin):
            return False
        swung = angle_between_rad(aim, self._origin) > SWING_RAD
        crossed = angle_between_rad(aim, leg.start) > angle_between_rad(leg.start, self._origin)
        leaving = angle_between_rad(aim) > max(EDGE_RAD, angle_between_rad(leg.start) + 0.03)
        return (swung and crossed) or leaving

    def fit(self) -> HandEye:
        return fit(self._robot, np.array(self._positions), np.array(self._sightings))


def _seen_from_tip(kinematics: str, angles: Array, direction: Array) -> Array:
    """`orientation(...).T @ direction`, for many rows of angles at once."""
    x, y, z = (np.full(len(angles), component) for component in direction)
    if kinematics == "bend_roll":
        cos, sin = np.cos(angles[:, 1]), np.sin(angles[:, 1])
        x, y = cos * x + sin * y, cos * y - sin * x
    side = angles[:, 1] if kinematics == "bend_bend" else np.zeros(len(angles))
    swing = np.hypot(side, angles[:, 0]) + 1e-12
    to_x, to_y = side / swing, -angles[:, 0] / swing
    along = x * to_x + y * to_y
    shift = along * (np.cos(swing) - 1) - z * np.sin(swing)
    depth = z * np.cos(swing) + along * np.sin(swing)
    return np.column_stack([x + shift * to_x, y + shift * to_y, depth])


def fit(robot: Robot, positions: Array, sightings: Array) -> HandEye:
    """Rows of `positions` are (time, joints...), and of `sightings` (time, ray, size)."""
    from scipy.optimize import least_squares

    times_s, servos_rad = positions[:, 0], positions[:, 1:].T.tolist()
    seen_s, rays = sightings[:, 0], sightings[:, 1:4]
    if robot.kinematics == "bend_roll" and angle_between_rad(rays[0]) < ROLL_LEVER_RAD:
        raise LarynxNavError(
            "Roll cannot be measured on a glottis dead ahead; hold the straight tip 10 to 20 "
            "degrees off it and calibrate again."
        )

    def unpacked(values: Array, mirrored: bool) -> HandEye:
        tendons = tuple(
            Tendon(float(gain), float(backlash), 0.0 if name == "roll" else float(dead_zone))
            for name, (gain, backlash, dead_zone, _) in zip(
                robot.names, values[4:].reshape(-1, 4), strict=True
            )
        )
        return HandEye(math.remainder(values[0], math.tau), mirrored, float(values[1]), tendons)

    def misfit(values: Array, mirrored: bool) -> Array:
        hand_eye, angles = unpacked(values, mirrored), []
        for tendon, servo_rad, slack in zip(
            hand_eye.tendons, servos_rad, values[7::4], strict=True
        ):
            linkage = Linkage(tendon, servo_rad[0] + slack * tendon.backlash_rad / 2)
            tip_rad = [linkage.follow(position) for position in servo_rad]
            angles.append(np.interp(seen_s - hand_eye.delay_s, times_s, tip_rad))
        direction = turned_towards(values[2], values[3])[:, 2]
        expected = _seen_from_tip(robot.kinematics, np.column_stack(angles), direction)
        return (expected @ mount(hand_eye) - rays)[:, :2].ravel()

    # Bending up moves the picture down the tip's y axis, which gives the camera's roll.
    bend_rad = np.interp(seen_s - 0.1, times_s, servos_rad[0])
    across, down = np.polyfit(bend_rad, rays[:, :2], 1)[0]
    roll_rad, fits = math.atan2(across, down), []
    count = len(robot.joints)
    low, high = [-7, 0, -2, -2, *[0.1, 0, 0, -1] * count], [7, 0.5, 2, 2, *[6, 0.7, 0.7, 1] * count]
    for mirrored in (False, True)[:count]:  # One joint alone cannot reveal a mirror.
        start = bearing_rad(mount(HandEye(roll_rad, mirrored, 0, ())) @ rays[0])
        guess = [roll_rad, 0.1, *start, *[1, 0.1, 0.05, 0.01] * count]
        result = least_squares(
            misfit,
            guess,
            bounds=(low, high),
            args=(mirrored,),
            method="dogbox",
            ftol=1e-5,
            max_nfev=40,
        )
        fits.append((math.sqrt(2 * np.mean(result.fun**2)), unpacked(result.x, mirrored)))
    error_rad, best = min(fits, key=lambda pair: pair[0])
    if error_rad > WORST_FIT_RAD or min(tendon.gain for tendon in best.tendons) < 0.15:
        raise LarynxNavError(
            f"The picture did not move with the servos (misfit {math.degrees(error_rad):.1f} "
            "degrees); fix the shaft in place, check the couplings, and calibrate again."
        )
    excess = 1 + parallax(float(np.median(sightings[:, 4])))
    pairs = zip(robot.names, best.tendons, strict=True)
    tendons = (t if name == "roll" else replace(t, gain=t.gain / excess) for name, t in pairs)
    return replace(best, tendons=tuple(tendons))
