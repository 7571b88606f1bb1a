"""The state machine between what is seen and what is commanded. No I/O, and no clock of its own."""

import math
from dataclasses import replace

import numpy as np

from larynx_nav.control.controls import Controls, Panel
from larynx_nav.control.gate import LONGEST_STEP_S
from larynx_nav.control.kinematics import mount, roll_needed_rad
from larynx_nav.control.status import Decision, GateStatus, Instruction, Mode, Positions, State
from larynx_nav.control.steering import Law, Steering
from larynx_nav.control.watch import NOT_OPEN, Watch
from larynx_nav.errors import LarynxNavError
from larynx_nav.parameters import ControllerSettings
from larynx_nav.robot import Robot
from larynx_nav.target import REASONS, Sight, Target

ACTUATOR_TIMEOUT_S = 0.25
CAMERA_LOST_S = 1.0
STICK_LINGER_S = 0.5
FORGET_S = 0.3
SETTLED_SHARE = 0.04  # of the opening's width
MISMATCH = (
    "the servos moved but the picture did not follow: a frozen or mirrored picture, a slipped "
    "coupling, or the tip against tissue"
)


class Controller:
    def __init__(self, robot: Robot, settings: ControllerSettings, law: Law | None = None) -> None:
        if law is None and robot.hand_eye is None:
            raise LarynxNavError(
                "The robot file has no hand_eye section; run 'larynx-nav calibrate hand-eye'."
            )
        self._robot, self._law = robot, law or Steering(robot)
        self._to_tip = mount(robot.hand_eye) if robot.hand_eye else np.eye(3)
        self._handedness = float(np.sign(np.linalg.det(self._to_tip)))
        self._watch, self._panel = Watch(settings), Panel()
        self._gate: GateStatus | None = None
        self._positions: Positions = ()
        self._gate_s = self._measured_s = self._stick_s = self._ticked_s = -math.inf
        self._armed_s = -math.inf
        self._fault = ""
        self._passage: State | None = None
        self._moving = False
        self.command: Positions = ()

    def fault(self, cause: str) -> None:
        if self._gate and self._gate.mode.is_armed:
            self._fault = self._fault or cause

    def on_target(self, target: Target, seen_s: float) -> None:
        self._watch.update(target, seen_s)
        if target.sight is Sight.INVALID:
            self.fault(REASONS[Sight.INVALID])
        if target.sight is Sight.UNCONFIRMED or self._watch.lost_for_s() > FORGET_S:
            self._law.forget()
        elif (sighting := self._watch.sighting) and not target.frozen:
            self._law.see(sighting)

    def on_positions(self, positions: Positions, now_s: float) -> None:
        if len(positions) != len(self._robot.joints) or not all(map(math.isfinite, positions)):
            self.fault("joint_states did not hold one finite position per joint")
            return
        self._positions, self._measured_s = positions, now_s
        self._law.measure(positions, now_s)

    def on_controls(self, controls: Controls, now_s: float) -> None:
        if not math.isfinite(sum(controls.stick)):
            self.fault("the stick's position is not finite")
            controls = replace(controls, stick=(0.0, 0.0))
        if "confirm" in self._panel.update(controls, now_s) and self._passage:
            self.confirm_passage()

    def on_gate(self, status: GateStatus, now_s: float) -> None:
        before, self._gate, self._gate_s = self._gate, status, now_s
        if before is None:
            self.fault("the controller restarted while armed")
        elif status.arm_count != before.arm_count:
            self._fault, self._passage, self._armed_s, self.command = "", None, now_s, ()
            self._watch.restart()
            self._law.forget()

    def confirm_passage(self) -> None:
        if self._passage is None:
            raise LarynxNavError("No passage is suspected, so there is nothing to confirm.")
        self._passage = State.PASSAGE_CONFIRMED

    def tick(self, now_s: float) -> Decision:
        """Decides, and leaves the servos' goals in `command`."""
        elapsed_s, self._ticked_s = min(now_s - self._ticked_s, LONGEST_STEP_S), now_s
        gate = self._gate or GateStatus(reason="waiting for the actuator node")
        self._look_for_faults(now_s)
        decision, wanted = self._decide(gate, now_s, elapsed_s)
        # Holding means one fixed goal: following the measured position would let a load creep.
        following = gate.mode not in (Mode.ARMED, Mode.ENGAGED)
        if (self._moving and not wanted) or following or not self.command:
            self.command = self._clamped(self._positions)
        self._moving = bool(wanted)
        if wanted:
            steps = zip(self._robot.joints, self.command, wanted, strict=True)
            self.command = tuple(joint.towards(old, new, elapsed_s) for joint, old, new in steps)
        return replace(decision, arm_count=gate.arm_count, pedal=gate.pedal)

    def _clamped(self, positions: Positions) -> Positions:
        return tuple(j.clamp(p) for j, p in zip(self._robot.joints, positions, strict=False))

    def _look_for_faults(self, now_s: float) -> None:
        if now_s - self._gate_s > ACTUATOR_TIMEOUT_S:
            self.fault("the actuator node went silent")
        if now_s - max(self._measured_s, self._armed_s) > ACTUATOR_TIMEOUT_S:
            self.fault("joint_states went silent")
        if now_s - max(self._watch.live_s, self._armed_s) > CAMERA_LOST_S:
            self.fault(f"{self._watch.why_blind(now_s)}; check the camera and the glottis node")

    def _decide(
        self, gate: GateStatus, now_s: float, elapsed_s: float
    ) -> tuple[Decision, Positions]:
        if gate.mode is Mode.FAULT or self._fault:
            cause = gate.reason if gate.mode is Mode.FAULT else self._fault
            return Decision(State.FAULT, cause, Instruction.STOP), ()
        if gate.mode is Mode.DISARMED:
            return Decision(State.DISARMED, gate.reason, Instruction.ARM), ()
        engaged = gate.pedal and self._panel.pedal_held(now_s) and bool(self.command)
        if gate.mode is Mode.STRAIGHTENING:
            instruction = Instruction.HOLD if engaged else Instruction.PRESS_PEDAL
            return Decision(State.STRAIGHTENING, gate.reason, instruction), ()
        if self._passage is None and self._watch.passage_suspected():
            self._passage = State.PASSAGE_SUSPECTED
        blind = self._watch.why_blind(now_s)
        if engaged and not blind and any(stick := self._panel.stick(now_s)):
            self._stick_s = now_s
            self._law.forget()
            return Decision(State.MANUAL, "the stick is steering"), self._by_stick(stick, elapsed_s)
        if self._passage:
            return self._after_passage(self._passage, blind), ()
        if not engaged:
            self._law.forget()  # With the pedal up, the hand moves the picture as it likes.
            reason = self._panel.why_not_held(now_s) if gate.pedal else gate.reason
            return Decision(State.READY, reason, Instruction.PRESS_PEDAL), ()
        if hindrance := self._watch.why_not_steer(now_s):
            return Decision(State.HOLDING, hindrance), ()
        if now_s - self._stick_s < STICK_LINGER_S:
            return Decision(State.MANUAL, "the stick was just let go"), ()
        if self._law.mismatch:
            self.fault(MISMATCH)
            return Decision(State.FAULT, MISMATCH, Instruction.STOP), ()
        slack_rad = SETTLED_SHARE * self._watch.target.opening_rad
        return self._while_steering(now_s), self._law.wanted(self.command, elapsed_s, slack_rad)

    def _after_passage(self, state: State, blind: str | None) -> Decision:
        if blind or (self._watch.target.aim and not self._watch.is_open):
            return Decision(state, blind or NOT_OPEN)
        if state is State.PASSAGE_SUSPECTED and self._watch.is_open:
            return Decision(state, "a glottis is in view again; arm to steer", Instruction.ARM)
        if state is State.PASSAGE_SUSPECTED:
            reason = "a close target vanished; confirm, or arm again to steer"
            return Decision(state, reason, Instruction.CHECK)
        return Decision(state, "only the stick steers now")

    def _while_steering(self, now_s: float) -> Decision:
        if self._watch.may_advance(self._law.error_rad(), now_s):
            return Decision(State.STEERING, "aligned on an open glottis", Instruction.ADVANCE)
        goal = self._law.goal
        if self._robot.kinematics == "bend" and goal is not None:
            allowed_rad = self._watch.tolerance_rad / 2 if self._watch.is_open else math.radians(3)
            if self._law.off_plane_rad() > allowed_rad:
                roll_rad = self._law.roll_hint_rad()
                way = Instruction.ROLL_RIGHT if roll_needed_rad(goal) > 0 else Instruction.ROLL_LEFT
                return Decision(State.STEERING, "off the bending plane", way, roll_rad)
        if self._law.stalled:
            return Decision(State.STEERING, "too close to aim; draw back or use the stick")
        return Decision(State.STEERING, "aiming" if self._watch.is_open else NOT_OPEN)

    def _by_stick(self, stick: tuple[float, float], elapsed_s: float) -> Positions:
        """A four-way tip moves as the picture looks. Otherwise up bends, and right rolls."""
        right, up = stick
        to_tip = self._to_tip
        if self._robot.kinematics == "bend_bend":
            side, down, _ = np.clip(to_tip @ (right, -up, 0), -1, 1)
            speeds = (-down, side)
        else:
            speeds = (up * math.copysign(1, to_tip[1, 1]), right * self._handedness)
        steps = zip(self._robot.joints, self.command, speeds, strict=False)
        return tuple(float(c + s * joint.max_rate_rad_s * elapsed_s) for joint, c, s in steps)
