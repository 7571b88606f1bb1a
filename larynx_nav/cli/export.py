import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from larynx_nav.cli.options import add_scope, within
from larynx_nav.errors import LarynxNavError
from larynx_nav.frames.profile import load_profile

if TYPE_CHECKING:
    from larynx_nav.arrays import Array
    from larynx_nav.training.weights import Network

DEFAULTS = {"glottis": (0.6, "model:="), "aga": (0.4, "larynx-nav aga --model ")}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("weights", type=Path, help="the .safetensors that 'train' wrote")
    parser.add_argument("--out", type=Path, help="a new file (default: beside the weights)")
    parser.add_argument(
        "--threshold",
        type=within(float, 0.05, 0.99),
        help="the least score to accept (default: 0.6, or 0.4 for the angle's peaks)",
    )
    parser.add_argument(
        "--int8",
        nargs="+",
        type=Path,
        metavar="DATA",
        help="add a faster twin for CPUs, fitted to the sets that the weights were trained on",
    )
    add_scope(parser)


def _pictures(arguments: argparse.Namespace, network: "Network") -> "Array":
    from larynx_nav.datasets.checks import ready_for_training
    from larynx_nav.datasets.loading import load
    from larynx_nav.training.int8.twin import PICTURES
    from larynx_nav.training.pictures.mix import Mix
    from larynx_nav.training.recipes import Recipe

    if network.task != "glottis":
        raise LarynxNavError("Only a glottis model can have an INT8 twin; leave --int8 out.")
    sets = [load(path, "train") for path in arguments.int8]
    sets = ready_for_training(sets, [], load_profile(arguments.scope))
    mix = Mix(sets, network.classes, network.input_px, Recipe.batch_size, Recipe.synthetic_share)
    return mix.pictures(PICTURES)


def run(arguments: argparse.Namespace) -> None:
    out = arguments.out or arguments.weights.with_suffix(".onnx")
    if out.exists():
        raise LarynxNavError(f"{out} exists already; move it, or choose another --out.")

    from larynx_nav.training.export import export
    from larynx_nav.training.weights import load_network

    network = load_network(arguments.weights)
    threshold, use = DEFAULTS[network.task]
    pictures = _pictures(arguments, network) if arguments.int8 else None
    export(network, out, arguments.threshold or threshold, pictures)
    print(f"Wrote {out}. Use it with {use}{out}")
