"""The controller and the gate on emulated servos, with targets handed in, in simulated time."""

from dataclasses import replace

from larynx_nav.control.controller import Controller
from larynx_nav.control.controls import Controls
from larynx_nav.control.gate import Gate
from larynx_nav.geometry import turned_towards
from larynx_nav.hardware.bus import Bus
from larynx_nav.hardware.dynamixel import DynamixelDrive
from larynx_nav.parameters import ControllerSettings
from larynx_nav.sim.mechanics import Mechanics
from larynx_nav.sim.servos import ServoChain
from larynx_nav.target import Sight, Target

STEP_S = 0.02


def target_at(x_rad, y_rad=0.0, sight=Sight.OPEN, size_rad=0.4):
    ray = tuple(turned_towards(x_rad, y_rad)[:, 2])
    is_open = sight is Sight.OPEN
    return Target(sight, 0.9, ray if is_open else None, ray, 0.4 * size_rad * is_open, size_rad)


class BenchTop:
    def __init__(self, kinematics="bend_bend"):
        mechanics = Mechanics.typical(kinematics)
        self.robot = replace(
            mechanics.robot(), hand_eye=replace(mechanics.truth, camera_roll_rad=0)
        )
        self.chain = ServoChain(joint.servo_id for joint in self.robot.joints)
        self.gate = Gate(self.robot, DynamixelDrive(self.robot, Bus(self.chain)), engagement_s=10)
        self.controller = Controller(self.robot, ControllerSettings())
        self.now_s, self.controls, self.target, self.rogue = 0.0, Controls(), Target(), None
        self.commanding = True

    @property
    def positions(self):
        return [servo.position_rad for servo in self.chain.servos]

    def hold(self, *buttons, stick=(0.0, 0.0), for_s=0.06):
        self.controls = Controls(frozenset(buttons), stick)
        return self.run(for_s)

    def engage(self, target=None):
        self.target = target or self.target
        for buttons in ((), ("arm",), (), ("pedal",)):
            self.hold(*buttons)
        return self

    def run(self, duration_s):
        """`controls` or `target` of None is silence, and `rogue` replaces the commands."""
        gate, controller = self.gate, self.controller
        for _ in range(round(duration_s / STEP_S)):
            self.now_s += STEP_S
            self.chain.advance(STEP_S)
            if gate.tick(self.now_s):
                controller.on_positions(gate.positions, self.now_s)
            if self.controls:
                gate.on_controls(self.controls, self.now_s)
                controller.on_controls(self.controls, self.now_s)
            controller.on_gate(gate.status(self.now_s), self.now_s)
            if self.target:
                controller.on_target(self.target, self.now_s)
            self.decision = controller.tick(self.now_s)
            if self.commanding and controller.command:
                gate.on_command(self.rogue or controller.command, self.now_s)
            gate.on_decision(self.decision)
        return self.decision

    def is_still(self):
        self.run(0.1)
        before = self.positions
        self.run(0.3)
        return max(abs(a - b) for a, b in zip(before, self.positions, strict=True)) < 0.002
