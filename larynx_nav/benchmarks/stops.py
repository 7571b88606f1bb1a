"""Times how long the tip takes to stop, through the real nodes."""

import signal
import time
from collections.abc import Callable, Mapping

from larynx_nav.benchmarks.figures import Rows, milliseconds
from larynx_nav.control.status import State
from larynx_nav.nodes.harness import Harness, harness

STILL_RAD = 0.002
WATCH_S = 0.6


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
            rows[name] = milliseconds(times_s)
    return rows
