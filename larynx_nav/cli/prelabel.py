import argparse
from pathlib import Path

from larynx_nav.cli import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_inputs(parser)
    parser.add_argument("--out", type=Path, required=True, help="a new folder")
    parser.add_argument("--frames", type=options.within(int, 1, 5000), default=200, help="at most")
    options.add_detector(parser)


def run(arguments: argparse.Namespace) -> None:
    from larynx_nav.datasets.prelabel import prelabel
    from larynx_nav.frames.recorded import recordings_in

    recordings = [r for path in arguments.inputs for r in recordings_in(path, arguments.topic)]
    count = prelabel(options.detector(arguments), recordings, arguments.out, arguments.frames)
    print(f"Wrote {count} model-labelled frames to {arguments.out}. Correct them before training.")
