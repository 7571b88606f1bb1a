"""ONNX Runtime, on the CPU or on CUDA, with its silent fallbacks switched off."""

from importlib import metadata
from pathlib import Path
from typing import Any

from larynx_nav.arrays import Array
from larynx_nav.errors import LarynxNavError
from larynx_nav.inference.model import UnavailableError

CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"


def _import() -> Any:
    try:
        import onnxruntime
    except ImportError as error:
        raise UnavailableError(
            f"ONNX Runtime cannot be imported ({error}); install larynx_nav's 'cpu' or 'gpu' extra."
        ) from error
    return onnxruntime


def _cuda_advice() -> str:
    if len(list(metadata.distributions(name="onnxruntime"))) and len(
        list(metadata.distributions(name="onnxruntime-gpu"))
    ):
        return "uninstall both onnxruntime and onnxruntime-gpu, then install only onnxruntime-gpu"
    return "install onnxruntime-gpu with the CUDA and cuDNN it needs, or choose the cpu back end"


class OnnxRuntime:
    def __init__(
        self,
        model: Path | bytes,
        threads: int | None = None,
        cuda: bool = False,
        precision: str = "FP32",
    ) -> None:
        runtime, provider = _import(), CUDA if cuda else CPU
        if provider not in runtime.get_available_providers():
            raise UnavailableError(f"ONNX Runtime has no CUDA provider; {_cuda_advice()}.")
        options = runtime.SessionOptions()
        options.intra_op_num_threads = threads or 0
        options.log_severity_level = 4
        # Idle threads would otherwise spin between frames, on cores that other nodes need.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        runtime.set_default_logger_severity(4)
        try:
            content = model if isinstance(model, bytes) else model.read_bytes()
            self._session = runtime.InferenceSession(
                content, options, providers=[provider], enable_fallback=0
            )
        except OSError as error:
            raise LarynxNavError(
                f"Cannot read the model {model!s} ({error.strerror}); check the path."
            ) from error
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            if cuda:
                raise UnavailableError(f"CUDA did not start; {_cuda_advice()}.") from error
            name = model if isinstance(model, Path) else "The model"
            raise LarynxNavError(
                f"{name} is truncated or is not an ONNX model; copy or export it again."
            ) from error
        self._session.disable_fallback()
        if self._session.get_providers()[0] != provider:
            raise UnavailableError(f"ONNX Runtime could not load CUDA; {_cuda_advice()}.")
        device = "cuda" if cuda else "cpu"
        self.description = f"{device} (ONNX Runtime {runtime.__version__}, {precision})"
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        self.input = self._session.get_inputs()[0]
        self._outputs = [output.name for output in self._session.get_outputs()]

    def run(self, picture: Array) -> dict[str, Array]:
        results = self._session.run(self._outputs, {self.input.name: picture})
        return dict(zip(self._outputs, results, strict=True))
