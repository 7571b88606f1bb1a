import argparse
import importlib.util
import itertools
import json
import os
import platform
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from larynx_nav.cli import options
from larynx_nav.cli.tables import table
from larynx_nav.transport import keep_freed_memory

if TYPE_CHECKING:
    from larynx_nav.arrays import Array
    from larynx_nav.benchmarks.figures import Rows
    from larynx_nav.glottis.detector import GlottisDetector

OFFLINE = ("detector", "stages", "angle", "vessels", "commands", "training")
LIVE = ("graph", "analyses", "stops", "soak")
MOST_PICTURES = 50


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, within = parser.add_argument, options.within
    add(
        "inputs",
        nargs="*",
        type=Path,
        metavar="INPUT",
        help="frames to time (default: a drawn one)",
    )
    add("--only", nargs="+", choices=OFFLINE + LIVE, help="default: all but soak")
    add("--peer", type=Path, action="append", default=[], help="an ONNX network to compare")
    add("--baseline", type=Path, help="YOLO11n-seg at 416 px as ONNX, for the baseline graph")
    add("--contact", type=Path, help="frames to time the vessels on (default: INPUT)")
    add("--data", type=Path, help="a labelled set to time training on")
    add("--turns", type=within(int, 1, 10_000), default=30, help="how often to repeat calls")
    add(
        "--seconds",
        type=within(float, 2, 86_400),
        default=20.0,
        help="of each graph, or of the soak",
    )
    add("--json", action="store_true")
    options.add_detector(parser, threads=1)


def _processor() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return f"{names[0] if names else platform.machine()}, {len(os.sched_getaffinity(0))} cores"


def _pictures(paths: Sequence[Path]) -> list["Array"]:
    from larynx_nav.frames.profile import ScopeProfile
    from larynx_nav.frames.reading import read_views
    from larynx_nav.frames.recorded import recordings_in

    recordings = [recording for path in paths for recording in recordings_in(path)]
    reads = read_views(recordings[:: 1 + len(recordings) // MOST_PICTURES], ScopeProfile())
    return [read.view.pixels for read in itertools.islice(reads, MOST_PICTURES)]


def _offline(
    name: str, arguments: argparse.Namespace, detector: "GlottisDetector", pictures: list["Array"]
) -> "Rows | str":
    from larynx_nav.aga.meter import AngleMeter
    from larynx_nav.benchmarks import calls, commands

    turns, few = arguments.turns, 1 + arguments.turns // 6
    if name == "detector":
        return calls.time_detector(detector, pictures, arguments.peer, turns)
    if name == "stages":
        return calls.time_stages(detector, pictures, turns)
    if name == "angle":
        return calls.time_angle(AngleMeter(arguments.backend, arguments.threads), pictures, few)
    if name == "vessels":
        return calls.time_vessels(
            _pictures([arguments.contact]) if arguments.contact else pictures, few
        )
    if name == "commands":
        given = [
            "--backend",
            arguments.backend,
            *["--model", str(arguments.model)] * bool(arguments.model),
        ]
        return commands.time_commands(detector, given, pictures, 15 * turns)
    if not arguments.data:
        return "give --data"
    from larynx_nav.datasets.loading import load
    from larynx_nav.training.timing import step_times_s

    pictures_s, network_s = step_times_s(load(arguments.data, "train"), "glottis", turns)
    share = network_s / (pictures_s + network_s)
    return {"a step": {"pictures_s": pictures_s, "network_s": network_s, "network_share": share}}


def _live(name: str, arguments: argparse.Namespace, pictures: list["Array"]) -> "Rows | str":
    if importlib.util.find_spec("rclpy") is None:
        return "rclpy is not installed"
    from larynx_nav.benchmarks import graph, stops

    values = {"backend": arguments.backend, "model": str(arguments.model or "")}
    if name == "stops":
        return stops.time_stops(values, 1 + arguments.turns // 10)
    if name == "soak":
        return graph.soak(values, arguments.seconds)
    if name == "graph":
        return graph.time_graph(values, pictures, arguments.seconds, arguments.baseline)
    return graph.time_analyses(values, pictures, arguments.seconds)


def _sections(
    arguments: argparse.Namespace, detector: "GlottisDetector"
) -> Iterator[tuple[str, Any]]:
    from larynx_nav.benchmarks.targets import against_targets
    from larynx_nav.inference.parity import PROBE

    pictures = _pictures(arguments.inputs or [PROBE])
    done: dict[str, Any] = {}
    for name in arguments.only or OFFLINE + LIVE[:-1]:
        done[name] = rows = (
            _live(name, arguments, pictures)
            if name in LIVE
            else _offline(name, arguments, detector, pictures)
        )
        yield name, f"not measured: {rows}" if isinstance(rows, str) else rows
    if on_cpu := detector.backend.startswith("cpu"):
        yield "gpu", "not measured: the detector ran on the CPU"
    yield "targets", against_targets(done, on_cpu, detector.info.input_px)


def run(arguments: argparse.Namespace) -> None:
    import cv2

    keep_freed_memory()
    cv2.setNumThreads(0)
    detector = options.detector(arguments)
    about = {"processor": _processor(), "backend": detector.backend, "threads": arguments.threads}
    if arguments.json:
        print(json.dumps({"version": 1, **about, "sections": dict(_sections(arguments, detector))}))
        return
    print(*(f"{key}: {value}" for key, value in about.items()), "", sep="\n")
    for name, rows in _sections(arguments, detector):
        print(f"{name}: {rows}\n" if isinstance(rows, str) else table(name, rows), flush=True)
