"""Training schedules. Needs no PyTorch, so that bad data is refused at once."""

import math
from dataclasses import dataclass, replace

PAPER_EPOCHS = 500


@dataclass(frozen=True)
class Recipe:
    task: str = "glottis"
    size: str = "default"
    classes: tuple[str, ...] = ("glottis",)
    # Longer runs, or a faster backbone, fit the drawings better and real open airways worse.
    steps: int = 8_000
    batch_size: int = 16
    backbone_rate: float = 2.5e-4
    head_rate: float = 3e-3
    weight_decay: float = 0.03
    synthetic_share: float = 0.56
    # A box this good is taught a full score. Thin boxes never overlap well, and would score low.
    sure_iou: float = 0.6
    seed: int = 0
    init: str | None = None
    keep_share: float = 0.0  # of the `init` weights, blended back into the result


def recipe_for(
    task: str, size: str, init: str | None, frames: int, batch_size: int | None
) -> Recipe:
    recipe = Recipe(task, batch_size=batch_size or Recipe.batch_size)
    if task == "aga":
        recipe = replace(recipe, steps=5000, backbone_rate=4e-4, synthetic_share=0.68)
    elif size == "paper":
        steps = PAPER_EPOCHS * math.ceil(frames / recipe.batch_size)
        recipe = replace(recipe, size=size, steps=steps, backbone_rate=5e-4, head_rate=5e-4)
        recipe = replace(recipe, weight_decay=0.05, synthetic_share=0.0, sure_iou=1.0)
    if init:
        # Drawn pictures stay in the mix, so that what the model refused before, it still refuses.
        recipe = replace(recipe, init=init, steps=1500, backbone_rate=2e-4, head_rate=6e-4)
        recipe = replace(recipe, synthetic_share=0.4)
    return recipe
