"""Turns targets into commands and an instruction for the operator."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from larynx_nav import wire
from larynx_nav.control.controller import Controller
from larynx_nav.control.controls import Controls
from larynx_nav.control.guide import Guide
from larynx_nav.control.hand_eye import Sweep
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
        self._sweep = Sweep(robot) if robot and self.settings.calibrate else None
        self._core = self._steer(robot) if robot else Guide(self.settings)
        self._lateness, self._logged = Lateness(), State.GUIDING
        self._state = self.advertise(topics.DECISION)
        self.listen(topics.TARGET, self._on_target, sole=True, recent=robot is not None)
        self.offer("controller/confirm_passage", self._core.confirm_passage)
        self.every(TICK_S, self._tick)

    def _steer(self, robot: Robot) -> Controller:
        core = Controller(robot, self.settings, self._sweep)

        def on_joints(message: Any) -> None:
            if set(robot.names) & set(message.name):  # Other robots may share joint_states.
                core.on_positions(wire.read_positions(message, robot.names), time.monotonic())

        def on_joy(message: Any) -> None:
            controls = Controls.from_joy(message.buttons, message.axes, robot.buttons)
            core.on_controls(controls, time.monotonic())

        def on_gate(message: Any) -> None:
            core.on_gate(wire.read_gate(message), time.monotonic())

        self.listen(topics.JOINTS, on_joints, recent=True)
        self.listen(topics.JOY, on_joy, sole=True, recent=True)
        self.listen(topics.GATE, on_gate, sole=True, recent=True)
        self._command = self.advertise(topics.commands_to_gate(robot))
        return core

    def on_trouble(self, cause: str) -> None:
        if isinstance(self._core, Controller):
            self._core.fault(cause)

    def _on_target(self, message: Any) -> None:
        age_s = time.time() - wire.stamp_s(message)
        self.counts["frame_age_ms"] = round(age_s * 1000, 1)
        # A bag may be played at any speed, and without a robot nothing depends on its timing.
        late_s = (
            self._lateness.excess_s(age_s)
            if self._robot or abs(age_s) < MAX_STAMP_OFFSET_S
            else 0.0
        )
        self._core.on_target(wire.read_target(message), time.monotonic() - late_s)
        self._tick()

    def _tick(self) -> None:
        decision, stamp = self._core.tick(time.monotonic()), self.now()
        if self._robot and self._core.command:
            self._command.publish(
                messages.joint_state(self._robot.names, self._core.command, stamp)
            )
        if self._sweep and decision.state is State.STEERING:
            decision = replace(
                decision, reason="calibrating; keep still", instruction=Instruction.HOLD
            )
        self._state.publish(messages.state(decision, stamp))
        self._log(decision)
        self.finished = bool(self._sweep and self._sweep.done)

    def _log(self, decision: Decision) -> None:
        if decision.state is not self._logged and self._robot:
            self.get_logger().info(f"{decision.state.value}: {decision.reason}")
        self._logged = decision.state

    def close(self) -> None:
        if self._robot and self._sweep and self._sweep.done:
            save_robot(replace(self._robot, hand_eye=self._sweep.fit()), Path(self.settings.robot))
