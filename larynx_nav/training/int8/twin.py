"""Makes a glottis model's INT8 twin, and refuses one that answers differently."""

import numpy as np
import onnx

from larynx_nav.arrays import Array
from larynx_nav.errors import LarynxNavError
from larynx_nav.inference.int8 import open_twin
from larynx_nav.inference.model import Backend, UnavailableError
from larynx_nav.inference.onnx_runtime import OnnxRuntime
from larynx_nav.training.int8.graph import to_int8
from larynx_nav.training.int8.survey import survey

PICTURES = 768
SURVEYED_SHARE = 2 / 3  # The rest test the result.
MOST_SCORE_GAP = 0.03  # on average
LEAST_DICE = 0.98  # between the two models' masks, pooled


def _difference(reference: Backend, twin: Backend, pictures: Array, threshold: float) -> str | None:
    gaps, shared, areas = [], 0, 0
    for picture in pictures:
        expected, got = reference.run(picture[None]), twin.run(picture[None])
        gaps.append(np.abs(expected["scores"] - got["scores"]))
        first, second = (
            each["masks"][expected["scores"] > threshold] > 0 for each in (expected, got)
        )
        shared, areas = shared + (first & second).sum(), areas + first.sum() + second.sum()
    if (gap := np.mean(gaps, 0).max()) > MOST_SCORE_GAP:
        return f"its scores differ by {gap:.3f} on average"
    if 2 * shared < LEAST_DICE * areas:
        return f"its masks overlap the model's by a Dice of only {2 * shared / areas:.3f}"
    return None


def make_twin(model: onnx.ModelProto, pictures: Array, threshold: float) -> bytes:
    surveyed, unseen = np.split(pictures, [round(SURVEYED_SHARE * len(pictures))])
    twin = to_int8(model, survey(model, surveyed))
    reference = OnnxRuntime(model.SerializeToString())
    try:
        cause = _difference(reference, open_twin(twin, reference), unseen, threshold)
    except UnavailableError as error:
        cause = str(error)
    if cause:
        raise LarynxNavError(
            f"The model does not survive INT8 ({cause}); export it without --int8."
        )
    return twin
