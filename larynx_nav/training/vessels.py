"""Fits a vessel classifier, and what tells its kind of picture from every other."""

import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
import onnx
from skl2onnx import to_onnx
from sklearn.linear_model import LogisticRegression
from tqdm import tqdm

from larynx_nav.arrays import Array
from larynx_nav.datasets.table import Table
from larynx_nav.errors import LarynxNavError
from larynx_nav.evaluation.vessels import Measured, classifiers, measure
from larynx_nav.files import write_bytes
from larynx_nav.frames.scope import Scope
from larynx_nav.frames.stills import read_image
from larynx_nav.inference.model import METADATA_KEY
from larynx_nav.inference.onnx_runtime import OnnxRuntime
from larynx_nav.sim.canvas import Canvas
from larynx_nav.sim.spoil import through_a_scope
from larynx_nav.training.pictures import drawn
from larynx_nav.vessels.description import LOOK, describe
from larynx_nav.vessels.model import SCORES, Domain, Line, VesselInfo, prepared

FAMILIAR, BLURRED, OTHER = range(3)
MOST_EXAMPLES = 300  # of each kind that is made up
DRAWINGS = (drawn.larynx, drawn.larynx, drawn.moulded, drawn.decoy, drawn.simulated, drawn.outside)


def _contrasts(table: Table, others: Sequence[Path], seed: int) -> Iterator[tuple[Array, int]]:
    """The table's own frames a little and badly blurred, drawn airways, and the other pictures."""
    rng = np.random.default_rng(seed)
    canvas = Canvas(rng, 320, [read_image(path) for path in others[:MOST_EXAMPLES:3]])
    for number, row in enumerate(rng.permutation(len(table.rows))[:MOST_EXAMPLES]):
        pixels = table.pixels(table.rows[row].path)
        small = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        blurred = cv2.GaussianBlur(pixels, (0, 0), max(pixels.shape) * canvas.scale(0.005, 0.02))
        yield cv2.resize(blurred, small.shape[1::-1]) if number % 2 else blurred, BLURRED
        yield small, FAMILIAR
        yield through_a_scope(canvas, DRAWINGS[number % len(DRAWINGS)](canvas)).pixels, OTHER
    for path in others:
        pixels = Scope().view(read_image(path)).pixels
        yield pixels, OTHER
        # The middle alone too, or black corners would be all that marks another scope.
        top, left = (round(side * canvas.between(0.15, 0.25)) for side in pixels.shape[:2])
        yield pixels[top : -top or None, left : -left or None], OTHER


def _line(values: Array, labels: Array, freedom: float) -> Line:
    fit = LogisticRegression(C=freedom, max_iter=2000).fit(values, labels)
    weights, biases = fit.coef_, fit.intercept_
    if len(weights) == 1:  # Two classes get one row, for the second against the first.
        weights, biases = np.vstack([0 * weights, weights]), np.append(0, biases)
    return Line(weights.tolist(), biases.tolist())


def fit_domain(values: Array, kinds: Array, smallest_px: int) -> Domain:
    own = values[kinds == FAMILIAR, LOOK]
    mean, deviation = own.mean(0), own.std(0) + 0.02
    # A row at the edge of each kind, so that the regression has all three even for a tiny set.
    standard = np.vstack([(values[:, LOOK] - mean) / deviation, np.outer((0, -9, 9), mean * 0 + 1)])
    line = _line(standard, np.append(kinds, (FAMILIAR, BLURRED, OTHER)), 0.3)
    return Domain(mean.tolist(), deviation.tolist(), line, smallest_px)


def _domain(table: Table, measured: Measured, others: Sequence[Path], seed: int) -> Domain:
    examples = [(values, FAMILIAR) for values in measured.values]
    for pixels, kind in tqdm(_contrasts(table, others, seed), "others", disable=None, leave=False):
        if not isinstance(description := describe(pixels), str):
            examples.append((description.values, kind))
    values, kinds = map(np.array, zip(*examples, strict=True))
    return fit_domain(values, kinds, min(map(max, measured.sizes_px)))


def _fitted(name: str, values: Array, labels: Array, seed: int) -> onnx.ModelProto:
    classifier = classifiers(seed)[name].fit(values, labels)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)
        return to_onnx(
            classifier, values[:1], "vessels", options={"zipmap": False}, target_opset=18
        )


def _calibration(name: str, measured: Measured, values: Array, seed: int) -> Line:
    """Fitted on patients that the classifier has not seen, or near copies would make it sure."""
    scores, labels = [], []
    for known, unseen in measured.by_patient(seed):
        model = _fitted(name, values[known], measured.labels[known], seed)
        scores.append(OnnxRuntime(model.SerializeToString(), 1).run(values[unseen])[SCORES])
        labels.append(measured.labels[unseen])
    return _line(np.concatenate(scores), np.concatenate(labels), 3.0)


def train_vessels(
    table: Table, path: Path, name: str, columns: str, kind: str, others: Sequence[Path], seed: int
) -> None:
    if path.exists():
        raise LarynxNavError(f"{path} exists already; choose a new --out.")
    measured = measure(table)
    values = prepared(measured.values, columns)
    calibration = _calibration(name, measured, values, seed)
    domain = _domain(table, measured, others, seed)
    info = VesselInfo(tuple(measured.classes), columns, kind, domain, calibration)
    model = _fitted(name, values, measured.labels, seed)
    onnx.helper.set_model_props(model, {METADATA_KEY: info.to_json()})
    write_bytes(path, model.SerializeToString())
