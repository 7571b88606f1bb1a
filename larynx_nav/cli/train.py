import argparse
import os
import shlex
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from larynx_nav.cli import labelled, options
from larynx_nav.cli.options import within
from larynx_nav.errors import LarynxNavError
from larynx_nav.frames.profile import load_profile
from larynx_nav.shipped import MODELS
from larynx_nav.transport import keep_freed_memory

if TYPE_CHECKING:
    from larynx_nav.datasets.loading import DataSet

CLASSIFIERS = ("blend", "polynomial", "rbf", "neighbours", "forest")
OTHERS_PER_SET = 300


def add_arguments(parser: argparse.ArgumentParser) -> None:
    labelled.add_arguments(parser)
    add = parser.add_argument
    add("--out", type=Path, help="default: runs/TASK; repeat a command to resume it")
    add("--seed", type=within(int, 0, 2**31), default=0)
    options.add_scope(parser)
    add = parser.add_argument_group("glottis and aga").add_argument
    add("--val", nargs="+", type=Path, default=[], help="refuse if these share a group with DATA")
    add("--init", nargs="?", const="", help="fine-tune these weights, or the shipped ones")
    add(
        "--keep", type=within(float, 0, 0.9), default=0.0, help="blend this share of --init back in"
    )
    add("--size", choices=("default", "paper"), default="default", help="of the glottis network")
    add("--classes", nargs="+", help="default: all that DATA has")
    add("--steps", type=within(int, 1, 1e8))
    add("--batch-size", type=within(int, 2, 4096), help="per process")
    add("--synthetic", type=within(float, 0, 0.95), help="the share of drawn pictures")
    add("--workers", type=within(int, 0, 256), default=min(len(os.sched_getaffinity(0)) // 2, 8))
    add = parser.add_argument_group("the vessel model").add_argument
    add("--classifier", choices=CLASSIFIERS, default=CLASSIFIERS[0])
    add("--features", choices=("ours", "paper", "both"), default="ours")
    add("--other", nargs="+", type=Path, default=[], help="as DATA for glottis: pictures to refuse")
    add("--kind", default="its training pictures", help="what the pictures are, for messages")


def _glottis_classes(sets: list["DataSet"], wanted: list[str] | None) -> tuple[str, ...]:
    from larynx_nav.datasets.frame import GLOTTIS
    from larynx_nav.datasets.loading import class_name

    found = tuple(dict.fromkeys(name for data in sets for name in data.classes))
    classes = tuple(dict.fromkeys(map(class_name, wanted))) if wanted else found
    if missing := sorted({GLOTTIS, *classes} - (set(found) & set(classes))):
        raise LarynxNavError(
            f"The class '{missing[0]}' is missing; the data has {', '.join(found) or 'none'}, and "
            "the opening must be called 'glottis' or 'Glottic slit'."
        )
    return classes


def _train_network(arguments: argparse.Namespace, task: str, sets: list["DataSet"]) -> None:
    from larynx_nav.datasets.checks import ready_for_training
    from larynx_nav.datasets.loading import load
    from larynx_nav.training.recipes import recipe_for

    init = str(MODELS / f"{task}.safetensors") if arguments.init == "" else arguments.init
    frames = sum(len(data.frames) for data in sets)
    recipe = recipe_for(task, arguments.size, init, frames, arguments.batch_size)
    recipe = replace(recipe, seed=arguments.seed, steps=arguments.steps or recipe.steps)
    recipe = replace(recipe, keep_share=arguments.keep)
    if task == "glottis":
        recipe = replace(recipe, classes=_glottis_classes(sets, arguments.classes))
    if arguments.synthetic is not None:
        recipe = replace(recipe, synthetic_share=arguments.synthetic)
    validation = [load(path, "val") for path in arguments.val]
    sets = ready_for_training(sets, validation, load_profile(arguments.scope))

    from larynx_nav.training.trainer import train

    if weights := train(sets, recipe, arguments.out or Path("runs", task), arguments.workers):
        scope = ["--scope", arguments.scope] if arguments.scope else []
        int8 = ["--int8", *arguments.data, *scope] if task == "glottis" else []
        print(f"Wrote {weights}. Next: larynx-nav export {shlex.join(map(str, [weights, *int8]))}")


def _train_vessels(arguments: argparse.Namespace) -> None:
    from larynx_nav.datasets.loading import load
    from larynx_nav.training.vessels import train_vessels

    table, path = (
        labelled.table(arguments),
        (arguments.out or Path("runs/vessels")) / "vessels.onnx",
    )
    sets = [load(other, "train").frames for other in arguments.other]
    others = [frame.path for each in sets for frame in each[:: 1 + len(each) // OTHERS_PER_SET]]
    choices = (arguments.classifier, arguments.features, arguments.kind)
    train_vessels(table, path, *choices, others, arguments.seed)
    print(f"Wrote {path}. Use it with: larynx-nav vessels INPUT --model {path}")


def run(arguments: argparse.Namespace) -> None:
    keep_freed_memory()
    if labelled.is_for_vessels(arguments):
        _train_vessels(arguments)
    else:
        _train_network(arguments, *labelled.sets(arguments, held_out=False))
