"""The last word on whether a servo moves. It trusts neither the controller nor the transport."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Protocol

from larynx_nav.control.controls import Controls, Panel
from larynx_nav.control.status import Decision, GateStatus, Mode, Positions, State
from larynx_nav.errors import LarynxNavError, NoAnswerError
from larynx_nav.robot import Joint, Robot

COMMAND_TIMEOUT_S = 0.2
READING_TIMEOUT_S = 0.15
LONGEST_STEP_S = 0.05  # A stalled process must not make up for lost time with one leap.
STRAIGHTEN_SPEED_SHARE = 0.3
RANGE_SLACK_RAD = 0.05
NEUTRAL_RAD = 0.03
LAG_RAD = 0.15  # A servo that trails its goal by this, plus 0.1 s of travel, is blocked.


class Drive(Protocol):
    """Each call raises LarynxNavError on a fault, or NoAnswerError if asking again may work."""

    def read(self) -> Positions: ...
    def enable(self) -> None: ...
    def write(self, goals: Positions) -> None: ...
    def disable(self) -> None: ...


def check_range(joints: Sequence[Joint], positions: Positions) -> None:
    for joint, position in zip(joints, positions, strict=True):
        if not abs(joint.clamp(position) - position) <= RANGE_SLACK_RAD:
            raise LarynxNavError(
                f"{joint.name} is at {position:.2f} rad, outside its calibrated travel; "
                "release it and move it back by hand."
            )


class Gate:
    def __init__(self, robot: Robot, drive: Drive, engagement_s: float) -> None:
        self._joints, self._drive, self._engagement_s = robot.joints, drive, engagement_s
        self._panel = Panel()
        self._mode, self._reason, self._arm_count = Mode.DISARMED, "not armed", 0
        self._command: Positions = ()
        self._goals: Positions = ()
        self._commanded_s = self._read_s = self._stepped_s = -math.inf
        self._moving = self._stop_owed = self._release_owed = False
        self.positions: Positions = ()

    def status(self, now_s: float) -> GateStatus:
        return GateStatus(self._mode, self._reason, self._arm_count, self._panel.pedal_held(now_s))

    def arm(self, now_s: float) -> None:
        try:
            try:
                self.positions = self._drive.read()
            except LarynxNavError:
                self._drive.disable()  # Clears what a reboot or a tripped watchdog left behind.
                self.positions = self._drive.read()
            check_range(self._joints, self.positions)
            self._drive.enable()
        except LarynxNavError as error:
            self._stop()
            self._mode, self._reason = Mode.FAULT, str(error)
            raise
        self._read_s = now_s
        self._goals, self._command, self._commanded_s = self.positions, (), now_s
        self._moving = self._stop_owed = self._release_owed = False
        self._panel.pedal_since_s = None
        self._mode, self._arm_count = Mode.ARMED, self._arm_count + 1
        self._reason = self._panel.why_not_held(now_s)

    def straighten(self) -> None:
        if not self._mode.is_armed:
            raise LarynxNavError("Straightening moves the tip; arm first, then hold the pedal.")
        self._mode = Mode.STRAIGHTENING

    def release(self) -> None:
        if self._mode is not Mode.FAULT:
            self._mode, self._reason = Mode.DISARMED, "released; torque is off"
        self._moving, self._stop_owed, self._release_owed = False, False, True
        try:
            self._drive.disable()
        except LarynxNavError as error:
            self._mode, self._reason = Mode.FAULT, f"torque may still be on: {error}"
            raise
        self._release_owed = False

    def fault(self, cause: str) -> None:
        """Latches the first cause. When nothing is armed there is nothing to stop."""
        if self._mode.is_armed:
            self._mode, self._reason = Mode.FAULT, cause
            self._stop()

    def on_controls(self, controls: Controls, now_s: float) -> None:
        pressed = self._panel.update(controls, now_s)
        with suppress(LarynxNavError):  # These latch their own failures as faults.
            if "release" in controls.down:
                self.release()
            elif "arm" in pressed:
                self.arm(now_s)
            elif "straighten" in pressed and self._mode.is_armed:
                self.straighten()
        self._step(now_s)

    def on_command(self, positions: Positions, now_s: float) -> None:
        if len(positions) != len(self._joints) or not all(map(math.isfinite, positions)):
            self.fault("a command was not one finite position per joint")
            return
        if self._mode is Mode.ENGAGED:
            self._step(now_s, positions)
        self._commanded_s = now_s

    def on_decision(self, decision: Decision) -> None:
        if decision.state is State.FAULT and decision.arm_count == self._arm_count:
            self.fault(decision.reason)

    def tick(self, now_s: float) -> bool:
        """Reads the servos and moves them on. Returns whether `positions` is fresh."""
        fresh = False
        try:
            self.positions = self._drive.read()
            self._read_s, fresh = now_s, True
            check_range(self._joints, self.positions)
            self._check_following()
        except NoAnswerError as error:
            if now_s - self._read_s > READING_TIMEOUT_S:
                self.fault(str(error))
        except LarynxNavError as error:
            self.fault(str(error))
        if self._release_owed:
            with suppress(LarynxNavError):
                self.release()
        elif self._stop_owed and fresh:
            self._stop_owed = False
            self._goals = self.positions
            self._write()
        self._step(now_s)
        return fresh

    def _check_following(self) -> None:
        for joint, position, goal in zip(self._joints, self.positions, self._goals, strict=False):
            if self._mode.is_armed and abs(goal - position) > LAG_RAD + 0.1 * joint.max_rate_rad_s:
                raise LarynxNavError(f"{joint.name} does not follow its goal; look for a blockage.")

    def _step(self, now_s: float, command: Positions = ()) -> None:
        elapsed_s, self._stepped_s = min(now_s - self._stepped_s, LONGEST_STEP_S), now_s
        if not self._may_move(now_s):
            self._stop()
            return
        self._command = command or self._command
        wanted = self._command
        if self._mode is Mode.STRAIGHTENING:
            wanted, elapsed_s = (0.0,) * len(self._joints), elapsed_s * STRAIGHTEN_SPEED_SHARE
            if max(map(abs, self.positions)) < NEUTRAL_RAD:
                with suppress(LarynxNavError):
                    self.release()
                return
        if wanted:
            self._moving, self._stop_owed = True, False
            steps = zip(self._joints, self._goals, wanted, strict=True)
            self._goals = tuple(joint.towards(goal, to, elapsed_s) for joint, goal, to in steps)
            self._write()

    def _may_move(self, now_s: float) -> bool:
        if not self._mode.is_armed:
            return False
        since_s, straightening = self._panel.pedal_since_s, self._mode is Mode.STRAIGHTENING
        if since_s is None or not self._panel.pedal_held(now_s):
            self._mode = self._mode if straightening else Mode.ARMED
            self._reason = self._panel.why_not_held(now_s)
            return False
        if now_s - since_s > self._engagement_s:
            self.fault(f"the pedal was down for over {self._engagement_s:g} s; is it stuck?")
        elif not straightening and now_s - self._commanded_s > COMMAND_TIMEOUT_S:
            self.fault("commands stopped; check the controller node")
        else:
            self._mode, self._reason = self._mode if straightening else Mode.ENGAGED, "pedal held"
        return self._mode.is_armed and now_s - self._read_s <= READING_TIMEOUT_S

    def _stop(self) -> None:
        """Holds the last position read, and then the next: the servo has moved on meanwhile."""
        self._command = ()
        if self._moving:
            self._moving, self._stop_owed, self._goals = False, True, self.positions
            self._write()

    def _write(self) -> None:
        goals = zip(self._joints, self._goals, strict=True)
        try:
            self._drive.write(tuple(joint.clamp(goal) for joint, goal in goals))
        except LarynxNavError as error:
            self.fault(str(error))
