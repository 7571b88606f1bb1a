import base64

import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import approach, larynx

from larynx_nav import GlottisDetector
from larynx_nav.errors import LarynxNavError
from larynx_nav.frames.quality import shrink
from larynx_nav.inference.int8 import METADATA_KEY
from larynx_nav.shipped import GLOTTIS_MODEL
from larynx_nav.training.int8.rounding import rounded
from larynx_nav.training.int8.twin import make_twin

PICTURE = larynx()[0]


@given(st.integers(0, 10_000), st.sampled_from([1, 8]))
def test_rounded_weights_keep_the_mean_output_and_never_overflow_16_bits(seed, inputs):
    rng = np.random.default_rng(seed)
    weights, bias = rng.normal(size=(8, inputs, 3, 3)), rng.normal(size=8)
    weights[0] = 0
    steps, means = rng.uniform(0.01, 0.1, 8), rng.uniform(0, 3, 8)
    whole = rounded(weights, bias, steps, means)
    along = (8, 1, 1, 1) if inputs == 1 else (1, 8, 1, 1)
    wanted = (weights * means.reshape(along)).sum((1, 2, 3)) + bias
    sums = (whole.weights * (means / steps).reshape(along)).sum((1, 2, 3))
    assert sums * whole.steps + whole.bias == pytest.approx(wanted)
    assert np.abs(whole.weights[:, :-1:2].astype(int) + whole.weights[:, 1::2]).max(initial=0) < 128
    assert np.abs(whole.bias / whole.steps).max() < 2**30


def test_cpus_run_the_twin_unless_asked_not_to():
    fast, exact = GlottisDetector("cpu", 1), GlottisDetector("cpu_fp32", 1)
    assert (fast.backend[-5:], exact.backend[-5:]) == ("INT8)", "FP32)")
    assert fast(PICTURE).centroid == pytest.approx(exact(PICTURE).centroid, abs=1)


def with_twin(path, edit):
    model = onnx.load(GLOTTIS_MODEL)
    entry = next(each for each in model.metadata_props if each.key == METADATA_KEY)
    if (twin := edit(base64.b64decode(entry.value))) is None:
        model.metadata_props.remove(entry)
    else:
        entry.value = base64.b64encode(twin)
    onnx.save(model, path)
    return GlottisDetector("cpu", 1, path)


def negated(twin):
    model = onnx.load_from_string(twin)
    first = next(t for t in model.graph.initializer if t.data_type == onnx.TensorProto.INT8)
    first.raw_data = (-np.frombuffer(first.raw_data, np.int8)).tobytes()
    return model.SerializeToString()


@pytest.mark.parametrize(
    ("edit", "said"),
    [(lambda _: None, "FP32)"), (lambda twin: twin[:9999], "cannot load"), (negated, "differs")],
)
def test_without_a_sound_twin_the_model_runs_in_fp32_and_says_why(tmp_path, edit, said):
    detector = with_twin(tmp_path / "glottis.onnx", edit)
    assert "FP32" in detector.backend
    assert said in detector.backend
    assert detector(PICTURE).score == GlottisDetector("cpu_fp32", 1)(PICTURE).score


@pytest.mark.parametrize(
    ("score", "side", "overruled"),
    [(0.7, 0.5, True), (0.1, 0.5, True), (0.95, 0.05, True), (0.95, 0.5, False)],
)
def test_a_close_call_on_a_new_target_is_left_to_fp32(score, side, overruled):
    detector, windpipe = GlottisDetector("cpu", 1), larynx(range_mm=-10)[0]
    run, box = detector.network.run, 0.5 + np.array([[-1, -1, 1, 1]]) * side / 2
    detector.network.run = lambda picture: (
        run(picture) | {"scores": np.array([score]), "boxes": box}
    )
    result = detector(windpipe)
    assert result.found is not overruled
    assert (result.score == GlottisDetector("cpu_fp32", 1)(windpipe).score) is overruled


def test_a_twin_that_was_fitted_to_other_pictures_is_refused():
    flat = np.full((8, 192, 192, 3), 90, np.uint8)
    larynxes = np.stack([shrink(picture, (192, 192)) for picture, _ in approach(4)])
    with pytest.raises(LarynxNavError, match="does not survive INT8"):
        make_twin(onnx.load(GLOTTIS_MODEL), np.concatenate([flat, larynxes]), 0.6)
