"""The outside world: a camera driver, a joystick driver, and servos on a pseudo-terminal."""

import json
import math
import time
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import cv2

from larynx_nav.arrays import Array
from larynx_nav.control.status import Decision
from larynx_nav.files import write_bytes
from larynx_nav.frames.optics import Optics
from larynx_nav.nodes import messages, topics
from larynx_nav.nodes.base import LarynxNode
from larynx_nav.parameters import SimulatorSettings
from larynx_nav.robot import load_robot
from larynx_nav.shipped import SIM_ROBOT
from larynx_nav.sim.mechanics import Mechanics
from larynx_nav.sim.operator import Operator
from larynx_nav.sim.referee import Referee
from larynx_nav.sim.scenes import AirwayScene
from larynx_nav.sim.terminal import ServoTerminal
from larynx_nav.sim.trials import BENCH_AIRWAY, BENCH_START, Trial
from larynx_nav.sim.world import World
from larynx_nav.wire import read_decision, read_latency_s

RELEASE_WAIT_S = 2.0
LINGER_S = 2.0


class SimulatorNode(LarynxNode[SimulatorSettings]):
    def __init__(self) -> None:
        super().__init__("simulator", SimulatorSettings)
        cv2.setNumThreads(0)
        settings = self.settings
        self.robot = load_robot(settings.robot or SIM_ROBOT)
        mechanics, trial = Mechanics.typical(self.robot.kinematics), Trial.drawn(settings.seed)
        airway, start = trial.airway, replace(trial.start, off_rad=math.radians(settings.start_deg))
        if settings.calibrate:
            airway, start = BENCH_AIRWAY, BENCH_START
        size_px = (settings.width_px, settings.height_px)
        self.world = World(AirwayScene(airway), mechanics, start, size_px)
        self._optics = Optics.from_fov(*size_px, mechanics.fov_deg)
        self._operator, self._referee = Operator(settings.feed_mm_s), Referee(self.world)
        self._decision: Decision | None = None
        self._seeing, self._reported, self._ended_s = False, False, math.inf
        self._image, self._info = map(self.advertise, (topics.SOURCE_IMAGE, topics.SOURCE_INFO))
        self._joy = (
            self.advertise(topics.JOY)
            if settings.operator and not self.robot.buttons.device
            else None
        )
        self.listen(topics.DECISION, self._on_decision)
        self._stepped_s = time.monotonic()
        self.world_timers = [
            self.every(1 / 60, self._step),
            self.every(1 / settings.rate_hz, self._publish_frame),
        ]
        self._terminal = ServoTerminal(
            self.world.chain, Path(settings.port) if settings.port else None
        )

    def _on_decision(self, message: Any) -> None:
        self._decision = read_decision(message)
        # Like a person, the operator waits for the display to come alive before arming.
        self._seeing = self._seeing or read_latency_s(message) is not None
        if self._seeing:
            self._operator.show(self._decision, self.world.time_s)

    def _step(self) -> None:
        world, operator, now_s = self.world, self._operator, time.monotonic()
        world.advance(min(now_s - self._stepped_s, 0.1), operator.feed_mm_s, operator.roll_rad_s)
        self._stepped_s = now_s
        operator.act(world.time_s)
        if self._joy is None:
            return
        self._joy.publish(messages.joy(operator.controls, self.robot.buttons, self.now()))
        self._referee.watch(self._decision, "pedal" in operator.controls.down)
        if self._referee.finished and self._ended_s == math.inf:
            self._ended_s, outcome = now_s, self._referee.outcome
            self.get_logger().info(outcome.failure or "The tip passed between the folds untouched.")
        if not self._reported and now_s - self._ended_s > LINGER_S:
            self._write_summary()
            self._reported = True

    def _publish_frame(self) -> None:
        pixels = self.world.frame()
        self.send(pixels, messages.header(time.time_ns(), messages.OPTICAL_FRAME))

    def send(self, pixels: Array, stamp: Any) -> None:
        self._info.publish(messages.camera_info(self._optics, stamp))
        self._image.publish(messages.image(pixels, stamp))

    def close(self) -> None:
        # Real servos outlive the software, so these stay until the actuator has released them.
        chain, deadline_s = self.world.chain, time.monotonic() + RELEASE_WAIT_S
        while chain.torque_on and time.monotonic() < deadline_s:
            time.sleep(0.02)
        time.sleep(0.3)
        self._terminal.close()
        self.get_logger().info(f"The servos' torque is {'ON' if chain.torque_on else 'off'}.")
        self._write_summary()

    def _write_summary(self) -> None:
        if self.settings.summary:
            torque_on = self.world.chain.torque_on
            summary = {"version": 1, **asdict(self._referee.outcome), "torque_on": torque_on}
            write_bytes(Path(self.settings.summary), json.dumps(summary, indent=2).encode())
