"""The training loop: resumable, on one CPU or on many GPUs through torchrun."""

import math
import os
import time
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import cv2
import torch
from torch import distributed, nn
from torch.utils.data import DataLoader
from tqdm import tqdm

from larynx_nav.datasets.loading import DataSet
from larynx_nav.errors import LarynxNavError
from larynx_nav.training.backbones import MobileBackbone
from larynx_nav.training.recipes import Recipe
from larynx_nav.training.tasks import TASKS, Task
from larynx_nav.training.weights import load_network, read_tensors, save_network, write_tensors

CHECKPOINT_EVERY_S = 60.0
WARM_UP_SHARE = 0.02
AVERAGE_OVER_SHARE = 0.02  # of the run: how far back the saved weights' moving average reaches


def _rate_factor(step: int, steps: int) -> float:
    warmed = min(1.0, (step + 1) / (WARM_UP_SHARE * steps))
    return warmed * (0.01 + 0.99 * (1 + math.cos(math.pi * step / steps)) / 2)


def _device() -> torch.device:
    if torch.cuda.is_available():
        torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", 0)))
        return torch.device("cuda")
    return torch.device("cpu")


def _has_bfloat16(device: torch.device, size: str) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    # oneDNN's bfloat16 gradient of a dilated convolution is corrupt on the paper's large maps.
    return size == "default" and bool(torch.cpu._is_avx512_bf16_supported())


def forward(task: Task, model: nn.Module, batch: Sequence[torch.Tensor]) -> dict[str, torch.Tensor]:
    pictures, *labels = batch
    device = pictures.device
    with torch.autocast(device.type, torch.bfloat16, _has_bfloat16(device, task.network.size)):
        prediction = model(pictures)
    return task.losses(prediction, *labels)


class Run:
    """Everything that a checkpoint must hold."""

    def __init__(self, recipe: Recipe, task: Task, folder: Path, device: torch.device) -> None:
        self.checkpoint = folder / "checkpoint.safetensors"
        self.weights = folder / f"{recipe.task}.safetensors"
        if self.weights.exists() and not self.checkpoint.exists():
            raise LarynxNavError(f"{self.weights} exists already; choose a new --out.")
        self.identity = {**asdict(recipe), "classes": list(recipe.classes)}
        self.identity["data"] = task.mix.fingerprint
        network = task.network
        if recipe.init:
            load_network(Path(recipe.init), network)
        elif not self.checkpoint.exists():
            task.pretrain()
        if isinstance(network.backbone, MobileBackbone):
            network.backbone.freeze_stem()
        self.network = network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.average = {name: value.clone() for name, value in network.state_dict().items()}
        self.initial = {name: value.clone() for name, value in self.average.items()}
        groups: dict[tuple[float, float], list[nn.Parameter]] = {}
        for name, parameter in network.named_parameters():
            if parameter.requires_grad:
                rate = recipe.backbone_rate if name.startswith("backbone") else recipe.head_rate
                decay = recipe.weight_decay if parameter.ndim > 1 else 0.0
                groups.setdefault((rate, decay), []).append(parameter)
        self.optimiser = torch.optim.AdamW(
            [{"params": p, "peak": rate, "weight_decay": d} for (rate, d), p in groups.items()],
            fused=True,
        )
        self.step = 0
        if self.checkpoint.exists():
            self._resume()

    def save(self) -> None:
        tensors = {f"network/{k}": v for k, v in self.network.state_dict().items()}
        tensors |= {f"average/{k}": v for k, v in self.average.items()}
        for index, state in self.optimiser.state_dict()["state"].items():
            tensors |= {f"{index}/{k}": v for k, v in state.items()}
        write_tensors(self.checkpoint, tensors, step=self.step, run=self.identity)

    def _resume(self) -> None:
        tensors, facts = read_tensors(self.checkpoint)
        changed = [key for key, value in self.identity.items() if facts["run"].get(key) != value]
        if changed:
            raise LarynxNavError(
                f"{self.checkpoint} is from a run with another {changed[0]}; repeat that run's "
                "command to resume it, or choose a new --out."
            )
        parts: dict[str, Any] = {}
        for key, tensor in tensors.items():
            part, name = key.split("/")
            # The fused optimiser takes it on trust that its state is laid out like the weights.
            layout = torch.channels_last if tensor.ndim == 4 else torch.contiguous_format
            parts.setdefault(part, {})[name] = tensor.to(memory_format=layout)
        self.network.load_state_dict(parts.pop("network"))
        for name, tensor in parts.pop("average").items():
            self.average[name].copy_(tensor)
        state = {int(index): values for index, values in parts.items()}
        self.optimiser.load_state_dict({**self.optimiser.state_dict(), "state": state})
        self.step = facts["step"]

    def advance(self, loss: torch.Tensor, steps: int) -> None:
        for group in self.optimiser.param_groups:
            group["lr"] = group["peak"] * _rate_factor(self.step, steps)
        self.optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self.network.parameters(), 5, error_if_nonfinite=True)
        self.optimiser.step()
        self.step += 1
        weight = 1 / max(1.0, AVERAGE_OVER_SHARE * min(steps, 5 * self.step))
        for name, value in self.network.state_dict().items():
            if value.is_floating_point():
                self.average[name].lerp_(value, weight)


def train(sets: Sequence[DataSet], recipe: Recipe, folder: Path, workers: int) -> Path | None:
    """Returns the weights' path, in the one process that writes them."""
    cv2.setNumThreads(0)
    torch.set_num_threads(max(1, torch.get_num_threads() - workers))
    device, rank, world = _device(), 0, 1
    if distributed.is_torchelastic_launched():
        distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
        rank, world = distributed.get_rank(), distributed.get_world_size()
    torch.manual_seed(recipe.seed)
    task = TASKS[recipe.task](sets, recipe)
    run = Run(recipe, task, folder, device)
    model = nn.parallel.DistributedDataParallel(run.network) if world > 1 else run.network
    indices = range(run.step * world + rank, recipe.steps * world, world)
    batches: Any = DataLoader(task.mix, None, sampler=indices, num_workers=workers)  # type: ignore[arg-type]
    progress = tqdm(
        batches, "train", recipe.steps, initial=run.step, disable=rank > 0, mininterval=2
    )
    saved_s = time.monotonic()
    smoothed: dict[str, float] = {}
    for batch in progress:
        parts = forward(task, model, [part.to(device) for part in batch])
        run.advance(torch.stack(list(parts.values())).sum(), recipe.steps)
        for name, value in parts.items():
            smoothed[name] = 0.98 * smoothed.get(name, value.item()) + 0.02 * value.item()
        progress.set_postfix(smoothed, refresh=False)
        if rank == 0 and (time.monotonic() - saved_s > CHECKPOINT_EVERY_S or run.step == 1):
            run.save()
            saved_s = time.monotonic()
    if distributed.is_initialized():
        distributed.destroy_process_group()
    if rank > 0:
        return None
    run.save()
    run.network.load_state_dict(run.average)
    task.finish(recipe.steps * world)
    for name, value in run.network.state_dict().items():
        if recipe.init and value.is_floating_point():
            value.lerp_(run.initial[name], recipe.keep_share)
    save_network(run.network, run.weights)
    return run.weights
