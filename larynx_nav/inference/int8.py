"""A model's INT8 twin, for CPUs. It travels in the metadata, so the GPU's graph stays plain."""

import base64

from larynx_nav.errors import LarynxNavError
from larynx_nav.inference.model import UnavailableError
from larynx_nav.inference.onnx_runtime import OnnxRuntime
from larynx_nav.inference.parity import disagreement

METADATA_KEY = "larynx_nav_int8"
TOLERANCE = 0.2


def packed(twin: bytes) -> dict[str, str]:
    return {METADATA_KEY: base64.b64encode(twin).decode()}


def open_twin(twin: bytes, reference: OnnxRuntime, threads: int | None = None) -> OnnxRuntime:
    """Each kind of CPU has integer kernels of its own, so they are checked at every start."""
    try:
        session = OnnxRuntime(twin, threads, precision="INT8")
    except LarynxNavError as error:
        raise UnavailableError("this ONNX Runtime cannot load the INT8 twin") from error
    if cause := disagreement(reference.run, session.run, reference.input.shape[1], TOLERANCE):
        raise UnavailableError(f"the INT8 twin's {cause}")
    return session


def fastest_on_cpu(reference: OnnxRuntime, threads: int | None) -> OnnxRuntime:
    if METADATA_KEY not in reference.metadata:
        return reference
    try:
        return open_twin(base64.b64decode(reference.metadata[METADATA_KEY]), reference, threads)
    except (UnavailableError, ValueError) as error:
        reference.description += f", not INT8 ({error})"
        return reference
