"""The whole detector against a peer's bare network, turn and turn about."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from larynx_nav.arrays import Array
from larynx_nav.benchmarks.figures import milliseconds
from larynx_nav.errors import LarynxNavError
from larynx_nav.glottis.detector import GlottisDetector
from larynx_nav.inference.onnx_runtime import OnnxRuntime

SIZES_PX = ((400, 400), (640, 480), (1280, 720), (1920, 1080))
CALLS_PER_TURN = 10


def _peer(path: Path) -> Callable[[int], object]:
    session = OnnxRuntime(path, threads=1)
    if session.input.type != "tensor(float)" or not all(
        isinstance(n, int) for n in session.input.shape
    ):
        raise LarynxNavError(f"{path} must take floats of a fixed shape; export it that way.")
    tensor = np.random.default_rng(0).random(session.input.shape, np.float32)
    return lambda _: session.run(tensor)


def time_detector(
    detector: GlottisDetector, pictures: Sequence[Array], peers: Sequence[Path], turns: int
) -> dict[str, dict[str, float]]:
    cv2.setNumThreads(0)

    def detect(frames: Sequence[Array], number: int) -> object:
        return detector(frames[number % len(frames)]).to_dict()

    calls: dict[str, Callable[[int], object]] = {
        f"detector, {width}x{height}": partial(
            detect, [cv2.resize(p, (width, height)) for p in pictures]
        )
        for width, height in SIZES_PX
    }
    calls |= {f"{path.name}, bare network": _peer(path) for path in peers}
    times_s: dict[str, list[float]] = {name: [] for name in calls}
    for turn in range(turns):
        for name, call in calls.items():
            call(turn)  # Each gets its caches back before it is timed.
            for number in range(turn * CALLS_PER_TURN, (turn + 1) * CALLS_PER_TURN):
                start_s = time.perf_counter()
                call(number)
                times_s[name].append(time.perf_counter() - start_s)
    rows = {name: milliseconds(values) for name, values in times_s.items()}
    ours_ms = next(iter(rows.values()))["median_ms"]
    for name in list(rows)[len(SIZES_PX) :]:
        rows[name]["times_ours_at_400x400"] = rows[name]["median_ms"] / ours_ms
    return rows
