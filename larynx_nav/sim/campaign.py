"""Many trials, spread over processes."""

import multiprocessing
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np

from larynx_nav.errors import LarynxNavError
from larynx_nav.frames.stills import read_image
from larynx_nav.glottis.detector import GlottisDetector
from larynx_nav.plots import new_plot, png_of
from larynx_nav.sim.referee import Outcome
from larynx_nav.sim.scenes import AirwayScene, PhotoScene
from larynx_nav.sim.trials import BENCH_AIRWAY, Trial, calibrate, intubate
from larynx_nav.transport import keep_freed_memory


@dataclass(frozen=True)
class Campaign:
    model: Path | None = None
    backend: str = "auto"
    kinematics: str | None = None
    photo: Path | None = None
    target_px: tuple[float, float] | None = None
    baseline_gains_hz: tuple[float, ...] = ()


@dataclass(frozen=True)
class Result:
    seed: int
    kinematics: str
    outcome: Outcome
    baselines: dict[float, Outcome] = field(default_factory=dict)  # by gain


@cache
def _equipment(campaign: Campaign) -> tuple[GlottisDetector, AirwayScene, PhotoScene | None]:
    cv2.setNumThreads(0)
    keep_freed_memory()
    photo = PhotoScene(read_image(campaign.photo), campaign.target_px) if campaign.photo else None
    return GlottisDetector(campaign.backend, 1, campaign.model), AirwayScene(BENCH_AIRWAY), photo


def run_seed(campaign: Campaign, seed: int) -> Result:
    detector, bench, photo = _equipment(campaign)
    trial = Trial.drawn(seed, campaign.kinematics)
    kinematics = trial.mechanics.kinematics
    try:
        robot = calibrate(trial.mechanics, detector, bench)
    except LarynxNavError as error:
        return Result(seed, kinematics, Outcome(failure=f"calibration: {error}"))
    run = partial(intubate, trial, robot, detector, photo)
    return Result(seed, kinematics, run(), {gain: run(gain) for gain in campaign.baseline_gains_hz})


def run_seeds(campaign: Campaign, seeds: range, jobs: int) -> Iterator[Result]:
    _equipment(campaign)  # A bad model or photo is reported before any process starts.
    if min(jobs, len(seeds)) == 1:
        yield from map(partial(run_seed, campaign), seeds)
        return
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"))
    try:
        yield from pool.map(partial(run_seed, campaign), seeds)
    finally:
        pool.shutdown(cancel_futures=True)


def plot_alignment(results: Sequence[Result]) -> bytes:
    axes, curves = new_plot("Time to align, s", "Share of runs"), defaultdict(list)
    for result in results:
        curves["All"].append(result.outcome.align_s)
        curves[result.kinematics].append(result.outcome.align_s)
        for gain_hz, outcome in result.baselines.items():
            curves[f"Proportional {gain_hz:g}/s"].append(outcome.align_s)
    for name, times_s in sorted(curves.items()):
        style = {"A": "k-", "P": "--"}.get(name[0], ":")
        axes.plot(sorted(times_s), np.arange(1, len(times_s) + 1) / len(times_s), style, label=name)
    axes.set_xlim(0, 1.3 * max(np.percentile(times_s, 95) for times_s in curves.values()))
    return png_of(axes)
