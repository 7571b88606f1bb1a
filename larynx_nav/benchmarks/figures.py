"""Timing, and the rows that every benchmark gives."""

import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

Rows = dict[str, dict[str, Any]]
SIZES_PX = ((400, 400), (640, 480), (1280, 720), (1920, 1080))


def milliseconds(times_s: Sequence[float]) -> dict[str, Any]:
    if not len(times_s):
        return {"count": 0}
    median, p99, worst = (np.percentile(times_s, (50, 99, 100)) * 1000).tolist()
    return {"count": len(times_s), "median_ms": median, "p99_ms": p99, "max_ms": worst}


def in_turn(calls: Mapping[str, Callable[[int], object]], turns: int, per_turn: int = 10) -> Rows:
    """Turn and turn about, so that a noisy machine slows all alike. Each call gets its number."""
    times_s: dict[str, list[float]] = {name: [] for name in calls}
    for turn in range(turns):
        for name, call in calls.items():
            if per_turn > 1:
                call(turn)  # Each gets its caches back before it is timed.
            for number in range(turn * per_turn, (turn + 1) * per_turn):
                start_s = time.perf_counter()
                call(number)
                times_s[name].append(time.perf_counter() - start_s)
    return {name: milliseconds(values) for name, values in times_s.items()}
