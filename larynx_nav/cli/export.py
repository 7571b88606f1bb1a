import argparse
from pathlib import Path

from larynx_nav.cli.options import within
from larynx_nav.errors import LarynxNavError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("weights", type=Path, help="the glottis.safetensors that 'train' wrote")
    parser.add_argument("--out", type=Path, help="a new file (default: beside the weights)")
    parser.add_argument(
        "--threshold",
        type=within(float, 0.05, 0.99),
        default=0.65,
        help="the least score to accept",
    )


def run(arguments: argparse.Namespace) -> None:
    out = arguments.out or arguments.weights.with_suffix(".onnx")
    if out.exists():
        raise LarynxNavError(f"{out} exists already; move it, or choose another --out.")

    from larynx_nav.training.export import export
    from larynx_nav.training.weights import load_network

    export(load_network(arguments.weights), out, arguments.threshold)
    print(f"Wrote {out}. Use it with model:={out}")
