import argparse
import itertools
import json
import os
import platform
from pathlib import Path

from larynx_nav.cli import options
from larynx_nav.cli.tables import table
from larynx_nav.supervisor import require_ros
from larynx_nav.transport import keep_freed_memory

MOST_PICTURES = 50


def size(text: str) -> tuple[int, int]:
    width, height = map(int, text.lower().split("x"))
    return width, height


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, within = parser.add_argument, options.within
    add(
        "inputs", nargs="*", type=Path, metavar="INPUT", help="frames to time (default: drawn ones)"
    )
    add(
        "--peer",
        type=Path,
        action="append",
        default=[],
        help="an ONNX network to compare, on the CPU",
    )
    add("--turns", type=within(int, 1, 10_000), default=30, help="of ten calls each")
    add("--graph", type=within(float, 1, 86_400), metavar="SECONDS", help="also time the nodes")
    add("--size", type=size, default=(640, 480), help="of --graph's frames (default: 640x480)")
    add("--rate", type=float, default=30.0, help="of --graph's frames (default: 30)")
    add(
        "--stops",
        type=within(int, 1, 1000),
        metavar="REPEATS",
        help="also time how fast the tip stops",
    )
    add("--json", action="store_true")
    options.add_detector(parser, threads=1)


def _processor() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return f"{names[0] if names else platform.machine()}, {len(os.sched_getaffinity(0))} cores"


def run(arguments: argparse.Namespace) -> None:
    from larynx_nav.benchmarks.detector import time_detector
    from larynx_nav.frames.recorded import recordings_in
    from larynx_nav.frames.scope import Scope
    from larynx_nav.inference.parity import PROBE

    keep_freed_memory()
    detector = options.detector(arguments)
    recordings = [r for path in arguments.inputs or [PROBE] for r in recordings_in(path)]
    frames = itertools.islice((frame for r in recordings for frame in r.frames()), MOST_PICTURES)
    pictures = [Scope().view(frame.pixels).pixels for frame in frames]
    sections = [time_detector(detector, pictures, arguments.peer, arguments.turns)]
    if arguments.graph or arguments.stops:
        require_ros()
        from larynx_nav.benchmarks.graph import time_frames, time_stops

        values = {"backend": arguments.backend, "model": str(arguments.model or "")}
        if arguments.graph:
            sections.append(time_frames(values, arguments.size, arguments.rate, arguments.graph))
        if arguments.stops:
            sections.append(time_stops(values, arguments.stops))
    about = {"processor": _processor(), "backend": detector.backend, "threads": arguments.threads}
    if arguments.json:
        print(
            json.dumps(
                {**about, "rows": {name: row for rows in sections for name, row in rows.items()}}
            )
        )
    else:
        print(*(f"{key}: {value}" for key, value in about.items()), "", sep="\n")
        print(*(table("", rows) for rows in sections), sep="\n")
