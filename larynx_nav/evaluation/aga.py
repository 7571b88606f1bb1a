"""Scores the angle on labelled frames, on known wedges, and against itself."""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any

import cv2
import numpy as np
from tqdm import tqdm

from larynx_nav.aga.angle import LANDMARKS, angle_rad
from larynx_nav.aga.meter import Angle, AngleMeter
from larynx_nav.arrays import Array
from larynx_nav.datasets.frame import LabelledFrame
from larynx_nav.datasets.landmarks import landmarks_of
from larynx_nav.datasets.loading import DataSet, read_pixels
from larynx_nav.evaluation.sheet import Sheet, tile
from larynx_nav.evaluation.stress import rolled
from larynx_nav.sim.wedge import wedged

PAPER_PX = 224  # Errors are in pixels of the frame squeezed to this square, as the paper's are.
WEDGES_DEG = (5, 70)
STEADY_DEG = 3.0


def _variants(pixels: Array, rng: np.random.Generator) -> Iterator[Array]:
    yield rolled(pixels, rng.uniform(0, 360))
    yield cv2.flip(pixels, 1)
    scale = 2 ** rng.uniform(-0.75, 0.75)
    yield cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def _wedge_error_deg(
    meter: AngleMeter, frame: LabelledFrame, pixels: Array, rng: np.random.Generator
) -> float | None:
    """NaN where there is no answer, and None where the wedge would not fit the frame."""
    true_deg, midline = rng.uniform(*WEDGES_DEG), np.array(frame.midline_px)
    opened, points = wedged(pixels, midline, frame.slit_half_width, math.radians(true_deg))
    if (points < 0).any() or (points > pixels.shape[1::-1]).any():
        return None
    found_deg = meter(cv2.convertScaleAbs(opened, alpha=255)).angle_deg
    return math.nan if found_deg is None else abs(found_deg - true_deg)


def _tile(result: Angle, truth: Array, captions: tuple[str, str]) -> Array:
    picture = result.picture()
    scale = picture.shape[1] / result.view.optics.size_px[0]
    for point in truth[np.isfinite(truth[:, 0])]:
        x, y, _ = np.linalg.solve(result.view.to_frame, (*point, 1)) * scale
        cv2.circle(picture, (round(x), round(y)), 6, (0, 255, 0), 2)
    return tile(picture, captions)


def _summary(tally: dict[str, list[float]]) -> dict[str, Any]:
    def answered(name: str) -> Array:
        values = np.array(tally[name])
        return values[np.isfinite(values)]

    def of(name: str, function: Any) -> float | None:
        return float(function(answered(name))) if len(answered(name)) else None

    def share(count: Any, name: str) -> str | None:
        return f"{count}/{len(tally[name])}" if tally[name] else None

    return {
        "answered": share(len(answered("anterior")), "anterior"),
        "false_angles": share(int(sum(tally["absent"])), "absent"),
        "anterior_median_px": of("anterior", np.median),
        **{f"{n}_rmse_px": of(n, lambda e: np.sqrt(np.mean(e * e))) for n in LANDMARKS},
        "angle_error_deg": of("angle", np.mean),
        "wedges_answered": share(len(answered("wedge")), "wedge"),
        "wedge_error_deg": of("wedge", np.mean),
        "variants_answered": share(len(answered("moved")), "moved"),
        "variants_steady": share(int((answered("moved") <= STEADY_DEG).sum()), "moved"),
    }


def evaluate_angle(
    meter: AngleMeter, data: DataSet, stressed: bool
) -> tuple[dict[str, Any], Array]:
    """The figures, and a sheet of the worst frames. Shut folds are not scored."""
    tally: dict[str, list[float]] = defaultdict(list)
    sheet, rng = Sheet(), np.random.default_rng(0)
    for frame in tqdm(data.frames, str(data.path), disable=None, leave=False):
        truth = landmarks_of(frame)
        if truth is None or not (frame.is_empty or frame.shapes or frame.keypoints_px):
            continue
        result = meter(pixels := read_pixels(frame))
        if np.isnan(truth[0, 0]):
            tally["absent"].append(result.found)
            badness = 1000.0 * result.found
        else:
            found = np.array([getattr(result, name) or (np.nan, np.nan) for name in LANDMARKS])
            errors_px = np.linalg.norm((found - truth) * PAPER_PX / pixels.shape[1::-1], axis=1)
            for name, error_px in zip(LANDMARKS, errors_px, strict=True):
                tally[name].append(error_px)
            tally["angle"].append(math.degrees(abs(abs(angle_rad(found)) - angle_rad(truth))))
            badness = errors_px[0] if result.found else 15.0
        captions = (frame.path.name[-34:], result.summary)
        sheet.add(badness, partial(_tile, result, truth, captions))
        if stressed and result.angle_deg is not None:
            for other_deg in (meter(variant).angle_deg for variant in _variants(pixels, rng)):
                tally["moved"].append(
                    abs((np.nan if other_deg is None else other_deg) - result.angle_deg)
                )
        error_deg = (
            _wedge_error_deg(meter, frame, pixels, rng) if stressed and frame.is_slit else None
        )
        tally["wedge"] += [] if error_deg is None else [error_deg]
    return _summary(tally), sheet.picture()
