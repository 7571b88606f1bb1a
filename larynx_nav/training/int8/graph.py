"""Rewrites an exported network with ONNX Runtime's integer operators, channels last.

Those operators know one step per tensor, which starves MobileNet's quiet channels. So each channel
has a step of its own here, folded into the weights on either side.
"""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
import onnx
from onnx import helper, numpy_helper

from larynx_nav.arrays import Array
from larynx_nav.training.int8.rounding import Rounded, rounded
from larynx_nav.training.int8.survey import Channels

DOMAIN = "com.microsoft"
FLOAT_CONVOLUTIONS = 3  # The stem is the most easily hurt, and too narrow to gain from bytes.
QUIETEST_SHARE = 0.4  # of the loudest channel: one that was quiet here may speak up elsewhere
ACTIVATIONS = ("Relu", "Clip", "HardSigmoid")
RELU6 = 6.0


class Bytes(NamedTuple):
    """A tensor whose values are (byte - zero) * steps."""

    name: str
    steps: Array
    zero: int


def _attributes(node: onnx.NodeProto, *names: str) -> dict[str, Any]:
    return {a.name: helper.get_attribute_value(a) for a in node.attribute if a.name in names}


class Rewriter:
    def __init__(self, graph: onnx.GraphProto, seen: dict[str, Channels]) -> None:
        self._graph, self._seen = graph, seen
        self._floats = {t.name: numpy_helper.to_array(t) for t in graph.initializer}
        self._bytes: dict[str, Bytes] = {}
        self._readers: dict[str, list[onnx.NodeProto]] = defaultdict(list)
        self._shapes: dict[str, set[str]] = {}  # tensors whose steps must be in proportion
        for node in graph.node:
            for name in node.input:
                self._readers[name].append(node)
            if node.op_type in ("Add", "Resize") and node.input[0] in seen:
                names = [name for name in (*node.input, *node.output) if name in seen]
                group = set(names).union(*(self._shapes.get(name, ()) for name in names))
                self._shapes.update(dict.fromkeys(group, group))
        self._nodes: list[onnx.NodeProto] = []
        self._constants = list(graph.initializer)

    def _constant(self, values: Any, kind: Any = np.float32) -> str:
        name = f"constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(values, kind), name))
        return name

    def _add(self, kind: str, *inputs: str, output: str = "", **attributes: Any) -> str:
        output = output or f"bytes_{len(self._nodes)}"
        domain = DOMAIN if kind.startswith(("QLinear", "MatMulInteger", "Nhwc")) else ""
        self._nodes.append(helper.make_node(kind, inputs, [output], domain=domain, **attributes))
        return output

    def _grid(self, step: float, zero: int) -> tuple[str, str]:
        return self._constant(step), self._constant(zero, np.uint8)

    def _reach(self, name: str) -> Array:
        peaks = self._seen[name].peaks
        return peaks.clip(max(QUIETEST_SHARE * peaks.max(), 1e-6))

    def _planned(self, name: str, most: float = np.inf) -> Bytes:
        reach = self._reach(name)
        if group := self._shapes.get(name):
            shape = np.max([(r := self._reach(each)) / r.max() for each in group], axis=0)
            reach = shape * (reach / shape).max()
        zero = 128 if self._seen[name].signed else 0
        return Bytes("", reach.clip(max=most) / (255 - zero), zero)

    def _as_bytes(self, name: str) -> Bytes:
        if name not in self._bytes:
            plan = self._planned(name)
            zeros = self._constant(np.full(len(plan.steps), plan.zero), np.uint8)
            whole = self._add("QuantizeLinear", name, self._constant(plan.steps), zeros, axis=1)
            self._bytes[name] = plan._replace(name=self._add("Transpose", whole, perm=(0, 2, 3, 1)))
        return self._bytes[name]

    def _convolution(self, node: onnx.NodeProto) -> None:
        source, weights = self._as_bytes(node.input[0]), self._floats[node.input[1]]
        bias = self._floats[node.input[2]] if len(node.input) > 2 else np.zeros(len(weights))
        whole = rounded(weights, bias, source.steps, self._seen[node.input[0]].means)
        after = self._readers[node.output[0]][0]
        if after.op_type in ("Reshape", "DepthToSpace"):
            self._head(source, whole, node.output[0])
            return
        # Running out of bytes does what the activation did.
        name = after.output[0] if after.op_type in ACTIVATIONS else node.output[0]
        result = self._planned(name, RELU6 if after.op_type == "Clip" else np.inf)
        if after.op_type == "HardSigmoid":
            whole = Rounded(whole.weights, whole.steps / 6, whole.bias / 6 + 0.5)
            result = Bytes("", np.full(len(weights), 1 / 255), 0)
        output = self._add(
            "QLinearConv",
            source.name,
            *self._grid(1, source.zero),
            self._constant(whole.weights, np.int8),
            self._constant(whole.steps / result.steps),
            self._constant(0, np.int8),
            *self._grid(1, result.zero),
            self._constant(np.rint(whole.bias / whole.steps), np.int32),
            channels_last=1,
            **_attributes(node, "dilations", "group", "pads", "strides"),
        )
        self._bytes[name] = self._bytes[node.output[0]] = result._replace(name=output)

    def _head(self, source: Bytes, whole: Rounded, name: str) -> None:
        """Scores, boxes and masks come out as floats, since a byte would be too coarse."""
        one, zero = self._grid(1, source.zero)
        weights = self._constant(whole.weights[..., 0, 0].T, np.int8)
        steps, bias = self._constant(whole.steps), self._constant(whole.bias)
        last = self._add("MatMulIntegerToFloat", source.name, weights, one, steps, zero, "", bias)
        self._add("Transpose", last, output=name, perm=(0, 3, 1, 2))

    def _other(self, node: onnx.NodeProto) -> Bytes:
        kind, name = node.op_type, node.output[0]
        parts = [self._bytes[each] for each in node.input if each in self._bytes]
        first = parts[0]
        if kind in ACTIVATIONS:
            return first
        if kind == "Add":
            result = self._planned(name)
            terms = [(p.name, *self._grid(p.steps[0] / result.steps[0], p.zero)) for p in parts]
            output = self._add("QLinearAdd", *terms[0], *terms[1], *self._grid(1, result.zero))
            return result._replace(name=output)
        if kind == "Mul":  # by a gate
            factors = (first.name, *self._grid(1, 0), parts[1].name, *self._grid(1 / 255, 0))
            return first._replace(name=self._add("QLinearMul", *factors, *self._grid(1, 0)))
        if kind == "GlobalAveragePool":
            share = min(1.0, (self._reach(name) / first.steps).max() / 255)
            grids = (*self._grid(1, 0), *self._grid(share, 0))
            output = self._add(f"QLinear{kind}", first.name, *grids, channels_last=1)
            return Bytes(output, first.steps * share, 0)
        if kind == "Concat":
            output = self._add(kind, *(part.name for part in parts), axis=3)
            return Bytes(output, np.concatenate([part.steps for part in parts]), 0)
        if kind == "MaxPool":
            window = _attributes(node, "kernel_shape", "pads", "strides")
            return first._replace(name=self._add("NhwcMaxPool", first.name, **window))
        assert kind == "Resize"
        # Copying each cell twice is several times as fast.
        twice = self._constant(np.arange(self._seen[name].side) // 2, np.int64)
        wider = self._add("Gather", first.name, twice, axis=2)
        return first._replace(name=self._add("Gather", wider, twice, axis=1))

    def rewritten(self) -> onnx.GraphProto:
        convolutions = 0
        for node in self._graph.node:
            convolutions += node.op_type == "Conv"
            if node.op_type == "Conv" and convolutions > FLOAT_CONVOLUTIONS:
                self._convolution(node)
            elif self._bytes.keys().isdisjoint(node.input):
                self._nodes.append(node)
            else:
                self._bytes[node.output[0]] = self._other(node)
        used = {name for node in self._nodes for name in node.input}
        kept = [tensor for tensor in self._constants if tensor.name in used]
        graph = self._graph
        return helper.make_graph(self._nodes, graph.name, graph.input, graph.output, kept)


def to_int8(model: onnx.ModelProto, seen: dict[str, Channels]) -> bytes:
    opsets = [*model.opset_import, helper.make_opsetid(DOMAIN, 1)]
    graph = Rewriter(model.graph, seen).rewritten()
    twin = helper.make_model(graph, opset_imports=opsets, ir_version=model.ir_version)
    return bytes(twin.SerializeToString())
