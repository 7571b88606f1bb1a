import argparse
from pathlib import Path

from larynx_nav.cli.options import within
from larynx_nav.errors import LarynxNavError

DEFAULTS = {"glottis": (0.6, "model:="), "aga": (0.4, "larynx-nav aga --model ")}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("weights", type=Path, help="the .safetensors that 'train' wrote")
    parser.add_argument("--out", type=Path, help="a new file (default: beside the weights)")
    parser.add_argument(
        "--threshold",
        type=within(float, 0.05, 0.99),
        help="the least score to accept (default: 0.6, or 0.4 for the angle's peaks)",
    )


def run(arguments: argparse.Namespace) -> None:
    out = arguments.out or arguments.weights.with_suffix(".onnx")
    if out.exists():
        raise LarynxNavError(f"{out} exists already; move it, or choose another --out.")

    from larynx_nav.training.export import export
    from larynx_nav.training.weights import load_network

    network = load_network(arguments.weights)
    threshold, use = DEFAULTS[network.task]
    export(network, out, arguments.threshold or threshold)
    print(f"Wrote {out}. Use it with {use}{out}")
