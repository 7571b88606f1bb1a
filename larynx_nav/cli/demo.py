import argparse
import json
import os
import time
from pathlib import Path

from larynx_nav.cli.options import add_launch_arguments
from larynx_nav.errors import LarynxNavError
from larynx_nav.files import unused
from larynx_nav.graph import describe
from larynx_nav.supervisor import Supervisor

LIMIT_S = 900.0  # A first TensorRT build on a Jetson takes minutes.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, default=Path("demo"), help="default: demo")
    add_launch_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    arguments.out.mkdir(parents=True, exist_ok=True)
    video, summary = unused(arguments.out / "overlay.mp4", arguments.out / "summary.json")
    values = {"namespace": f"demo_{os.getpid()}", **dict(arguments.launch), "source": "sim"}
    outputs = {"overlay": {"video": str(video)}, "simulator": {"summary": str(summary)}}
    deadline_s = time.monotonic() + LIMIT_S
    with Supervisor(describe(values, outputs)) as graph:
        status = graph.wait(lambda: summary.exists() or time.monotonic() > deadline_s)
    if status or graph.interrupted:
        return status or 130
    result = json.loads(summary.read_bytes())
    if not result["succeeded"] or result["unsafe"] or result["torque_on"]:
        cause = result["unsafe"] or result["failure"] or "it did not finish"
        raise LarynxNavError(f"The demo failed ({cause}); see {video} and {summary}.")
    print(
        f"Started {result['start_error_deg']:.0f} degrees off and passed the glottis in "
        f"{result['time_s']:.1f} s. See {video} and {summary}."
    )
    return 0
