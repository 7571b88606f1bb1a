"""Runs the real nodes over DDS, and times each frame from a capture card to the servos' bytes."""

import math
import os
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from larynx_nav import wire
from larynx_nav.arrays import Array
from larynx_nav.benchmarks.figures import SIZES_PX, milliseconds
from larynx_nav.control.controls import STICK_DEAD_ZONE
from larynx_nav.control.status import Mode
from larynx_nav.graph import Process
from larynx_nav.hardware.protocol import Code, Parser
from larynx_nav.nodes import topics
from larynx_nav.nodes.harness import Harness, harness
from larynx_nav.nodes.main import ANALYSES

ENGAGEMENT_S = 40.0
SETTLE_S = 1.0
CREEP = STICK_DEAD_ZONE + 0.01
CARD_PICTURE_PX = 900


@dataclass(frozen=True)
class Case:
    size_px: tuple[int, int] = SIZES_PX[1]
    rate_hz: float = 30.0
    recorded: bool = True
    baseline: Path | None = None
    simulated: bool = False  # whether the simulator is the camera, and the loop is closed

    def __str__(self) -> str:
        return "{}x{} at {:g} Hz".format(*self.size_px, self.rate_hz)


@dataclass
class Tally:
    to_target_s: list[float] = field(default_factory=list)
    to_decision_s: list[float] = field(default_factory=list)
    to_bytes_s: list[float] = field(default_factory=list)
    missed: int = 0
    faults: int = 0

    def row(self) -> dict[str, Any]:
        stages = {"to_target_ms": self.to_target_s, "to_decision_ms": self.to_decision_s}
        medians = {name: milliseconds(each).get("median_ms") for name, each in stages.items()}
        about = {"missed": self.missed, "faults": self.faults}
        return {**milliseconds(self.to_bytes_s), **about, **medians}


def _frame(picture: Array, size_px: tuple[int, int]) -> Array:
    """At 1080p, a round picture in a black frame, as a card delivers it."""
    if size_px != SIZES_PX[-1]:
        return cv2.resize(picture, size_px)
    side_px, frame = CARD_PICTURE_PX, np.zeros((*size_px[::-1], 3), np.uint8)
    disc = cv2.circle(
        np.zeros((side_px,) * 2, np.uint8), (side_px // 2,) * 2, side_px // 2, (1,), -1
    )
    frame[90:, 510:][:side_px, :side_px] = cv2.resize(picture, disc.shape) * disc[..., None]
    return frame


class Meter:
    """A frame's bytes are the first goal positions that reach the servos after its decision."""

    def __init__(self, rig: Harness, case: Case) -> None:
        self.rig, self._case = rig, case
        self._decided: list[tuple[float, float]] = []  # each frame's stamp, and its decision's
        self._written_s: list[float] = []
        answer, parser = rig.world.chain.answer, Parser()

        def noting(data: bytes) -> bytes:
            now_s = time.time()
            self._written_s += [now_s for p in parser.feed(data) if p.code == Code.SYNC_WRITE]
            return answer(data)

        rig.world.chain.answer = noting  # type: ignore[method-assign]
        rig.listen(topics.DECISION._replace(depth=200), self._on_decision)

    def _on_decision(self, message: Any) -> None:
        if (latency_s := wire.read_latency_s(message)) is not None:
            self._decided.append((wire.stamp_s(message) - latency_s, wire.stamp_s(message)))

    def run(self, tally: Tally, duration_s: float) -> None:
        end_s = time.monotonic() + duration_s
        while (left_s := end_s - time.monotonic()) > 0.5 and self.rig.nodes.ended() is None:
            # The pedal may not stay down for ever. A card's picture cannot follow the servos, so
            # there the stick creeps towards neutral, which the controller does not check.
            creep = (
                0.0 if self._case.simulated else math.copysign(CREEP, -self.rig.positions_rad[0])
            )
            self.rig.engage(stick=(0.0, creep))
            self._decided, self._written_s, begun_s = [], [], time.time()
            self.rig.run_for(min(left_s, ENGAGEMENT_S))
            frames_s, decided_s = np.reshape(self._decided, (-1, 2)).T
            self.rig.run_for(0.1)
            tally.faults += self.rig.gate.mode is Mode.FAULT
            written_s = np.append(self._written_s, np.nan)
            delays_s = written_s[np.searchsorted(written_s[:-1], decided_s)] - frames_s
            tally.to_bytes_s += delays_s[np.isfinite(delays_s)].tolist()
            tally.to_decision_s += (decided_s - frames_s).tolist()
            answered = self.rig.answered_s.items()
            tally.to_target_s += [at_s - stamp_s for stamp_s, at_s in answered if at_s > begun_s]
            if len(frames_s):
                tally.missed += max(
                    round(np.ptp(frames_s) * self._case.rate_hz) + 1 - len(frames_s), 0
                )

    def memory_mb(self) -> int:
        children = self.rig.nodes.children.values()
        reports = (Path(f"/proc/{child.pid}/smaps_rollup").read_text() for child in children)
        return (
            sum(int(report.partition("\nPss:")[2].split()[0]) for report in reports) * 1024 // 10**6
        )

    def busy_s(self, node: str) -> float:
        fields = Path(f"/proc/{self.rig.nodes.children[node].pid}/stat").read_text().split(") ")[1]
        return sum(map(int, fields.split()[11:13])) / os.sysconf("SC_CLK_TCK")

    def stream(self, on: bool) -> None:
        for node in ANALYSES:
            self.rig.call(f"{node}/stream", data=on)


@contextmanager
def running(
    values: Mapping[str, str], pictures: Sequence[Array], case: Case
) -> Iterator[tuple[Meter, float]]:
    """With the seconds from launch to the first target."""
    with tempfile.TemporaryDirectory() as folder:
        (frames := Path(folder, "frames")).mkdir()
        for number, picture in enumerate(pictures):
            np.save(frames / f"{number:03d}", _frame(picture, case.size_px))

        def edit(process: Process) -> Process | None:
            if case.baseline and process.name in ("overlay", *ANALYSES):
                return None
            file = {"camera": frames, "glottis": case.baseline}.get(process.name)
            if not file or case.simulated:
                return process
            arguments = map(str, (process.name, file, case.rate_hz, bool(case.baseline)))
            program = (sys.executable, "-m", f"{__package__}.stand_ins", *arguments)
            device = {"source": "0"} if process.name == "camera" else {}
            return replace(process, program=program, parameters=process.parameters | device)

        record = {"record": folder} if case.recorded and not case.baseline else {}
        start_s = time.time()
        with harness({**values, **record}, {"simulator": {"feed_mm_s": 0}}, edit) as rig:
            for timer in () if case.simulated else rig.world_timers:
                timer.cancel()
            sys.setswitchinterval(1e-4)  # The servos' thread notes the time, and must not wait.
            rig.listen(topics.OVERLAY, lambda _: None, raw=True)
            meter = Meter(rig, case)
            rig.run_until(lambda: rig.answered_s)
            first_target_s = min(rig.answered_s.values()) - start_s
            rig.run_until(lambda: set(rig.nodes.children) <= set(rig.get_node_names()))
            rig.run_for(SETTLE_S)
            yield meter, first_target_s
