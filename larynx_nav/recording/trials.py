"""What happened in each trial of a recording. Each arming begins one."""

import math
from array import array
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from larynx_nav import wire
from larynx_nav.control.status import Decision, State
from larynx_nav.errors import LarynxNavError
from larynx_nav.frames.bags import Bag, open_bag
from larynx_nav.frames.encodings import to_bgr
from larynx_nav.geometry import angle_between_rad
from larynx_nav.target import Target

ALIGNED_DEG, ALIGNED_FOR_S = 3.0, 1.0
KEY_FRAME_PX = 240
FRAME_NS = 40_000_000  # An event comes after the frame that led to it.
MOST_FAULTS = 20
PASSAGE = (State.PASSAGE_SUSPECTED, State.PASSAGE_CONFIRMED)


@dataclass
class Trial:
    """Times run from the first press of the pedal, or without a robot from the first frame."""

    bag: Path
    number: int
    start_ns: int
    events_s: dict[str, float] = field(default_factory=lambda: {"start": 0.0})
    duration_s: float = 0.0
    outcome: str = "no passage"
    overrides: int = 0
    faults: list[str] = field(default_factory=list)
    times_s: "array[float]" = field(default_factory=lambda: array("f"))
    errors_deg: "array[float]" = field(default_factory=lambda: array("f"))  # NaN without a target
    latencies_ms: "array[float]" = field(default_factory=lambda: array("f"))
    key_frames: dict[str, bytes] = field(default_factory=dict)  # JPEGs, by event
    _state: State | None = None
    _within_s: float = math.inf

    def see(self, target: Target, time_s: float) -> None:
        aim = None if target.frozen else target.aim
        error_deg = math.degrees(angle_between_rad(aim)) if aim else math.nan
        self.times_s.append(time_s)
        self.errors_deg.append(error_deg)
        if aim:
            self.events_s.setdefault("first sight", time_s)
        self._within_s = min(self._within_s, time_s) if error_deg < ALIGNED_DEG else math.inf
        if time_s - self._within_s >= ALIGNED_FOR_S:
            self.events_s.setdefault("alignment", self._within_s)

    def decide(self, decision: Decision, latency_s: float | None, time_s: float) -> None:
        state, entered = decision.state, decision.state is not self._state
        self._state, self.duration_s = state, time_s
        self.overrides += entered and state is State.MANUAL
        if latency_s is not None:
            self.latencies_ms.append(1000 * latency_s)
        if state in PASSAGE:
            self.events_s.setdefault("passage", time_s)
            self.outcome = self.outcome if self.outcome == PASSAGE[1].value else state.value
        if entered and state is State.FAULT and len(self.faults) < MOST_FAULTS:
            self.events_s.setdefault("fault", time_s)
            self.faults.append(decision.reason)

    def figures(self) -> dict[str, float | None]:
        errors_deg = np.array(self.errors_deg)[np.isfinite(self.errors_deg)]

        def percentile(values: "array[float] | np.ndarray", rank: float) -> float | None:  # type: ignore[type-arg]
            return float(np.percentile(values, rank)) if len(values) else None

        return {
            "first_sight_s": self.events_s.get("first sight"),
            "alignment_s": self.events_s.get("alignment"),
            "passage_s": self.events_s.get("passage"),
            "error_median_deg": percentile(errors_deg, 50),
            "error_p95_deg": percentile(errors_deg, 95),
            "overrides": self.overrides,
            "faults": len(self.faults),
            "latency_median_ms": percentile(self.latencies_ms, 50),
            "latency_p99_ms": percentile(self.latencies_ms, 99),
        }


def _add_key_frames(bag: Bag, trial: Trial) -> None:
    images = bag.ending("camera/image") + bag.ending("camera/image/compressed")
    for event, time_s in sorted(trial.events_s.items(), key=lambda pair: pair[1]) if images else ():
        at_ns = trial.start_ns + round(time_s * 1e9)
        for _, _, message in bag.messages(images, at_ns - FRAME_NS, at_ns + 10**9):
            pixels = to_bgr(message)
            scale = KEY_FRAME_PX / max(pixels.shape)
            small = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            trial.key_frames[event] = cv2.imencode(".jpg", small)[1].tobytes()
            break


def read_trials(path: Path) -> list[Trial]:
    trials: list[Trial] = []
    trial, arm_count, seen = None, None, False
    with open_bag(path) as bag:
        states, targets = bag.ending("controller/state"), bag.ending("glottis/target")
        if len(states) != 1 or len(targets) != 1:
            raise LarynxNavError(
                f"{path} does not hold one controller/state and one glottis/target; make it with "
                "record:=DIR."
            )
        steered = bool(bag.ending("actuator/state"))
        for topic, time_ns, message in bag.messages(states + targets):
            if topic in targets:
                seen = True
                if trial:
                    trial.see(wire.read_target(message), (time_ns - trial.start_ns) / 1e9)
                continue
            decision = wire.read_decision(message)
            if decision.arm_count != arm_count or decision.state is State.DISARMED:
                trial, arm_count = None, decision.arm_count
            engaged = decision.pedal and decision.state not in (State.DISARMED, State.FAULT)
            if trial is None and (engaged if steered else seen):
                trials.append(trial := Trial(path, len(trials) + 1, time_ns))
            if trial:
                time_s = (time_ns - trial.start_ns) / 1e9
                trial.decide(decision, wire.read_latency_s(message), time_s)
        for trial in trials:
            _add_key_frames(bag, trial)
    if not trials:
        raise LarynxNavError(f"{path} holds no trial: the pedal was never held while armed.")
    return trials
