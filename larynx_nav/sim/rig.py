"""The whole steering path in one process and in simulated time, with no ROS between its parts."""

from larynx_nav.arrays import Array
from larynx_nav.control.controller import Controller
from larynx_nav.control.gate import Gate
from larynx_nav.control.status import Decision, State
from larynx_nav.control.steering import Law
from larynx_nav.frames.optics import Optics
from larynx_nav.frames.scope import View
from larynx_nav.glottis.detector import GlottisDetector
from larynx_nav.glottis.stream import GlottisStream
from larynx_nav.hardware.bus import Bus
from larynx_nav.hardware.dynamixel import DynamixelDrive
from larynx_nav.parameters import ActuatorSettings, ControllerSettings, GlottisSettings
from larynx_nav.robot import Robot
from larynx_nav.sim.operator import Operator
from larynx_nav.sim.world import World

TICK_S = 1 / 60
TICKS_PER_FRAME = 2


class Rig:
    def __init__(
        self,
        world: World,
        robot: Robot,
        detector: GlottisDetector,
        operator: Operator,
        law: Law | None = None,
    ) -> None:
        self.world, self.operator = world, operator
        drive = DynamixelDrive(robot, Bus(world.chain))
        self.gate = Gate(robot, drive, ActuatorSettings.engagement_s)
        self.controller = Controller(robot, ControllerSettings(), law)
        self._stream = GlottisStream(detector, GlottisSettings.confirm_frames)
        self.decision = Decision(State.DISARMED, "starting")
        self._ticks = 0

    def _see(self, pixels: Array, now_s: float) -> None:
        optics = Optics.from_fov(pixels.shape[1], pixels.shape[0], self.world.mechanics.fov_deg)
        detection = self._stream(View.of_picture(pixels, optics), now_s, now_s)
        self.controller.on_target(detection.target, now_s)

    def step(self) -> None:
        world, gate, controller = self.world, self.gate, self.controller
        world.chain.advance(TICK_S)
        world.advance(TICK_S, self.operator.feed_mm_s, self.operator.roll_rad_s)
        now_s = world.time_s
        if gate.tick(now_s):
            controller.on_positions(gate.positions, now_s)
        self.operator.act(now_s)
        gate.on_controls(self.operator.controls, now_s)
        controller.on_controls(self.operator.controls, now_s)
        controller.on_gate(gate.status(now_s), now_s)
        self._ticks += 1
        # Frames are the costly part, and nothing uses them before arming.
        if self._ticks % TICKS_PER_FRAME == 0 and self.decision.state is not State.DISARMED:
            self._see(world.frame(), now_s)
        self.decision = controller.tick(now_s)
        if controller.command:
            gate.on_command(controller.command, now_s)
        gate.on_decision(self.decision)
        self.operator.show(self.decision, now_s)
