"""The labelled data that `train` and `evaluate` take, and which model it is for."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from larynx_nav.cli.options import within
from larynx_nav.errors import LarynxNavError
from larynx_nav.frames.profile import load_profile

if TYPE_CHECKING:
    from larynx_nav.datasets.loading import DataSet
    from larynx_nav.datasets.table import Table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", nargs="+", type=Path, metavar="DATA", help="COCO, BAGLS, or a CSV of images")
    add(
        "--task",
        choices=("glottis", "aga", "vessels"),
        help="default: vessels for a CSV, aga for keypoints, and otherwise glottis",
    )
    add("--fold", type=within(int, 1, 5), help="the fifth of the patients that is held out")
    add = parser.add_argument_group("vessels").add_argument
    add("--label", metavar="COLUMN", help="default: 'label', 'lesion', or the only other one")
    add("--patient", metavar="COLUMN", default="patient")
    add("--only", nargs="+", metavar="CLASS", default=[], help="leave the other classes out")


def is_for_vessels(arguments: argparse.Namespace) -> bool:
    path: Path = arguments.data[0]
    suffixes = {file.suffix.lower() for file in (path.iterdir() if path.is_dir() else [path])}
    by_look = ".csv" in suffixes and not suffixes & {".json", ".meta"}
    return arguments.task == "vessels" if arguments.task else by_look


def table(arguments: argparse.Namespace) -> "Table":
    from larynx_nav.datasets.table import load_table

    if len(arguments.data) > 1 or arguments.fold:
        raise LarynxNavError("Vessels take one CSV, and 'evaluate' folds it by itself.")
    columns = arguments.patient, arguments.label
    return load_table(arguments.data[0], *columns, arguments.only, load_profile(arguments.scope))


def sets(arguments: argparse.Namespace, held_out: bool) -> tuple[str, list["DataSet"]]:
    """The task, and its frames. With a fold, both sides come from the training split."""
    from larynx_nav.datasets.folds import split
    from larynx_nav.datasets.loading import load

    name = "val" if held_out and not arguments.fold else "train"
    loaded = [load(path, name) for path in arguments.data]
    has_keypoints = any(frame.keypoints_px for data in loaded for frame in data.frames)
    task = arguments.task or ("aga" if has_keypoints else "glottis")
    return task, split(loaded, arguments.fold, held_out) if arguments.fold else loaded
