"""Opens a model on the back end that was asked for, or on the fastest that works."""

from pathlib import Path
from typing import NamedTuple

from larynx_nav.errors import LarynxNavError
from larynx_nav.inference.int8 import fastest_on_cpu
from larynx_nav.inference.model import Backend, ModelInfo, UnavailableError
from larynx_nav.inference.onnx_cuda import open_cuda
from larynx_nav.inference.onnx_runtime import OnnxRuntime
from larynx_nav.inference.tensor_rt import open_tensorrt
from larynx_nav.parameters import BACKENDS


class LoadedModel(NamedTuple):
    backend: Backend
    info: ModelInfo
    choice: str  # which back end runs it, and why
    exact: Backend | None  # the FP32 model, where `backend` is its INT8 twin


def open_model(
    path: Path, task: str, backend: str = "auto", threads: int | None = None, int8: bool = True
) -> LoadedModel:
    if backend not in BACKENDS:
        raise LarynxNavError(f"There is no back end '{backend}'; use {', '.join(BACKENDS)}.")
    cpu = OnnxRuntime(path, threads)
    info = ModelInfo.from_metadata(cpu.metadata, str(path), task)
    if cpu.input.shape != [1, info.input_px, info.input_px, 3]:
        raise LarynxNavError(f"{path} takes {cpu.input.shape}, not a picture; export it again.")

    def start(name: str) -> Backend:
        if name == "tensorrt":
            return open_tensorrt(path, cpu, info.input_px)
        if name == "cuda":
            return open_cuda(path, cpu, info.input_px)
        return fastest_on_cpu(cpu, threads) if name == "cpu" and int8 else cpu

    reasons = []
    for name in ("tensorrt", "cuda", "cpu") if backend == "auto" else (backend,):
        try:
            chosen = start(name)
            break
        except UnavailableError as error:
            if backend != "auto":
                raise
            reasons.append(str(error).partition(";")[0])
    because = f", because {' and '.join(reasons)}" if reasons else ""
    exact = cpu if name == "cpu" and chosen is not cpu else None
    return LoadedModel(chosen, info, f"{chosen.description}{because}", exact)
