import argparse
import os
from dataclasses import replace
from pathlib import Path

from larynx_nav.cli.options import within
from larynx_nav.errors import LarynxNavError
from larynx_nav.shipped import GLOTTIS_WEIGHTS
from larynx_nav.transport import keep_freed_memory


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "data", nargs="+", type=Path, metavar="DATA", help="COCO files or folders, or BAGLS folders"
    )
    add("--out", type=Path, default=Path("runs/glottis"), help="repeat a command to resume it")
    add("--val", nargs="+", type=Path, default=[], help="refuse if these share a group with DATA")
    add(
        "--init",
        nargs="?",
        const=GLOTTIS_WEIGHTS,
        type=Path,
        help="fine-tune these weights, or the shipped ones",
    )
    add("--size", choices=("default", "paper"), default="default")
    add("--classes", nargs="+", help="default: all that DATA has")
    add("--steps", type=within(int, 1, 1e8))
    add("--batch-size", type=within(int, 2, 4096), help="per process")
    add("--synthetic", type=within(float, 0, 0.95), help="the share of drawn pictures")
    add("--workers", type=within(int, 0, 256), default=min(len(os.sched_getaffinity(0)) // 2, 8))
    add("--seed", type=within(int, 0, 2**31), default=0)


def run(arguments: argparse.Namespace) -> None:
    from larynx_nav.datasets.checks import check_for_training
    from larynx_nav.datasets.frame import GLOTTIS
    from larynx_nav.datasets.loading import class_name, load
    from larynx_nav.training.recipes import recipe_for

    keep_freed_memory()
    sets = [load(path, "train") for path in arguments.data]
    found = tuple(dict.fromkeys(name for data in sets for name in data.classes))
    classes = (
        tuple(dict.fromkeys(map(class_name, arguments.classes))) if arguments.classes else found
    )
    if missing := sorted({GLOTTIS, *classes} - (set(found) & set(classes))):
        raise LarynxNavError(
            f"The class '{missing[0]}' is missing; the data has {', '.join(found)}, and the "
            "opening must be called 'glottis' or 'Glottic slit'."
        )
    check_for_training(sets, [load(path, "val") for path in arguments.val])
    frames = sum(len(data.frames) for data in sets)
    init = arguments.init and str(arguments.init)
    recipe = recipe_for(arguments.size, init, frames, arguments.batch_size)
    recipe = replace(
        recipe, classes=classes, seed=arguments.seed, steps=arguments.steps or recipe.steps
    )
    if arguments.synthetic is not None:
        recipe = replace(recipe, synthetic_share=arguments.synthetic)

    from larynx_nav.training.trainer import train

    if weights := train(sets, recipe, arguments.out, arguments.workers):
        print(f"Wrote {weights}. Next: larynx-nav export {weights}")
