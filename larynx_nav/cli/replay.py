import argparse
import json
from pathlib import Path

from larynx_nav.cli.main import report
from larynx_nav.errors import LarynxNavError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bags", nargs="+", type=Path, metavar="BAG")


def run(arguments: argparse.Namespace) -> int:
    from larynx_nav.frames.kinds import bags_in
    from larynx_nav.recording.replay import replay

    status = 0
    for path in bags_in(arguments.bags):
        try:
            result = replay(path)
            print(json.dumps({"source": str(path), **result}))
            status |= bool(result["differing"])
        except LarynxNavError as error:
            report(error)
            status = 1
    return status
