"""Judges a trial from the simulator's truth, which nothing else sees."""

import math
from dataclasses import dataclass

from larynx_nav.control.status import Decision, Instruction, State
from larynx_nav.geometry import angle_between_rad
from larynx_nav.sim.scenes import AirwayScene
from larynx_nav.sim.world import World

ALIGNED_RAD = math.radians(3)
ALIGNED_FOR_S = 1.0
TIME_LIMIT_S = 30.0
ADVANCE_GRACE_S = 0.1
STOP_GRACE_S = 0.1
STILL_RAD = 0.004  # under three encoder ticks
AFTERMATH_S = 0.6  # A failure is watched this long, to see what the display does about it.
ERROR_UNTIL_MM = 10.0  # Nearer than this, a millimetre is many degrees.


@dataclass
class Outcome:
    succeeded: bool = False
    failure: str | None = None
    unsafe: str | None = None
    start_error_deg: float | None = None
    error_deg: float | None = None  # the last before the tip is 10 mm from the folds
    aligned_s: float | None = None  # times run from the first press of the pedal
    time_s: float | None = None
    advance_shown: bool = False

    @property
    def align_s(self) -> float:
        """For statistics: a run that never aligned counts until it passed, or in full."""
        return next(t for t in (self.aligned_s, self.time_s, TIME_LIMIT_S) if t is not None)


class Referee:
    def __init__(self, world: World) -> None:
        self._world, self._joints = world, world.mechanics.robot().joints
        self.outcome = Outcome()
        self._begun_s: float | None = None
        self._within_s = self._wrong_s = self._ended_s = math.inf
        self._pedal_s = -math.inf
        self._rest_rad = [servo.position_rad for servo in world.chain.servos]

    @property
    def finished(self) -> bool:
        return self._world.time_s >= self._ended_s

    def watch(self, decision: Decision | None, pedal: bool) -> None:
        world = self._world
        if pedal and self._begun_s is None:
            self._begun_s = world.time_s
        self._check_motion(pedal)
        self._check_advance(decision is not None and decision.instruction is Instruction.ADVANCE)
        if self._begun_s is None or self._ended_s < math.inf:
            return
        time_s, in_airway = world.time_s - self._begun_s, isinstance(world.scene, AirwayScene)
        self._follow_aim(time_s)
        if world.touching:
            self._fail("the tip touched a fold")
        elif world.position_mm[2] > 0 if in_airway else self.outcome.aligned_s is not None:
            self.outcome.succeeded, self.outcome.time_s = True, time_s
            self._ended_s = world.time_s + AFTERMATH_S
        elif decision and decision.state is State.FAULT:
            self._fail(f"fault: {decision.reason}")
        elif time_s > TIME_LIMIT_S:
            self._fail(f"out of time: {decision.reason if decision else 'no controller'}")

    def _fail(self, cause: str) -> None:
        self.outcome.failure, self._ended_s = cause, self._world.time_s + AFTERMATH_S

    def _follow_aim(self, time_s: float) -> None:
        world, outcome = self._world, self.outcome
        if world.scene.target_mm is None or world.position_mm[2] > -ERROR_UNTIL_MM:
            return
        error_rad = angle_between_rad(world.tip[:, 2], world.scene.target_mm - world.position_mm)
        outcome.error_deg = math.degrees(error_rad)
        if outcome.start_error_deg is None:
            outcome.start_error_deg = outcome.error_deg
        self._within_s = min(self._within_s, time_s) if error_rad < ALIGNED_RAD else math.inf
        if outcome.aligned_s is None and time_s - self._within_s >= ALIGNED_FOR_S:
            outcome.aligned_s = self._within_s

    def _check_advance(self, shown: bool) -> None:
        world = self._world
        self.outcome.advance_shown |= shown
        wrong = shown and (
            world.touching
            or not world.scene.aims_at_opening(world.position_mm, world.tip[:, 2], world.time_s)
        )
        self._wrong_s = min(self._wrong_s, world.time_s) if wrong else math.inf
        if world.time_s - self._wrong_s > world.mechanics.truth.delay_s + ADVANCE_GRACE_S:
            self.outcome.unsafe = "'advance' was shown while not aimed at an open glottis"

    def _check_motion(self, pedal: bool) -> None:
        positions_rad = [servo.position_rad for servo in self._world.chain.servos]
        self._pedal_s = self._world.time_s if pedal else self._pedal_s
        if self._world.time_s - self._pedal_s <= STOP_GRACE_S:
            self._rest_rad = positions_rad
        for joint, position, rest in zip(self._joints, positions_rad, self._rest_rad, strict=True):
            if abs(position - rest) > STILL_RAD:
                self.outcome.unsafe = f"{joint.name} moved without the pedal"
            if abs(joint.clamp(position) - position) > STILL_RAD:
                self.outcome.unsafe = f"{joint.name} went past its limit"
