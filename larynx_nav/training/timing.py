"""How a training step's time divides between making pictures and the network."""

import time

import torch

from larynx_nav.datasets.loading import DataSet
from larynx_nav.training.recipes import recipe_for
from larynx_nav.training.tasks import TASKS
from larynx_nav.training.trainer import forward


def step_times_s(data: DataSet, name: str, steps: int) -> tuple[float, float]:
    """Seconds per step for the pictures and for the network, each on one CPU thread."""
    torch.set_num_threads(1)
    recipe = recipe_for(name, "default", None, len(data.frames), None)
    task = TASKS[name]([data], recipe)
    task.network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    task.network.backbone.freeze_stem()  # type: ignore[operator]
    pictures_s = network_s = 0.0
    for step in range(-2, steps):  # The first steps set oneDNN up.
        start_s = time.perf_counter()
        batch = [torch.from_numpy(part) for part in task.mix[step + 2]]
        made_s = time.perf_counter()
        torch.stack(list(forward(task, task.network, batch).values())).sum().backward()
        pictures_s += (made_s - start_s) * (step >= 0)
        network_s += (time.perf_counter() - made_s) * (step >= 0)
    return pictures_s / steps, network_s / steps
