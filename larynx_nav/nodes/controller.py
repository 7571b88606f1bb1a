"""Turns targets into commands and an instruction for the operator."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from larynx_nav import wire
from larynx_nav.control.controls import Controls
from larynx_nav.control.journal import Journal, build_core
from larynx_nav.control.lateness import Lateness
from larynx_nav.control.status import Decision, Instruction, State
from larynx_nav.nodes import messages, topics
from larynx_nav.nodes.base import MAX_STAMP_OFFSET_S, LarynxNode
from larynx_nav.parameters import ControllerSettings
from larynx_nav.robot import Robot, load_robot, save_robot

TICK_S = 0.02


class ControllerNode(LarynxNode[ControllerSettings]):
    def __init__(self) -> None:
        super().__init__("controller", ControllerSettings)
        self._robot = robot = load_robot(self.settings.robot) if self.settings.robot else None
        self._core, self._sweep = build_core(robot, self.settings)
        self._journal = Journal(self._core, self.settings.journal)
        self._lines = self.advertise(topics.JOURNAL) if self.settings.journal else None
        self._lateness, self._logged = Lateness(), State.GUIDING
        self._state = self.advertise(topics.DECISION)
        self.listen(topics.TARGET, self._on_target, sole=True, recent=robot is not None)
        if robot:
            self._connect(robot)
        self.offer("controller/confirm_passage", lambda: self._journal.tell("confirm_passage"))
        self._timer = self.every(TICK_S, self._tick)

    def _connect(self, robot: Robot) -> None:
        def tell(method: str, value: Any) -> None:
            self._journal.tell(method, value, time.monotonic())

        def on_joints(message: Any) -> None:
            if set(robot.names) & set(message.name):  # Other robots may share joint_states.
                tell("on_positions", wire.read_positions(message, robot.names))

        def on_joy(message: Any) -> None:
            tell("on_controls", Controls.from_joy(message.buttons, message.axes, robot.buttons))

        self.listen(topics.JOINTS, on_joints, recent=True)
        self.listen(topics.JOY, on_joy, sole=True, recent=True)
        self.listen(
            topics.GATE, lambda m: tell("on_gate", wire.read_gate(m)), sole=True, recent=True
        )
        self._command = self.advertise(topics.commands_to_gate(robot))

    def on_trouble(self, cause: str) -> None:
        if self._robot:
            self._journal.tell("fault", cause)

    def _on_target(self, message: Any) -> None:
        frame_s = wire.stamp_s(message)
        age_s = time.time() - frame_s
        self.counts["frame_age_ms"] = round(age_s * 1000, 1)
        # A bag may be played at any speed, and without a robot nothing depends on its timing.
        timely = self._robot or abs(age_s) < MAX_STAMP_OFFSET_S
        late_s = self._lateness.excess_s(age_s) if timely else 0.0
        self._journal.tell("on_target", wire.read_target(message), time.monotonic() - late_s)
        self._tick(frame_s if timely else None)
        self._timer.reset()

    def _tick(self, frame_s: float | None = None) -> None:
        now_s = time.monotonic()
        shown = decision = self._core.tick(now_s)
        stamp = self.now()
        if self._robot and self._core.command:
            self._command.publish(
                messages.joint_state(self._robot.names, self._core.command, stamp)
            )
        if self._sweep and decision.state is State.STEERING:
            shown = replace(
                decision, reason="calibrating; keep still", instruction=Instruction.HOLD
            )
        self._state.publish(messages.state(shown, stamp, frame_s))
        if self._lines:
            self._lines.publish(topics.JOURNAL.type(data=self._journal.line(now_s, decision)))
        self._log(shown)
        self.finished = bool(self._sweep and self._sweep.done)

    def _log(self, decision: Decision) -> None:
        if decision.state is not self._logged and self._robot:
            self.get_logger().info(f"{decision.state.value}: {decision.reason}")
        self._logged = decision.state

    def close(self) -> None:
        if self._robot and self._sweep and self._sweep.done:
            save_robot(replace(self._robot, hand_eye=self._sweep.fit()), Path(self.settings.robot))
