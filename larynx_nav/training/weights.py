"""Weights and checkpoints, as safetensors files that describe themselves."""

import json
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from larynx_nav.errors import LarynxNavError
from larynx_nav.files import write_bytes
from larynx_nav.training.aga.network import LandmarkNet
from larynx_nav.training.network import GlottisNet

FORMAT_VERSION = 1
Network = GlottisNet | LandmarkNet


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


def save_network(network: Network, path: Path) -> None:
    facts = {"task": network.task, "size": network.size, "classes": network.classes}
    write_tensors(path, network.state_dict(), **facts)


def load_network(path: Path, into: Network | None = None) -> Network:
    """Classes of `into` that the file knows keep their heads, and the rest stay as they are."""
    tensors, facts = read_tensors(path)
    if "classes" not in facts:
        raise LarynxNavError(f"{path} is a checkpoint; give the finished weights beside it.")
    stored = facts["classes"]
    if into is None:
        into = LandmarkNet() if facts["task"] == "aga" else GlottisNet(facts["size"], tuple(stored))
    for name in ("task", "size"):
        if facts[name] != getattr(into, name):
            raise LarynxNavError(f"{path} is for another {name}; add --{name} {facts[name]}.")
    for name, fresh in into.state_dict().items():
        if name.startswith(("class_heads", "mask_head")):
            rows = fresh.clone().unflatten(0, (len(into.classes), -1))
            for index, label in enumerate(into.classes):
                if label in stored:
                    rows[index] = tensors[name].unflatten(0, (len(stored), -1))[stored.index(label)]
            tensors[name] = rows.flatten(0, 1)
    into.load_state_dict(tensors)
    return into
