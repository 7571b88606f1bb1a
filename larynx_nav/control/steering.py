"""The steering law.

A frame shows where the target was against where the tip was, a delay ago. Servo positions say where
the tip was then and is now, so the target is placed in the shaft's frame and the tip is sent
straight there. Whatever the calibration gets wrong shows up as the target moving, and is followed.
"""

import math
from collections import deque

import numpy as np

from larynx_nav.arrays import Array
from larynx_nav.control.kinematics import (
    Linkage,
    angles_towards,
    mount,
    orientation,
    parallax,
    roll_needed_rad,
)
from larynx_nav.control.motion_check import MotionCheck
from larynx_nav.control.status import Positions
from larynx_nav.geometry import angle_between_rad, bearing_rad, turned_towards
from larynx_nav.robot import Robot, Tendon
from larynx_nav.target import OVERFLOWS_RAD, Sighting

SMOOTHING_S = 0.05
SLACK_TRUST = 0.9  # Too little compensation is only slower; too much makes the tip hunt.
REVERSAL_RAD = math.radians(0.5)
REACTION_S = 0.2  # of a person, to the overlay
ROLL_SMOOTHING_S = 0.1
FAR_SIZE = 0.14  # Nearer than this, twice the parallax is allowed for: too much is only slower.
HISTORY_S = 1.0


class Law:
    """What the controller needs of whatever chooses the servos' goals."""

    goal: Array | None = None  # the target's direction in the shaft's frame
    mismatch = False  # whether the picture has failed to move with the servos
    stalled = False  # the same, of a target so close that this is no fault

    def measure(self, positions: Positions, now_s: float) -> None:
        """Takes the servos' measured positions."""

    def see(self, sighting: Sighting) -> None:
        """Takes a frame's target."""

    def forget(self) -> None:
        """Drops the target."""

    def wanted(self, command: Positions, elapsed_s: float, slack_rad: float) -> Positions:
        """Where the servos should go. An error within `slack_rad` needs no correction."""
        raise NotImplementedError

    def error_rad(self) -> float:
        """The error now, which no frame shows yet."""
        return math.inf

    def off_plane_rad(self) -> float:
        """The part of the error that a one-plane scope cannot bend away."""
        return 0.0 if self.goal is None else abs(float(self.goal[0]))

    def roll_hint_rad(self) -> float:
        """How far a hand should roll a one-plane scope."""
        return 0.0 if self.goal is None else roll_needed_rad(self.goal)


class Modelled(Law):
    """A law that follows the tip's angles through a model of the tendons."""

    def __init__(self, robot: Robot, slack_trust: float) -> None:
        assert robot.hand_eye is not None
        self._robot, self._mount = robot, mount(robot.hand_eye)
        self._tendons = [
            Tendon(t.gain, t.backlash_rad * slack_trust, t.dead_zone_rad * slack_trust)
            for t in robot.hand_eye.tendons
        ]
        last, tendon = robot.joints[-1], self._tendons[-1]
        self._roll_range_rad = (
            (last.min_rad + tendon.backlash_rad / 2) * tendon.gain,
            (last.max_rad - tendon.backlash_rad / 2) * tendon.gain,
        )
        self._linkages: list[Linkage] = []
        self._history: deque[tuple[float, list[float]]] = deque()

    def measure(self, positions: Positions, now_s: float) -> None:
        if not self._linkages:
            self._linkages = [Linkage(*pair) for pair in zip(self._tendons, positions, strict=True)]
        angles = [link.follow(p) for link, p in zip(self._linkages, positions, strict=True)]
        self._history.append((now_s, angles))
        while self._history[0][0] < now_s - HISTORY_S:
            self._history.popleft()

    def _tip_at(self, time_s: float) -> Array:
        later_s, later = self._history[-1]
        for earlier_s, earlier in reversed(self._history):
            if earlier_s <= time_s:
                share = (time_s - earlier_s) / (later_s - earlier_s) if later_s > earlier_s else 0
                later = [a + (b - a) * share for a, b in zip(earlier, later, strict=True)]
                break
            later_s, later = earlier_s, earlier
        return orientation(self._robot.kinematics, later)

    def _angles(self) -> list[tuple[float, float]]:
        """Each tip angle as it is, and as it should be."""
        assert self.goal is not None
        now = self._history[-1][1]
        wanted = angles_towards(self._robot.kinematics, self.goal, now, self._roll_range_rad)
        return list(zip(now, wanted, strict=True))

    def error_rad(self) -> float:
        if self.goal is None:
            return math.inf
        return angle_between_rad(self.goal, self._tip_at(math.inf)[:, 2])


