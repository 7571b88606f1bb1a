"""The benchmarks' results beside the project's targets."""

import operator
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from larynx_nav.benchmarks.figures import Rows

USUAL, CARD, FLOOD = "640x480 at 30 Hz", "1920x1080 at 60 Hz", "640x480 at 600 Hz"
PAPER_PX = 416
FLAT = 1.5  # times the usual latency
RELATIONS = {"at least": operator.ge, "at most": operator.le, "under": operator.lt}
VERDICTS = {True: "met", False: "MISSED"}

Check = tuple[str, str, float, Callable[[], float]]  # what, relation, limit, and how to read it


def _detector(rows: Rows, on_cpu: bool, input_px: int) -> Iterator[Check]:
    def against(side_px: int) -> float:
        peers = [row for row in rows.values() if on_cpu and row.get("input_px") == side_px]
        return min(row["times_the_first_row"] for row in peers)

    def on_a_gpu() -> float:
        return ({} if on_cpu else rows)["detector, 640x480"]["median_ms"]

    what = "detector, times as fast as the fastest peer at {} px"
    yield what.format(PAPER_PX), "at least", 8, lambda: against(PAPER_PX)
    yield what.format(input_px), "at least", 2, lambda: against(input_px)
    yield "detector on a GPU, ms", "under", 1, on_a_gpu


def _graph(rows: Rows) -> Iterator[Check]:
    def times_usual(name: str, key: str = "median_ms") -> Callable[[], float]:
        return lambda: rows[name][key] / rows[USUAL]["median_ms"]

    def worst(key: str) -> Callable[[], float]:
        return lambda: max(row[key] for name, row in rows.items() if "baseline" not in name)

    yield (
        "frame to bytes, times as fast as the baseline",
        "at least",
        6,
        times_usual(f"baseline, {USUAL}"),
    )
    yield "frame to bytes, 99th percentile over median", "at most", 2, times_usual(USUAL, "p99_ms")
    yield f"frames missed, {USUAL}", "at most", 0, lambda: rows[USUAL]["missed"]
    yield f"{CARD}, times the usual latency", "at most", FLAT, times_usual(CARD)
    yield f"frames missed, {CARD}", "at most", 0, lambda: rows[CARD]["missed"]
    yield f"{FLOOD}, times the usual latency", "at most", FLAT, times_usual(FLOOD)
    yield "launch to first target, s", "at most", 3, worst("first_target_s")
    yield "memory (PSS), MB", "under", 700, worst("memory_mb")


def _others(sections: Mapping[str, Rows]) -> Iterator[Check]:
    def column(section: str, key: str, prefix: str = "") -> list[float]:
        rows = sections[section].items()
        return [row[key] for name, row in rows if key in row and name.startswith(prefix)]

    def least_share(kind: str) -> Callable[[], float]:
        return lambda: min(column("commands", "share_of_the_slower", f"detect {kind}"))

    def growth() -> float:
        memory_mb = column("soak", "memory_mb")
        return memory_mb[-1] / memory_mb[1]

    yield "memory, at a soak's end over its first quarter", "under", 1.05, growth
    for kind in ("video", "folder", "bag"):
        yield f"detect on a {kind}, least share of the slower", "at least", 0.8, least_share(kind)
    yield "--help, s", "at most", 0.3, lambda: sections["commands"]["--help"]["first_frame_s"]
    yield (
        "idle analysis node, % of a core",
        "under",
        1,
        lambda: max(column("analyses", "percent_of_a_core")),
    )
    yield (
        "idle analysis nodes that take frames",
        "at most",
        0,
        lambda: sum(column("analyses", "takes_frames")),
    )
    yield (
        "train, the network's share",
        "at least",
        0.5,
        lambda: min(column("training", "network_share")),
    )


def against_targets(sections: Mapping[str, Any], on_cpu: bool, input_px: int) -> Rows:
    measured = {name: rows for name, rows in sections.items() if not isinstance(rows, str)}
    results: Rows = {}
    for what, relation, limit, read in (
        *_detector(measured.get("detector", {}), on_cpu, input_px),
        *_graph(measured.get("graph", {})),
        *_others(measured),
    ):
        row: dict[str, Any] = {
            "target": f"{relation} {limit:g}",
            "measured": None,
            "verdict": "not measured",
        }
        with suppress(KeyError, ValueError):  # Its section did not run, or had no such row.
            value = read()
            row |= {"measured": value, "verdict": VERDICTS[RELATIONS[relation](value, limit)]}
        results[what] = row
    return results
