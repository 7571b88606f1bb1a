"""TensorRT 10.3 and later: pinned buffers, a stream of our own, and one CUDA graph per frame."""

import ctypes
import importlib
import logging
import threading
import weakref
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from larynx_nav.arrays import Array
from larynx_nav.files import write_bytes
from larynx_nav.inference.engine import build_engine, cache_path
from larynx_nav.inference.model import Backend, UnavailableError
from larynx_nav.inference.parity import disagreement

OLDEST_VERSION = (10, 3)
FP16_TOLERANCE = 0.05
log = logging.getLogger(__name__)


def _cuda(function: Callable[..., Any], *arguments: Any) -> Any:
    status, *results = function(*arguments)
    if status.value:
        raise UnavailableError(
            f"CUDA's {function.__name__} failed with {status.name}; check the GPU and its driver."
        )
    return results[0] if results else None


def _require(succeeded: Any, what: str) -> None:
    if not succeeded:
        raise UnavailableError(f"TensorRT could not {what}; check the GPU and its free memory.")


class TensorRT:
    def __init__(self, trt: Any, cuda: Any, runtime: Any, engine: Any) -> None:
        self.description = f"tensorrt (TensorRT {trt.__version__}, FP16)"
        self._cuda, self._keep_alive = cuda, (runtime, engine)
        self._lock, cleanup = threading.Lock(), ExitStack()
        weakref.finalize(self, cleanup.close)
        self._context = engine.create_execution_context()
        _require(self._context, "make an execution context")
        self._stream = _cuda(cuda.cudaStreamCreateWithFlags, cuda.cudaStreamNonBlocking)
        cleanup.callback(cuda.cudaStreamDestroy, self._stream)
        self._outputs: dict[str, Array] = {}
        self._uploads: list[tuple[Any, ...]] = []
        self._downloads: list[tuple[Any, ...]] = []
        directions = cuda.cudaMemcpyKind
        for name in map(engine.get_tensor_name, range(engine.num_io_tensors)):
            shape = tuple(engine.get_tensor_shape(name))
            kind = np.dtype(trt.nptype(engine.get_tensor_dtype(name)))
            size = int(np.prod(shape)) * kind.itemsize
            host = _cuda(cuda.cudaMallocHost, size)
            cleanup.callback(cuda.cudaFreeHost, host)
            device = _cuda(cuda.cudaMalloc, size)
            cleanup.callback(cuda.cudaFree, device)
            _require(self._context.set_tensor_address(name, device), f"bind '{name}'")
            pinned = np.frombuffer((ctypes.c_byte * size).from_address(host), kind).reshape(shape)
            if engine.get_tensor_mode(name) == trt.TensorIOMode.INPUT:
                self._input = pinned
                self._uploads.append((device, host, size, directions.cudaMemcpyHostToDevice))
            else:
                self._outputs[name] = pinned
                self._downloads.append((host, device, size, directions.cudaMemcpyDeviceToHost))

        self._enqueue()  # TensorRT sets itself up on the first run, which cannot be captured.
        _cuda(cuda.cudaStreamSynchronize, self._stream)
        mode = cuda.cudaStreamCaptureMode.cudaStreamCaptureModeThreadLocal
        _cuda(cuda.cudaStreamBeginCapture, self._stream, mode)
        try:
            self._enqueue()
        finally:
            graph = _cuda(cuda.cudaStreamEndCapture, self._stream)
        cleanup.callback(cuda.cudaGraphDestroy, graph)
        self._graph = _cuda(cuda.cudaGraphInstantiate, graph, 0)
        cleanup.callback(cuda.cudaGraphExecDestroy, self._graph)

    def _enqueue(self) -> None:
        for copy in self._uploads:
            _cuda(self._cuda.cudaMemcpyAsync, *copy, self._stream)
        _require(self._context.execute_async_v3(int(self._stream)), "run the engine")
        for copy in self._downloads:
            _cuda(self._cuda.cudaMemcpyAsync, *copy, self._stream)

    def run(self, picture: Array) -> dict[str, Array]:
        with self._lock:  # There is one set of buffers.
            self._input[...] = picture
            _cuda(self._cuda.cudaGraphLaunch, self._graph, self._stream)
            _cuda(self._cuda.cudaStreamSynchronize, self._stream)
            return {name: pinned.copy() for name, pinned in self._outputs.items()}


def _libraries() -> tuple[Any, Any]:
    try:
        trt = importlib.import_module("tensorrt")
        cuda = importlib.import_module("cuda.bindings.runtime")
    except ImportError as error:
        raise UnavailableError(
            f"TensorRT cannot be imported ({error}); install TensorRT 10.3 or later and "
            "cuda-bindings, or choose another back end."
        ) from error
    if tuple(map(int, trt.__version__.split(".")[:2])) < OLDEST_VERSION:
        raise UnavailableError(f"TensorRT {trt.__version__} is too old; install 10.3 or later.")
    return trt, cuda


def open_tensorrt(model: Path, reference: Backend, side_px: int) -> TensorRT:
    """Loads the cached engine, or builds one and caches it once it agrees with `reference`."""
    trt, cuda = _libraries()
    try:
        gpu = _cuda(cuda.cudaGetDeviceProperties, _cuda(cuda.cudaGetDevice))
    except RuntimeError as error:  # cuda-bindings 12 raises when there is no driver at all.
        raise UnavailableError(f"CUDA did not start ({error}); install NVIDIA's driver.") from error
    model_bytes, logger = model.read_bytes(), trt.Logger(trt.Logger.ERROR)
    path = cache_path(model_bytes, trt.__version__, f"{gpu.name!r} {gpu.major}.{gpu.minor}")
    runtime = trt.Runtime(logger)

    def load(engine_bytes: bytes) -> TensorRT:
        engine = runtime.deserialize_cuda_engine(engine_bytes)
        _require(engine, "load the engine")
        backend = TensorRT(trt, cuda, (logger, runtime), engine)
        if cause := disagreement(reference.run, backend.run, side_px, FP16_TOLERANCE):
            raise UnavailableError(
                f"The FP16 engine disagrees with the model ({cause}); choose the cuda back end."
            )
        return backend

    if path.exists():
        try:
            return load(path.read_bytes())
        except UnavailableError:
            log.warning("The cached engine %s is damaged, so it is being built again.", path)
    log.info("Building a TensorRT engine for this GPU; this happens once and may take minutes.")
    engine_bytes = build_engine(trt, logger, model_bytes)
    backend = load(engine_bytes)
    try:
        write_bytes(path, engine_bytes)
    except OSError as error:
        log.warning("Cannot cache the engine (%s); point XDG_CACHE_HOME elsewhere.", error)
    return backend
