"""ONNX Runtime on CUDA: fixed buffers, and one CUDA graph per frame."""

import io
from collections.abc import Callable
from contextlib import redirect_stdout
from importlib import metadata
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from larynx_nav.arrays import Array
from larynx_nav.inference.gpu_thread import on_gpu_thread
from larynx_nav.inference.model import Backend, UnavailableError
from larynx_nav.inference.onnx_runtime import import_runtime, open_session
from larynx_nav.inference.parity import disagreement

CUDA = "CUDAExecutionProvider"
# By default it rounds to TF32, which moves scores by 0.001, and times every cuDNN algorithm.
OPTIONS = {"use_tf32": "0", "cudnn_conv_algo_search": "HEURISTIC"}
TOLERANCE = 0.002
Result = TypeVar("Result")


def _advice() -> str:
    if all(list(metadata.distributions(name=name)) for name in ("onnxruntime", "onnxruntime-gpu")):
        return "uninstall both onnxruntime and onnxruntime-gpu, then install only onnxruntime-gpu"
    return "install onnxruntime-gpu with the CUDA and cuDNN it needs, or choose the cpu back end"


def _attempt(work: Callable[[], Result], failure: str) -> Result:
    try:
        return on_gpu_thread(work)
    except UnavailableError:
        raise
    except Exception as error:  # ONNX Runtime's errors share no narrower base.
        raise UnavailableError(failure) from error


class OnnxCuda:
    def __init__(self, runtime: Any, model_bytes: bytes, reference: Backend, side_px: int) -> None:
        def start(graph: str) -> Any:
            options = {**OPTIONS, "enable_cuda_graph": graph}
            return open_session(runtime, model_bytes, 1, (CUDA, options))

        try:
            self._session, how = start("1"), ""
        except Exception:  # A graph is refused if this version leaves an operator on the CPU.
            self._session, how = start("0"), ", no CUDA graph"
        if self._session.get_providers()[0] != CUDA:
            raise UnavailableError(f"ONNX Runtime could not load CUDA; {_advice()}.")
        self.description = f"cuda (ONNX Runtime {runtime.__version__}, FP32{how})"

        def on_gpu(like: Array) -> Any:
            return runtime.OrtValue.ortvalue_from_numpy(np.zeros_like(like), "cuda", 0)

        black = np.zeros((1, side_px, side_px, 3), np.uint8)
        self._input = on_gpu(black)
        self._outputs = {name: on_gpu(like) for name, like in reference.run(black).items()}
        self._binding = self._session.io_binding()
        self._binding.bind_ortvalue_input(self._session.get_inputs()[0].name, self._input)
        for name, buffer in self._outputs.items():
            self._binding.bind_ortvalue_output(name, buffer)
        self._run(black)  # This captures the graph, and is the first to need cuDNN.

    def _run(self, picture: Array) -> dict[str, Array]:
        self._input.update_inplace(np.ascontiguousarray(picture))
        self._session.run_with_iobinding(self._binding)
        return {name: buffer.numpy() for name, buffer in self._outputs.items()}

    def run(self, picture: Array) -> dict[str, Array]:
        failure = "CUDA could not run the model; check the GPU and its driver."
        return _attempt(lambda: self._run(picture), failure)


def open_cuda(model: Path, reference: Backend, side_px: int) -> OnnxCuda:
    runtime = import_runtime()
    if CUDA not in runtime.get_available_providers():
        raise UnavailableError(f"ONNX Runtime has no CUDA provider; {_advice()}.")

    def start() -> OnnxCuda:
        if hasattr(runtime, "preload_dlls"):  # From 1.21, it can find a CUDA that pip installed.
            with redirect_stdout(io.StringIO()):
                runtime.preload_dlls()
        return OnnxCuda(runtime, model.read_bytes(), reference, side_px)

    backend = _attempt(start, f"CUDA did not start; {_advice()}.")
    if cause := disagreement(reference.run, backend.run, side_px, TOLERANCE):
        raise UnavailableError(f"CUDA disagrees with the model ({cause}); choose the cpu back end.")
    return backend
