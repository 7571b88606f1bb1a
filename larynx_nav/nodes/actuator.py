"""Owns the servos, the arming and the fault latch."""

import time
from pathlib import Path
from typing import Any

from larynx_nav import wire
from larynx_nav.control.controls import Controls
from larynx_nav.control.gate import Drive, Gate
from larynx_nav.control.status import GateStatus, Mode
from larynx_nav.errors import LarynxNavError
from larynx_nav.hardware.bus import Bus, open_port
from larynx_nav.hardware.dynamixel import DynamixelDrive, check_round_trip
from larynx_nav.nodes import messages, topics
from larynx_nav.nodes.base import LarynxNode
from larynx_nav.nodes.external import TopicDrive
from larynx_nav.parameters import ActuatorSettings
from larynx_nav.robot import load_robot

TICK_S = 0.02
SIMULATOR_WAIT_S = 30.0


def _simulated_port(link: Path) -> str:
    deadline_s = time.monotonic() + SIMULATOR_WAIT_S
    while not link.exists() and time.monotonic() < deadline_s:
        time.sleep(0.05)
    if link.resolve().parent != Path("/dev/pts"):
        raise LarynxNavError(f"{link} is not the simulator's pseudo-terminal; start the simulator.")
    return str(link)


class ActuatorNode(LarynxNode[ActuatorSettings]):
    def __init__(self) -> None:
        super().__init__("actuator", ActuatorSettings)
        if not self.settings.robot:
            raise LarynxNavError("The actuator needs a calibration; set robot to a robot file.")
        self._robot = robot = load_robot(self.settings.robot)
        self._joints: Any = None
        self._gate = gate = Gate(robot, self._open_drive(), self.settings.engagement_s)
        self._state, self._told = self.advertise(topics.GATE), GateStatus()
        self.listen(topics.JOY, self._on_joy, sole=True, recent=True)
        self.listen(topics.commands_to_gate(robot), self._on_command, sole=True, recent=True)
        self.listen(topics.DECISION, lambda m: gate.on_decision(wire.read_decision(m)), recent=True)
        self.offer("actuator/arm", lambda: gate.arm(time.monotonic()))
        self.offer("actuator/straighten", gate.straighten)
        self.offer("actuator/release", gate.release)
        self.every(TICK_S, self._tick)

    def _open_drive(self) -> Drive:
        robot, link = self._robot, self.settings.simulated_port
        if robot.actuator == "external":
            return TopicDrive(self, robot)
        port = open_port(_simulated_port(Path(link)) if link else robot.port, robot.baud)
        drive = DynamixelDrive(robot, Bus(port))
        self.counts["round_trip_ms"] = round(1000 * check_round_trip(drive), 1)
        self._joints = self.advertise(topics.JOINTS)
        return drive

    def on_trouble(self, cause: str) -> None:
        self._gate.fault(cause)

    def _on_joy(self, message: Any) -> None:
        controls = Controls.from_joy(message.buttons, message.axes, self._robot.buttons)
        self._gate.on_controls(controls, time.monotonic())
        if self._gate.status(time.monotonic()) != self._told:
            self._tell()

    def _on_command(self, message: Any) -> None:
        self._gate.on_command(wire.read_positions(message, self._robot.names), time.monotonic())

    def _tick(self) -> None:
        if self._gate.tick(time.monotonic()) and self._joints:
            self._joints.publish(
                messages.joint_state(self._robot.names, self._gate.positions, self.now())
            )
        self._tell()

    def _tell(self) -> None:
        self._told = status = self._gate.status(time.monotonic())
        self._state.publish(messages.state(status, self.now()))
        if status.mode is Mode.FAULT:
            self.complain(status.reason)

    def close(self) -> None:
        self._gate.release()
        self.get_logger().info("Torque is off.")
