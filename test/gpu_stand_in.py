"""The one stand-in for what needs a GPU.

Engines are really built, by TensorRT-RTX. Loading and running them is imitated with ONNX Runtime on
the FP16 graph that the builder was given. Every imitated call is first checked against the real
bindings, and copies and launches happen only when their stream is synchronised.
"""

import ctypes
import inspect
import re
from types import SimpleNamespace

import numpy as np
import onnxruntime
import tensorrt_lean_bindings as lean
import tensorrt_rtx_bindings as rtx
from cuda.bindings import runtime as real_cuda

SUCCESS = real_cuda.cudaError_t.cudaSuccess
NO_DRIVER = real_cuda.cudaGetDeviceCount()[0] != SUCCESS
KINDS = {"tensor(uint8)": rtx.DataType.UINT8, "tensor(float)": rtx.DataType.FLOAT}


class Checked:
    """Passes on only those attributes and argument counts that the real TensorRT class has."""

    def __init__(self, real, imitation):
        self._real, self._imitation = real, imitation

    def __getattr__(self, name):
        real, value = getattr(self._real, name), getattr(self._imitation, name)
        if isinstance(real, property):
            return value

        def call(*arguments):
            overloads = re.findall(rf"{name}\(self: [^,)]*(.*)\) ->", real.__doc__)
            counts = [(o.count(": ") - o.count(" = "), o.count(": ")) for o in overloads]
            assert any(low <= len(arguments) <= high for low, high in counts), real.__doc__
            return value(*arguments)

        return call


class Cuda:
    def __init__(self):
        self.calls, self.memory, self.pinned, self.failing = [], {}, set(), None
        self.queued, self._captured = [], None

    def __getattr__(self, name):
        real = getattr(real_cuda, name)
        if not hasattr(type(self), f"_{name}"):
            assert not inspect.isroutine(real), f"{name} is not imitated"
            return real

        def call(*arguments):
            inspect.signature(real).bind(*arguments)
            self.calls.append(name)
            result = getattr(self, f"_{name}")(*arguments)
            returned = (SUCCESS,) if result is None else (SUCCESS, result)
            if NO_DRIVER:  # The real call then converts its arguments, and does nothing.
                assert len(real(*arguments)) == len(returned)
            failure = real_cuda.cudaError_t.cudaErrorLaunchFailure
            return (failure, *returned[1:]) if name == self.failing else returned

        call.__name__ = name
        return call

    def submit(self, stream, work):
        assert int(stream) == 7, "the default stream synchronises with everything"
        (self.queued if self._captured is None else self._captured).append(work)

    def _cudaGetDevice(self):
        return 0

    def _cudaGetDeviceProperties(self, device):
        properties = real_cuda.cudaDeviceProp()
        properties.name, properties.major, properties.minor = b"Stand-in".ljust(256, b"\0"), 8, 7
        return properties

    def _cudaMalloc(self, size):
        block = np.zeros(size + 256, np.uint8)
        address = -(-block.ctypes.data // 256) * 256
        self.memory[address] = block
        return address

    def _cudaMallocHost(self, size):
        self.pinned.add(address := self._cudaMalloc(size))
        return address

    def _cudaFree(self, address):
        del self.memory[address]

    _cudaFreeHost = _cudaFree

    def _cudaStreamCreateWithFlags(self, flags):
        return real_cuda.cudaStream_t(7)

    def _cudaMemcpyAsync(self, to, source, size, kind, stream):
        upload = kind == real_cuda.cudaMemcpyKind.cudaMemcpyHostToDevice
        assert (source in self.pinned, to in self.pinned) == (upload, not upload)
        self.submit(stream, lambda: ctypes.memmove(to, source, size))

    def _cudaStreamSynchronize(self, stream):
        assert self._captured is None
        while self.queued:
            self.queued.pop(0)()

    def _cudaStreamBeginCapture(self, stream, mode):
        self._captured = []

    def _cudaStreamEndCapture(self, stream):
        self._graph, self._captured = self._captured, None
        return real_cuda.cudaGraph_t(8)

    def _cudaGraphInstantiate(self, graph, flags):
        return real_cuda.cudaGraphExec_t(9)

    def _cudaGraphLaunch(self, graph, stream):
        for work in self._graph:
            self.submit(stream, work)

    def _cudaStreamDestroy(self, handle):
        pass

    _cudaGraphDestroy = _cudaGraphExecDestroy = _cudaStreamDestroy


class Engine:
    def __init__(self, gpu, model):
        self._gpu, self._session = gpu, onnxruntime.InferenceSession(model)
        self._tensors = {
            t.name: t for t in self._session.get_inputs() + self._session.get_outputs()
        }
        self._addresses, self.num_io_tensors = {}, len(self._tensors)

    def get_tensor_name(self, index):
        return list(self._tensors)[index]

    def get_tensor_shape(self, name):
        return rtx.Dims(self._tensors[name].shape)

    def get_tensor_dtype(self, name):
        return KINDS[self._tensors[name].type]

    def get_tensor_mode(self, name):
        return rtx.TensorIOMode.INPUT if name == "picture" else rtx.TensorIOMode.OUTPUT

    def create_execution_context(self):
        return Checked(lean.IExecutionContext, self)

    def set_tensor_address(self, name, address):
        self._addresses[name] = address
        return address % 256 == 0 and address not in self._gpu.cuda.pinned

    def execute_async_v3(self, stream_handle):
        assert type(stream_handle) is int
        self._gpu.cuda.submit(stream_handle, self._execute)
        return self._addresses.keys() == self._tensors.keys()

    def _execute(self):
        shape = self._tensors["picture"].shape
        picture = ctypes.string_at(self._addresses["picture"], int(np.prod(shape)))
        feed = {"picture": np.frombuffer(picture, np.uint8).reshape(shape)}
        for name, result in zip(
            list(self._tensors)[1:], self._session.run(None, feed), strict=True
        ):
            spoilt = result + np.float32(self._gpu.error)
            ctypes.memmove(self._addresses[name], spoilt.ctypes.data, spoilt.nbytes)


class Gpu:
    def __init__(self):
        self.cuda, self.built, self.builds, self.error = Cuda(), {}, 0, 0.0
        gpu = self

        class Parser(rtx.OnnxParser):
            def parse(self, model):
                gpu.parsed = model
                return super().parse(model)

        class Builder(rtx.Builder):
            def build_serialized_network(self, network, config):
                engine = super().build_serialized_network(network, config)
                gpu.built[bytes(engine)], gpu.builds = gpu.parsed, gpu.builds + 1
                return engine

        def deserialize(data):
            return (
                Checked(lean.ICudaEngine, Engine(gpu, gpu.built[data]))
                if data in gpu.built
                else None
            )

        runtime = Checked(lean.Runtime, SimpleNamespace(deserialize_cuda_engine=deserialize))
        ours = {"Builder": Builder, "OnnxParser": Parser, "Runtime": lambda logger: runtime}
        self.tensorrt = SimpleNamespace(**{**vars(rtx), **ours, "__version__": lean.__version__})
