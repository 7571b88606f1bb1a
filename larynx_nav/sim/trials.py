"""One seeded trial: calibrate a scope of unknown mechanics from its picture, then intubate."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from larynx_nav.control.hand_eye import Sweep
from larynx_nav.control.steering import Proportional
from larynx_nav.errors import LarynxNavError
from larynx_nav.glottis.detector import GlottisDetector
from larynx_nav.robot import JOINTS, Robot
from larynx_nav.sim.airway import Airway
from larynx_nav.sim.mechanics import Mechanics
from larynx_nav.sim.operator import Operator
from larynx_nav.sim.referee import Outcome, Referee
from larynx_nav.sim.rig import Rig
from larynx_nav.sim.scenes import AirwayScene, Scene
from larynx_nav.sim.world import Start, World

FRAME_PX = (192, 192)  # what the default model shrinks any frame to
BENCH_START = Start(80.0, math.radians(14), 0.8)
BENCH_AIRWAY = Airway(look_seed=1, opening_mm=13.0, breath_depth=0.0)
CALIBRATION_LIMIT_S = 40.0


@dataclass(frozen=True)
class Trial:
    airway: Airway
    mechanics: Mechanics
    start: Start
    feed_mm_s: float

    @classmethod
    def drawn(cls, seed: int, kinematics: str | None = None) -> "Trial":
        rng = np.random.default_rng(seed)
        kinematics = kinematics or list(JOINTS)[seed % len(JOINTS)]
        airway, start, feed_mm_s = Airway.random(rng), Start.random(rng), rng.uniform(5, 20)
        return cls(airway, Mechanics.random(rng, kinematics), start, feed_mm_s)


def calibrate(mechanics: Mechanics, detector: GlottisDetector, bench: Scene | None = None) -> Robot:
    """`calibrate hand-eye`, with the shaft clamped in front of a manikin's larynx."""
    robot = mechanics.robot()
    world = World(bench or AirwayScene(BENCH_AIRWAY), mechanics, BENCH_START, FRAME_PX)
    sweep = Sweep(robot)
    rig = Rig(world, robot, detector, Operator(feed_mm_s=0), sweep)
    while not sweep.done:
        rig.step()
        if world.time_s > CALIBRATION_LIMIT_S:
            raise LarynxNavError(f"The sweep did not finish: {rig.decision.reason}.")
    return replace(robot, hand_eye=sweep.fit())


def intubate(
    trial: Trial,
    robot: Robot,
    detector: GlottisDetector,
    photo: Scene | None = None,
    proportional_gain_hz: float | None = None,
) -> Outcome:
    """With a proportional gain, the yardstick steers instead, and only until it has aligned."""
    world = World(photo or AirwayScene(trial.airway), trial.mechanics, trial.start, FRAME_PX)
    law = Proportional(robot, proportional_gain_hz) if proportional_gain_hz else None
    rig = Rig(world, robot, detector, Operator(0 if photo else trial.feed_mm_s), law)
    referee = Referee(world)
    while not (referee.finished or (law and referee.outcome.aligned_s is not None)):
        rig.step()
        referee.watch(rig.decision, "pedal" in rig.operator.controls.down)
    return referee.outcome


def spread(values: Sequence[float]) -> dict[str, float | None]:
    if not values:
        return dict.fromkeys(("median", "p95", "max"))
    median, p95, worst = np.percentile(values, (50, 95, 100)).round(3).tolist()
    return {"median": median, "p95": p95, "max": worst}


def summarise(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    return {
        "runs": len(outcomes),
        "succeeded": sum(outcome.succeeded for outcome in outcomes),
        "unsafe": sum(outcome.unsafe is not None for outcome in outcomes),
        "advance_shown": sum(outcome.advance_shown for outcome in outcomes),
        "aligned": sum(outcome.aligned_s is not None for outcome in outcomes),
        "time_s": spread([o.time_s for o in outcomes if o.time_s is not None]),
        "align_s": spread([outcome.align_s for outcome in outcomes]),
        "error_deg": spread([o.error_deg for o in outcomes if o.error_deg is not None]),
    }
