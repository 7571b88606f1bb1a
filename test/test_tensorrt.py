import gc
import sys

import numpy as np
import onnx
import pytest
from samples import larynx

from larynx_nav import GlottisDetector
from larynx_nav.errors import LarynxNavError
from larynx_nav.inference.engine import build_engine, cache_path
from larynx_nav.inference.half import to_half
from larynx_nav.shipped import GLOTTIS_MODEL

stand_in = pytest.importorskip(
    "gpu_stand_in", reason="see docs/contributing.md for TensorRT's wheels"
)


@pytest.fixture
def gpu(monkeypatch, tmp_path):
    gpu = stand_in.Gpu()
    monkeypatch.setitem(sys.modules, "tensorrt", gpu.tensorrt)
    monkeypatch.setitem(sys.modules, "cuda.bindings.runtime", gpu.cuda)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return gpu


def test_tensorrt_rtx_builds_the_shipped_model():
    logger = stand_in.rtx.Logger(stand_in.rtx.Logger.ERROR)
    assert len(build_engine(stand_in.rtx, logger, GLOTTIS_MODEL.read_bytes())) > 1_000_000


def test_convolutions_are_fp16_and_reductions_and_outputs_are_not():
    model = onnx.shape_inference.infer_shapes(
        onnx.load_from_string(to_half(GLOTTIS_MODEL.read_bytes())),
        check_type=True,
        strict_mode=True,
    )
    graph = model.graph
    kinds = {v.name: v.type.tensor_type.elem_type for v in (*graph.value_info, *graph.output)}

    def kinds_of(*operators):
        return {kinds[node.output[0]] for node in graph.node if node.op_type in operators}

    assert kinds_of("Conv") == {onnx.TensorProto.FLOAT16}
    assert kinds_of("ReduceMean", "GlobalAveragePool", "Softplus") == {onnx.TensorProto.FLOAT}
    assert {kinds[output.name] for output in graph.output} == {onnx.TensorProto.FLOAT}


def test_a_frame_is_one_graph_launch_and_agrees_with_the_cpu(gpu, detector):
    fast = GlottisDetector("auto")
    assert fast.backend == "tensorrt (TensorRT 10.16.1.11, FP16)"
    gpu.cuda.calls.clear()
    pictures = [larynx()[0], larynx((-0.3, 0.2))[0]]
    results = [fast(picture) for picture in pictures]
    assert gpu.cuda.calls == ["cudaGraphLaunch", "cudaStreamSynchronize"] * 2
    for result, picture in zip(results, pictures, strict=True):
        assert result.centroid == pytest.approx(detector(picture).centroid, abs=0.5)
        assert np.mean(result.mask != detector(picture).mask) < 0.001
    gpu.cuda.failing = "cudaGraphLaunch"
    with pytest.raises(LarynxNavError, match="cudaErrorLaunchFailure"):
        fast(pictures[0])
    del fast
    gc.collect()
    assert not gpu.cuda.memory


def test_the_engine_is_cached_and_a_truncated_one_is_rebuilt(gpu, tmp_path, caplog):
    GlottisDetector("tensorrt")
    GlottisDetector("tensorrt")
    assert gpu.builds == 1
    (engine,) = tmp_path.rglob("*.engine")
    engine.write_bytes(engine.read_bytes()[:5000])
    assert GlottisDetector("tensorrt")(larynx()[0]).found
    assert gpu.builds == 2
    assert "damaged" in caplog.text


@pytest.mark.parametrize(("error", "cause"), [(np.nan, "not finite"), (0.2, "differs by")])
def test_an_engine_that_disagrees_is_neither_used_nor_cached(gpu, tmp_path, error, cause):
    gpu.error = error
    with pytest.raises(LarynxNavError, match=cause):
        GlottisDetector("tensorrt")
    assert not list(tmp_path.rglob("*.engine"))


def test_engines_do_not_travel():
    cases = [(b"a", "10.3", "x"), (b"b", "10.3", "x"), (b"a", "11.1", "x"), (b"a", "10.3", "y")]
    assert len({cache_path(*case) for case in cases}) == 4


def test_tensorrt_8_is_refused_and_auto_says_so(gpu):
    gpu.tensorrt.__version__ = "8.6.2"
    with pytest.raises(LarynxNavError, match="too old"):
        GlottisDetector("tensorrt")
    assert "because TensorRT 8.6.2 is too old" in GlottisDetector("auto").backend
