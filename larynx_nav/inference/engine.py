"""Builds TensorRT engines and says where they are cached."""

import hashlib
import os
from pathlib import Path
from typing import Any

from larynx_nav.inference.model import UnavailableError

WORKSPACE_BYTES = 1 << 30
RECIPE = "strongly typed FP16, 1"  # Change this when a change here outdates cached engines.


def cache_path(model_bytes: bytes, version: str, gpu: str) -> Path:
    """An engine runs only on the TensorRT version and GPU that built it."""
    key = hashlib.sha256(model_bytes + f"{version}|{gpu}|{RECIPE}".encode()).hexdigest()
    root = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return root / "larynx_nav" / f"{key[:32]}.engine"


def build_engine(trt: Any, logger: Any, model_bytes: bytes) -> bytes:
    try:
        from larynx_nav.inference.half import to_half
    except ImportError as error:
        raise UnavailableError(f"Building an engine needs onnx ({error}); install it.") from error
    builder = trt.Builder(logger)
    # The flag's bit differs between TensorRT 10 and 11.
    network = builder.create_network(1 << int(trt.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
    parser = trt.OnnxParser(network, logger)
    if not parser.parse(to_half(model_bytes)):
        cause = parser.get_error(0).desc()
        raise UnavailableError(f"TensorRT cannot parse the model ({cause}); export it again.")
    config = builder.create_builder_config()
    config.set_memory_pool_limit(trt.MemoryPoolType.WORKSPACE, WORKSPACE_BYTES)
    engine = builder.build_serialized_network(network, config)
    if engine is None:
        raise UnavailableError("TensorRT could not build an engine; free GPU memory and try again.")
    return bytes(engine)
