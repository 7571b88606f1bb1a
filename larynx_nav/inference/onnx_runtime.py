"""ONNX Runtime on the CPU, and its sessions with their silent fallbacks switched off."""

from pathlib import Path
from typing import Any

from larynx_nav.arrays import Array
from larynx_nav.errors import LarynxNavError
from larynx_nav.inference.model import UnavailableError

CPU = "CPUExecutionProvider"


def import_runtime() -> Any:
    try:
        import onnxruntime
    except ImportError as error:
        raise UnavailableError(
            f"ONNX Runtime cannot be imported ({error}); install larynx_nav's 'cpu' or 'gpu' extra."
        ) from error
    return onnxruntime


def open_session(
    runtime: Any, model_bytes: bytes, threads: int | None, provider: tuple[str, dict[str, str]]
) -> Any:
    options = runtime.SessionOptions()
    options.intra_op_num_threads = threads or 0
    options.log_severity_level = 4
    # Idle threads would otherwise spin between frames, on cores that other nodes need.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    runtime.set_default_logger_severity(4)
    session = runtime.InferenceSession(
        model_bytes, options, providers=[provider], enable_fallback=0
    )
    session.disable_fallback()
    return session


class OnnxRuntime:
    def __init__(
        self, model: Path | bytes, threads: int | None = None, precision: str = "FP32"
    ) -> None:
        runtime = import_runtime()
        try:
            content = model if isinstance(model, bytes) else model.read_bytes()
            self._session = open_session(runtime, content, threads, (CPU, {}))
        except OSError as error:
            raise LarynxNavError(
                f"Cannot read the model {model!s} ({error.strerror}); check the path."
            ) from error
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            name = model if isinstance(model, Path) else "The model"
            raise LarynxNavError(
                f"{name} is truncated or is not an ONNX model; copy or export it again."
            ) from error
        self.description = f"cpu (ONNX Runtime {runtime.__version__}, {precision})"
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        self.input = self._session.get_inputs()[0]
        self._outputs = [output.name for output in self._session.get_outputs()]

    def run(self, picture: Array) -> dict[str, Array]:
        results = self._session.run(self._outputs, {self.input.name: picture})
        return dict(zip(self._outputs, results, strict=True))
