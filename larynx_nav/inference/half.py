"""Puts FP16 into the graph itself, which is the only way that TensorRT 11 accepts it."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

# These follow a convolution into FP16. Reductions, which overflow, and the box arithmetic, which
# needs more than three digits, stay in FP32.
_FOLLOWERS = {"Relu", "Clip", "Add", "Mul", "Concat", "Resize", "MaxPool", "HardSigmoid"}


def to_half(model_bytes: bytes) -> bytes:
    model = onnx.load_from_string(model_bytes)
    graph = model.graph
    constants = {tensor.name: tensor for tensor in graph.initializer}
    outputs = {output.name for output in graph.output}
    halves: set[str] = set()
    copies: set[str] = set()
    nodes = []

    def converted(name: str, half: bool) -> str:
        if not name or (name in halves) == half:
            return name
        copy = f"{name}_fp{16 if half else 32}"
        if copy not in copies:
            copies.add(copy)
            if name in constants:
                values = numpy_helper.to_array(constants[name]).astype(np.float16)
                constants[copy] = numpy_helper.from_array(values, copy)
            else:
                kind = TensorProto.FLOAT16 if half else TensorProto.FLOAT
                nodes.append(helper.make_node("Cast", [name], [copy], name=copy, to=kind))
        return copy

    for node in graph.node:
        follows = node.op_type in _FOLLOWERS and not halves.isdisjoint(node.input)
        half = (node.op_type == "Conv" or follows) and outputs.isdisjoint(node.output)
        data_inputs = 1 if node.op_type == "Resize" else len(node.input)  # Scales must stay FP32.
        for index in range(data_inputs):
            node.input[index] = converted(node.input[index], half)
        halves.update(node.output if half else ())
        nodes.append(node)

    used = {name for node in nodes for name in node.input}
    kept = [tensor for name, tensor in constants.items() if name in used]
    model.graph.CopyFrom(helper.make_graph(nodes, graph.name, graph.input, graph.output, kept))
    return bytes(model.SerializeToString())
