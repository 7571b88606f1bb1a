"""Weights and checkpoints, as safetensors files that describe themselves."""

import json
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from larynx_nav.errors import LarynxNavError
from larynx_nav.files import write_bytes
from larynx_nav.training.network import GlottisNet

FORMAT_VERSION = 1


def write_tensors(path: Path, tensors: dict[str, Tensor], **facts: Any) -> None:
    plain = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    write_bytes(path, save(plain, {"larynx_nav": json.dumps({"version": FORMAT_VERSION, **facts})}))


def read_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
    try:
        with safe_open(path, "pt") as file:
            facts = json.loads((file.metadata() or {})["larynx_nav"])
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (OSError, KeyError, SafetensorError) as error:
        raise LarynxNavError(
            f"Cannot read weights from {path} ({error}); give a file that `train` wrote."
        ) from error
    if facts["version"] > FORMAT_VERSION:
        raise LarynxNavError(f"{path} comes from a newer larynx_nav; upgrade to read it.")
    return tensors, facts


def save_network(network: GlottisNet, path: Path) -> None:
    write_tensors(path, network.state_dict(), size=network.size, classes=network.classes)


def load_network(path: Path, classes: tuple[str, ...] | None = None) -> GlottisNet:
    """With other `classes`, those that the file knows keep their heads and the rest start anew."""
    tensors, facts = read_tensors(path)
    if "classes" not in facts:
        raise LarynxNavError(f"{path} is a checkpoint; give the finished glottis.safetensors.")
    stored = facts["classes"]
    network = GlottisNet(facts["size"], classes or tuple(stored))
    for name, fresh in network.state_dict().items():
        if name.startswith(("class_heads", "mask_head")):
            rows = fresh.clone().unflatten(0, (len(network.classes), -1))
            for index, label in enumerate(network.classes):
                if label in stored:
                    rows[index] = tensors[name].unflatten(0, (len(stored), -1))[stored.index(label)]
            tensors[name] = rows.flatten(0, 1)
    network.load_state_dict(tensors)
    return network
