"""Times the real nodes over DDS."""

import signal
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from larynx_nav.benchmarks.figures import milliseconds
from larynx_nav.control.status import Mode, State
from larynx_nav.nodes import topics
from larynx_nav.nodes.harness import Harness, harness

Rows = dict[str, dict[str, float]]
ENGAGEMENT_S = 20.0
STILL_RAD = 0.002
WATCH_S = 0.6


def _memory_mb(rig: Harness) -> float:
    reports = (Path(f"/proc/{c.pid}/smaps_rollup").read_text() for c in rig.nodes.children.values())
    return sum(int(report.partition("\nPss:")[2].split()[0]) for report in reports) / 1024


def time_frames(
    values: Mapping[str, str], size_px: tuple[int, int], rate_hz: float, duration_s: float
) -> Rows:
    """From a camera driver's publish to the target's arrival, armed and with the overlay on."""
    camera = {"width_px": size_px[0], "height_px": size_px[1], "rate_hz": rate_hz, "feed_mm_s": 0}
    with harness(values, {"simulator": camera}) as rig:
        rig.listen(topics.OVERLAY, lambda _: None)
        rig.engage()
        rig.run_for(2)
        first, memory_mb, faults = len(rig.sent_s), _memory_mb(rig), 0
        end_s = time.monotonic() + duration_s
        while (left_s := end_s - time.monotonic()) > 0 and rig.nodes.ended() is None:
            rig.run_for(min(left_s, ENGAGEMENT_S))
            faults += rig.gate.mode is Mode.FAULT
            rig.engage()
        sent_s = rig.sent_s[first:]
        rig.run_for(0.5)
        delays_s = [rig.answered_s[stamp] - stamp for stamp in sent_s if stamp in rig.answered_s]
        row = {**milliseconds(delays_s), "missed": len(sent_s) - len(delays_s), "faults": faults}
        row |= {"memory_start_mb": round(memory_mb), "memory_end_mb": round(_memory_mb(rig))}
    return {f"frame to target, {size_px[0]}x{size_px[1]} at {rate_hz:g} Hz": row}


def _time_to_stop_s(rig: Harness, cause: Callable[[], object]) -> float:
    """The stick drives the tip at full speed, towards whichever side has room."""
    rig.engage(stick=(0.0, -1.0 if rig.positions_rad[0] > 0 else 1.0))
    before_rad = rig.positions_rad[0]
    rig.run_until(
        lambda: rig.decision.state is State.MANUAL and abs(rig.positions_rad[0] - before_rad) > 0.1
    )
    start_s, track = time.monotonic(), []
    cause()

    def watched() -> bool:
        track.append((time.monotonic() - start_s, rig.positions_rad[0]))
        return track[-1][0] > WATCH_S

    rig.run_until(watched)
    return max(
        (t for t, position in track if abs(position - track[-1][1]) > STILL_RAD), default=0.0
    )


def time_stops(values: Mapping[str, str], repeats: int) -> Rows:
    rows = {}
    with harness(values) as rig:

        def freeze(name: str) -> Callable[[], None]:
            # To the rest of the graph a frozen node is a dead one, and it can be thawed.
            return lambda: rig.nodes.children[name].send_signal(signal.SIGSTOP)

        live = rig.spoil
        causes: dict[str, Callable[[], object]] = {
            "pedal released": rig.hold,
            "pedal silent": lambda: setattr(rig, "controls", None),
            "camera silent": lambda: setattr(rig, "spoil", lambda _: None),
            **{
                f"{name} node silent": freeze(name)
                for name in ("camera", "glottis", "controller", "actuator")
            },
        }
        for name, cause in causes.items():
            times_s = []
            for _ in range(repeats):
                times_s.append(_time_to_stop_s(rig, cause))
                rig.hold()
                rig.spoil = live
                for child in rig.nodes.children.values():
                    child.send_signal(signal.SIGCONT)
            rows[f"stop: {name}"] = milliseconds(times_s)
    return rows
