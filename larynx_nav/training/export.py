"""Writes a network as the ONNX file that the back ends run."""

import logging
import warnings
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from larynx_nav.arrays import Array
from larynx_nav.errors import LarynxNavError
from larynx_nav.files import write_bytes
from larynx_nav.inference.int8 import packed
from larynx_nav.inference.model import METADATA_KEY, ModelInfo
from larynx_nav.inference.onnx_runtime import OnnxRuntime
from larynx_nav.inference.parity import disagreement
from larynx_nav.training.int8.twin import make_twin
from larynx_nav.training.network import GlottisNet, boxes_from
from larynx_nav.training.weights import Network

OUTPUTS = {"glottis": ("scores", "boxes", "masks"), "aga": ("heatmaps",)}
OPSET = 18  # TensorRT 10.3 reads up to 20.
TOLERANCE = 2e-3


class Deployed(nn.Module):
    """A frame holds one of each class at most, so the best box stands in for NMS."""

    def __init__(self, network: GlottisNet) -> None:
        super().__init__()
        self.network = network

    def forward(self, picture: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        network = self.network
        logits, reach, mask_logits = (output.squeeze(0) for output in network.heads(picture))
        best_logits, best = logits.max(-1)
        boxes_px = boxes_from(reach.index_select(1, best).T, network.anchors.index_select(0, best))
        return best_logits.sigmoid(), (boxes_px / network.input_px).clamp(0, 1), mask_logits


def _simplify(graph: onnx.GraphProto) -> None:
    """Drops the exporter's notes, which hold local paths, and restores the pooling operator."""
    del graph.metadata_props[:], graph.value_info[:]
    for item in (*graph.node, *graph.input, *graph.output, *graph.initializer):
        del item.metadata_props[:]
    constants = {tensor.name: tensor for tensor in graph.initializer}
    for node in graph.node:
        # ONNX Runtime keeps its blocked memory layout across a pooling, but not across a mean.
        if node.op_type == "ReduceMean" and list(constants[node.input[1]].dims) == [2]:
            node.op_type = "GlobalAveragePool"
            del node.input[1:], node.attribute[:]
    nodes = list(graph.node)
    for pool, flat, same in zip(nodes, nodes[1:], nodes[2:], strict=False):
        # PyTorch gives a pooled tensor new strides, which comes out as a copy of each value.
        if [n.op_type for n in (pool, flat, same)] == ["GlobalAveragePool", "Reshape", "Gather"]:
            pool.output[0] = same.output[0]
            graph.node.remove(flat)
            graph.node.remove(same)
    for name in constants.keys() - {name for node in graph.node for name in node.input}:
        graph.initializer.remove(constants[name])


class DeployedLandmarks(nn.Sequential):
    def forward(self, picture: Tensor) -> tuple[Tensor]:
        return (self[0](picture).squeeze(0),)


def export(network: Network, path: Path, threshold: float, pictures: Array | None = None) -> None:
    """With `pictures`, a glottis model gets an INT8 twin that is fitted to them."""
    deployed = Deployed(network) if isinstance(network, GlottisNet) else DeployedLandmarks(network)
    deployed, side_px, outputs = deployed.eval(), network.input_px, OUTPUTS[network.task]
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)
        program = torch.onnx.export(
            deployed,
            (torch.zeros(1, side_px, side_px, 3, dtype=torch.uint8),),
            input_names=["picture"],
            output_names=outputs,
            opset_version=OPSET,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    _simplify(model.graph)
    info = ModelInfo(network.task, network.classes, side_px, threshold)

    @torch.no_grad()
    def in_pytorch(picture: Array) -> dict[str, Array]:
        results = deployed(torch.from_numpy(picture))
        return {name: result.numpy() for name, result in zip(outputs, results, strict=True)}

    in_onnx = OnnxRuntime(model.SerializeToString()).run
    if cause := disagreement(in_pytorch, in_onnx, side_px, TOLERANCE):
        raise LarynxNavError(
            f"The ONNX model differs from PyTorch ({cause}), so {path} was not written; "
            "check that the weights are finite and that onnxruntime is current."
        )
    twin = {} if pictures is None else packed(make_twin(model, pictures, threshold))
    onnx.helper.set_model_props(model, {METADATA_KEY: info.to_json(), **twin})
    write_bytes(path, model.SerializeToString())
