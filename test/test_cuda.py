import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata

import numpy as np
import onnxruntime
import pytest
from samples import larynx

from larynx_nav import GlottisDetector
from larynx_nav.errors import LarynxNavError
from larynx_nav.inference.backends import open_model
from larynx_nav.inference.onnx_cuda import CUDA
from larynx_nav.inference.onnx_runtime import CPU
from larynx_nav.inference.parity import probe_pictures
from larynx_nav.shipped import AGA_MODEL, GLOTTIS_MODEL

HAS_CUDA = CUDA in onnxruntime.get_available_providers()


class Gpu:
    """Stands in for the CUDA provider: real sessions and bindings, in the CPU's memory."""

    def __init__(self):
        self.loads = self.captures = self.runs = True
        self.brighter, self.threads = 0, set()


@pytest.fixture
def gpu(monkeypatch):
    gpu, from_numpy = Gpu(), onnxruntime.OrtValue.ortvalue_from_numpy
    update = onnxruntime.OrtValue.update_inplace

    class Session(onnxruntime.InferenceSession):
        def __init__(self, model, options, providers, **others):
            ((self.asked, settings),) = providers
            if settings.get("enable_cuda_graph") == "1" and not gpu.captures:
                raise RuntimeError("This session cannot use the graph capture feature")
            super().__init__(model, options, [CPU], **others)

        def get_providers(self):
            return [self.asked if gpu.loads else CPU]

        def run_with_iobinding(self, binding):
            gpu.threads.add(threading.get_ident())
            if not gpu.runs:
                raise RuntimeError("CUDA failure")
            super().run_with_iobinding(binding)

    monkeypatch.setitem(sys.modules, "tensorrt", None)
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [CUDA, CPU])
    monkeypatch.setattr(onnxruntime, "InferenceSession", Session)
    monkeypatch.setattr(onnxruntime.OrtValue, "ortvalue_from_numpy", lambda a, *_: from_numpy(a))
    monkeypatch.setattr(
        onnxruntime.OrtValue, "update_inplace", lambda to, a: update(to, a | gpu.brighter)
    )
    monkeypatch.setattr(onnxruntime.OrtValue, "numpy", copying(onnxruntime.OrtValue.numpy))
    return gpu


def copying(download):
    return lambda value: download(value).copy()


def check_from_many_threads(path, task, rounds):
    cuda, info, _, _ = open_model(path, task, "cuda")
    cpu = open_model(path, task, "cpu_fp32").backend
    pictures = list(probe_pictures(info.input_px))[:4]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(cuda.run, pictures * rounds))
    for got, expected in zip(results, [cpu.run(each) for each in pictures] * rounds, strict=True):
        for name, values in expected.items():
            np.testing.assert_allclose(got[name], values, atol=1e-3)
    return cuda.description


@pytest.mark.skipif(not HAS_CUDA, reason="needs a GPU and onnxruntime-gpu")
@pytest.mark.parametrize(("path", "task"), [(GLOTTIS_MODEL, "glottis"), (AGA_MODEL, "aga")])
def test_a_real_gpu_gives_each_caller_the_cpus_answer(path, task):
    assert check_from_many_threads(path, task, 100).startswith("cuda")


@pytest.mark.parametrize(("captures", "said"), [(True, "FP32)"), (False, "no CUDA graph)")])
def test_callers_share_one_thread_and_each_gets_its_own_answer(gpu, captures, said):
    gpu.captures = captures
    assert check_from_many_threads(GLOTTIS_MODEL, "glottis", 3).endswith(said)
    assert len(gpu.threads) == 1


def test_cuda_that_quietly_becomes_the_cpu_is_an_error(gpu):
    gpu.loads = False
    with pytest.raises(LarynxNavError, match="could not load CUDA"):
        GlottisDetector("cuda")


@pytest.mark.parametrize(
    ("fault", "cause"), [({"runs": False}, "did not start"), ({"brighter": 64}, "disagrees")]
)
def test_cuda_that_fails_or_disagrees_is_refused_and_auto_says_so(gpu, fault, cause):
    vars(gpu).update(fault)
    with pytest.raises(LarynxNavError, match=cause):
        GlottisDetector("cuda")
    backend = GlottisDetector("auto").backend
    assert backend.startswith("cpu")
    assert cause in backend


def test_a_gpu_that_is_lost_gives_an_error_and_not_the_last_answer(gpu):
    detector, picture = GlottisDetector("cuda"), larynx()[0]
    assert detector(picture).found
    gpu.runs = False
    with pytest.raises(LarynxNavError, match="check the GPU"):
        detector(picture)


def test_both_onnx_runtime_wheels_together_are_named(monkeypatch):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [CPU])
    monkeypatch.setattr(metadata, "distributions", lambda name: [name])
    with pytest.raises(LarynxNavError, match="uninstall both"):
        GlottisDetector("cuda")


def test_the_gpus_thread_serves_a_forked_child_and_outlasts_the_main_thread():
    program = """
import os, threading
from larynx_nav.inference.gpu_thread import on_gpu_thread as on
def late():
    threading.main_thread().join()
    print(on(lambda: "late"))
on(int)
if not os.fork():
    os._exit(on(lambda: 7))
print(os.waitstatus_to_exitcode(os.wait()[1]))
threading.Thread(target=late).start()
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60)
    assert done.stdout.split() == [b"7", b"late"]
