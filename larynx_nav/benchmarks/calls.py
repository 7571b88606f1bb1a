"""The Python calls, against peers in the same run."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from larynx_nav.aga.meter import AngleMeter
from larynx_nav.arrays import Array
from larynx_nav.benchmarks.figures import SIZES_PX, Rows, in_turn
from larynx_nav.errors import LarynxNavError
from larynx_nav.frames.quality import shrink
from larynx_nav.glottis.detector import GlottisDetector
from larynx_nav.inference.onnx_runtime import OnnxRuntime
from larynx_nav.vessels.analyser import VesselAnalyser
from larynx_nav.vessels.enhance import SIGMAS_PX

Calls = dict[str, Callable[[int], object]]
CONTACT_PX = (1280, 1008)


def _each(function: Callable[[Any], object], inputs: Sequence[Any]) -> Callable[[int], object]:
    return lambda number: function(inputs[number % len(inputs)])


def _at_sizes(
    name: str, tool: Any, pictures: Sequence[Array], sizes_px: Sequence[tuple[int, int]]
) -> Calls:
    return {
        f"{name}, {width}x{height}": _each(
            lambda frame: tool(frame).to_dict(), [cv2.resize(p, (width, height)) for p in pictures]
        )
        for width, height in sizes_px
    }


def _peer(path: Path, session: OnnxRuntime) -> Callable[[int], object]:
    kind = {"tensor(float)": np.float32, "tensor(uint8)": np.uint8}.get(session.input.type)
    if not kind or not all(isinstance(n, int) for n in session.input.shape):
        raise LarynxNavError(f"{path} must take floats or bytes of a fixed shape; export it so.")
    return _each(session.run, [np.random.default_rng(0).random(session.input.shape).astype(kind)])


def _against_first(rows: Rows, names: Sequence[str]) -> Rows:
    ours_ms = next(iter(rows.values()))["median_ms"]
    for name in names:
        rows[name]["times_the_first_row"] = rows[name]["median_ms"] / ours_ms
    return rows


def time_detector(
    detector: GlottisDetector, pictures: Sequence[Array], peers: Sequence[Path], turns: int
) -> Rows:
    opened = {f"{path.name}, bare network": (path, OnnxRuntime(path, 1)) for path in peers}
    others = {name: _peer(*pair) for name, pair in opened.items()}
    rows = in_turn(_at_sizes("detector", detector, pictures, SIZES_PX) | others, turns)
    for name, (_, session) in opened.items():
        rows[name]["input_px"] = max(session.input.shape)
    return _against_first(rows, list(others))


def time_stages(detector: GlottisDetector, pictures: Sequence[Array], turns: int) -> Rows:
    frames = [cv2.resize(picture, SIZES_PX[1]) for picture in pictures]
    to_input = partial(shrink, size_px=(detector.info.input_px,) * 2)
    smalls, best = list(map(to_input, frames)), [detector(frame).candidate for frame in frames]
    calls: Calls = {
        "find the picture": _each(detector.view, frames),
        "shrink": _each(to_input, frames),
        "network": _each(lambda small: detector.network.run(small[None]), smalls),
        "judge the picture, find the centroid": _each(
            lambda pair: detector.judge(*pair), list(zip(best, smalls, strict=True))
        ),
        "full-size mask, only if wanted": _each(lambda candidate: candidate.mask(), best),
    }
    return in_turn(calls, turns)


def time_angle(meter: AngleMeter, pictures: Sequence[Array], turns: int) -> Rows:
    return in_turn(_at_sizes("angle", meter, pictures, SIZES_PX), turns)


def time_vessels(pictures: Sequence[Array], turns: int) -> Rows:
    from skimage.filters import frangi

    analyser, name = VesselAnalyser(), "scikit-image's Frangi alone, {}x{}".format(*CONTACT_PX)
    greens = [cv2.resize(picture, CONTACT_PX)[..., 1] for picture in pictures]
    rows = in_turn(_at_sizes("vessels", analyser, pictures, (CONTACT_PX, *SIZES_PX)), turns)
    rows |= in_turn({name: _each(partial(frangi, sigmas=SIGMAS_PX), greens)}, min(turns, 3), 1)
    return _against_first(rows, [name])
