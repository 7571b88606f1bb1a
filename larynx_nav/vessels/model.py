"""A vessel classifier as one ONNX file, which also says what pictures it knows."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from scipy.special import softmax

from larynx_nav.arrays import Array
from larynx_nav.inference.model import read_facts
from larynx_nav.inference.onnx_runtime import OnnxRuntime
from larynx_nav.settings import build
from larynx_nav.vessels.description import LOOK, OURS, PAPER

TASK = "vessels"
COLUMNS = {"paper": PAPER, "ours": OURS, "both": slice(PAPER.start, OURS.stop)}
SCORES = "probabilities"  # the converter's name, also where they are margins
SURE = 0.8  # how likely a picture must be to be of the kind that was trained on
FURTHEST_DEVIATIONS = 6.0
BLURRED = "the picture is blurred"


def prepared(values: Array, columns: str) -> Array:
    """The paper's features span many orders of magnitude, so classifiers get their logarithms."""
    values = values.copy()
    values[..., PAPER] = np.log(np.maximum(values[..., PAPER], 0) + 1e-3)
    return values[..., COLUMNS[columns]].astype(np.float32)


@dataclass(frozen=True)
class Line:
    """A logistic regression, with a row for each class."""

    weights: tuple[tuple[float, ...], ...]
    biases: tuple[float, ...]

    def __call__(self, values: Array) -> list[float]:
        return softmax(np.dot(self.weights, values) + self.biases).tolist()


@dataclass(frozen=True)
class Domain:
    """Tells the training pictures' kind from blurred ones, and from all others."""

    mean: tuple[float, ...]
    deviation: tuple[float, ...]
    line: Line
    smallest_px: int

    def objection(self, values: Array, side_px: int, kind: str) -> str | None:
        standard = (values[LOOK] - self.mean) / self.deviation
        familiar, blurred, other = self.line(standard)
        if side_px < self.smallest_px / 2:
            return f"the picture has too few pixels to be {kind}"
        if familiar >= SURE and np.abs(standard).max() < FURTHEST_DEVIATIONS:
            return None
        return BLURRED if blurred > max(other, 0.5) else f"the picture does not look like {kind}"


@dataclass(frozen=True)
class VesselInfo:
    classes: tuple[str, ...]
    columns: str
    kind: str  # of picture, in words
    domain: Domain
    calibration: Line  # from the classifier's scores to probabilities
    task: str = TASK
    version: int = 1

    def to_json(self) -> str:
        return json.dumps(asdict(self))


class VesselModel:
    def __init__(self, path: Path) -> None:
        self._session = OnnxRuntime(path, threads=1)
        self.info = build(
            VesselInfo, read_facts(self._session.metadata, str(path), TASK), str(path)
        )

    def probabilities(self, values: Array) -> dict[str, float]:
        (scores,) = self._session.run(prepared(values[None], self.info.columns))[SCORES]
        return dict(zip(self.info.classes, self.info.calibration(scores), strict=True))