class Steering(Modelled):
    def __init__(self, robot: Robot) -> None:
        super().__init__(robot, SLACK_TRUST)
        assert robot.hand_eye is not None
        self._delay_s = robot.hand_eye.delay_s
        self._check = MotionCheck(hand_rolled=robot.kinematics == "bend")
        self._seen_s = self._rolling_rad_s = self._nearness = 0.0

    def see(self, sighting: Sighting) -> None:
        if not self._history:
            return
        aim, size_rad, seen_s, by_box = sighting
        tip, ray = self._tip_at(seen_s - self._delay_s), self._mount @ aim
        disagrees = self._check.disagrees(tip, ray, seen_s, by_box)
        overflows = size_rad > OVERFLOWS_RAD
        # The centroid of what is left in view hardly moves, so there the tip only stops.
        self.mismatch = disagrees and not overflows
        self.stalled = overflows and (disagrees or self.stalled)
        # Bending also carries the lens sideways, so close up a smaller bend makes the same move.
        self._nearness = max(parallax(size_rad), 2 * parallax(size_rad) - FAR_SIZE)
        direction = (
            tip @ turned_towards(*(a / (1 + self._nearness) for a in bearing_rad(ray)))[:, 2]
        )
        if self.goal is not None and (elapsed_s := seen_s - self._seen_s) > 0:
            direction += math.exp(-elapsed_s / SMOOTHING_S) * (self.goal - direction)
            turn_rad = roll_needed_rad(self.goal) - roll_needed_rad(direction)
            change_rad_s = math.remainder(turn_rad, math.pi) / elapsed_s - self._rolling_rad_s
            self._rolling_rad_s -= math.expm1(-elapsed_s / ROLL_SMOOTHING_S) * change_rad_s
        self.goal, self._seen_s = direction / np.linalg.norm(direction), seen_s

    def forget(self) -> None:
        self.goal, self.mismatch, self._rolling_rad_s = None, False, 0.0
        self.stalled = False
        self._check.clear()

    def wanted(self, command: Positions, elapsed_s: float, slack_rad: float) -> Positions:
        if self.goal is None or self.stalled:
            return command
        goals = []
        slack_rad /= 1 + self._nearness  # or an error too large to advance on would be left alone
        angles = self._angles()
        for name, link, (now, to), held in zip(
            self._robot.names, self._linkages, angles, command, strict=True
        ):
            lever = abs(math.sin(angles[0][1])) if name == "roll" else 1.0
            goal = link.servo_for(to)
            # Taking up the backlash for the sake of noise would only rattle the tendon.
            crosses_slack = abs(goal - held) * link.tendon.gain > abs(to - now) + REVERSAL_RAD
            allowed_rad = max(slack_rad, REVERSAL_RAD) if crosses_slack else slack_rad
            goals.append(goal if abs(to - now) * lever > allowed_rad else held)
        return tuple(goals)

    def off_plane_rad(self) -> float:
        return super().off_plane_rad() * (1 + self._nearness)

    def roll_hint_rad(self) -> float:
        """Less what the hand will have rolled by the time it reacts, or it would overshoot."""
        needed_rad = super().roll_hint_rad()
        coming_rad = self._rolling_rad_s * (self._delay_s + REACTION_S)
        return needed_rad - min(max(coming_rad, min(needed_rad, 0)), max(needed_rad, 0))


class Proportional(Modelled):
    """The textbook law, kept as the yardstick in trials: speed in proportion to the seen error."""

    def __init__(self, robot: Robot, gain_hz: float) -> None:
        super().__init__(robot, slack_trust=0.0)
        self._gain_hz = gain_hz
        self._errors_rad: list[float] = []

    def forget(self) -> None:
        self.goal = None

    def see(self, sighting: Sighting) -> None:
        if self._history:
            self.goal = self._tip_at(math.inf) @ self._mount @ sighting.aim
            self._errors_rad = [to - now for now, to in self._angles()]

    def wanted(self, command: Positions, elapsed_s: float, slack_rad: float) -> Positions:
        if self.goal is None:
            return command
        steps = zip(command, self._errors_rad, self._tendons, strict=True)
        return tuple(c + self._gain_hz * elapsed_s * error / t.gain for c, error, t in steps)
