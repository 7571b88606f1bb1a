"""The graph's benchmarks."""

import time
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from larynx_nav.arrays import Array
from larynx_nav.benchmarks.figures import SIZES_PX, Rows, in_turn
from larynx_nav.benchmarks.meter import SETTLE_S, Case, Tally, running
from larynx_nav.nodes import topics
from larynx_nav.nodes.harness import Harness
from larynx_nav.nodes.main import ANALYSES

FLOOD_HZ = 600.0


def time_graph(
    values: Mapping[str, str], pictures: Sequence[Array], seconds: float, baseline: Path | None
) -> Rows:
    """Ours and the baseline take two turns each. The overlay is drawn, and recording is on."""
    rivals = [Case(), *([Case(baseline=baseline)] if baseline else [])]
    others = [
        Case(SIZES_PX[0]),
        Case(SIZES_PX[2]),
        Case(SIZES_PX[3], 60),
        Case(rate_hz=FLOOD_HZ, recorded=False),
    ]
    # A turn is too short for all the pictures, and leaving some out would flatter the slowest 1%.
    halves = pictures[::2], pictures[1::2] or pictures
    turns = [(case, half, seconds / 2) for half in halves for case in rivals]
    tallies: dict[Case, Tally] = {}
    about: dict[Case, dict[str, Any]] = {}
    for case, shown, duration_s in turns + [(case, pictures, seconds) for case in others]:
        with running(values, shown, case) as (meter, first_target_s):
            meter.run(tallies.setdefault(case, Tally()), duration_s)
            about[case] = {"first_target_s": first_target_s, "memory_mb": meter.memory_mb()}
    return {
        f"{'baseline, ' if case.baseline else ''}{case}": tally.row() | about[case]
        for case, tally in tallies.items()
    }


def _analyse(rig: Harness, node: str, _: int) -> None:
    rig.call(f"{node}/analyse")


def time_analyses(values: Mapping[str, str], pictures: Sequence[Array], seconds: float) -> Rows:
    """Steering with the two nodes idle and streaming in turn, and then calls to each."""
    idle, streaming, rows = Tally(), Tally(), {}
    with running(values, pictures, Case()) as (meter, _):
        rig, start_s = meter.rig, time.monotonic()
        before_s = {node: meter.busy_s(node) for node in ANALYSES}
        meter.run(idle, seconds / 2)
        listeners = rig.get_subscriptions_info_by_topic(rig.resolve_topic_name(topics.IMAGE.name))
        for node in ANALYSES:
            share = (meter.busy_s(node) - before_s[node]) / (time.monotonic() - start_s)
            taking = any(listener.node_name == node for listener in listeners)
            rows[f"{node}, idle"] = {"percent_of_a_core": 100 * share, "takes_frames": taking}
        for tally in (streaming, idle, streaming):
            meter.stream(tally is streaming)
            rig.run_for(2 * SETTLE_S)
            meter.run(tally, seconds / 2)
        memory_mb = meter.memory_mb()
    for size_px in SIZES_PX:
        with running(values, pictures, Case(size_px)) as (meter, _):
            for node in ANALYSES:
                call = partial(_analyse, meter.rig, node)
                call(0)  # The first call loads the model.
                rows |= in_turn({"{}/analyse, {}x{}".format(node, *size_px): call}, 20, 1)
    both = {"steering, both idle": idle.row()}
    return {**both, "steering, both streaming": streaming.row() | {"memory_mb": memory_mb}, **rows}


def soak(values: Mapping[str, str], seconds: float) -> Rows:
    """In quarters, without recording, and steering on the simulator's breathing larynx."""
    rows = {}
    with running(values, (), Case(SIZES_PX[0], recorded=False, simulated=True)) as (meter, _):
        rows["start"] = {"memory_mb": meter.memory_mb()}
        for quarter in range(1, 5):
            meter.run(tally := Tally(), seconds / 4)
            rows[f"to {quarter * seconds / 4:g} s"] = {
                "memory_mb": meter.memory_mb(),
                **tally.row(),
            }
    return rows
