import argparse
import json
import os
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

from larynx_nav.cli import options
from larynx_nav.cli.tables import table
from larynx_nav.errors import LarynxNavError
from larynx_nav.files import write_bytes
from larynx_nav.robot import JOINTS


def point(text: str) -> tuple[float, float]:
    x, y = map(float, text.split(","))
    return x, y


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, within = parser.add_argument, options.within
    add("--runs", type=within(int, 1, 100_000), default=9)
    add("--seed", type=within(int, 0, 2**31), default=0, help="of the first run")
    add("--kinematics", choices=list(JOINTS), help="default: each in turn")
    add("--photo", type=Path, help="a real picture as the scene")
    add("--target", type=point, metavar="X,Y", help="its glottis, for scoring; none: it has none")
    add(
        "--baseline",
        type=within(float, 0.1, 50),
        nargs="+",
        default=[],
        metavar="GAIN",
        help="also time a proportional controller at these gains (1/s)",
    )
    add("--jobs", type=within(int, 1, 256), default=min(len(os.sched_getaffinity(0)), 8))
    add("--trials", type=Path, metavar="FILE", help="write each run here, as a line of JSON")
    add("--plot", type=Path, metavar="PNG", help="plot the times to align here")
    add("--json", action="store_true")
    options.add_detector(parser, threads=1)


def _row(summary: dict[str, Any]) -> dict[str, Any]:
    row = {key: summary.get(key) for key in ("runs", "succeeded", "unsafe")}
    for key in ("align_s", "time_s", "error_deg"):
        row |= {f"{key}_{part}": summary.get(key, {}).get(part) for part in ("median", "p95")}
    return row


def run(arguments: argparse.Namespace) -> None:
    from tqdm import tqdm

    from larynx_nav.sim.campaign import Campaign, plot_alignment, run_seeds
    from larynx_nav.sim.trials import summarise

    if arguments.target and not arguments.photo:
        raise LarynxNavError("--target is a point in a photo; add --photo FILE.")
    gains = tuple(arguments.baseline)
    campaign = Campaign(
        arguments.model,
        arguments.backend,
        arguments.kinematics,
        arguments.photo,
        arguments.target,
        gains,
    )
    seeds, results = range(arguments.seed, arguments.seed + arguments.runs), []
    for result in tqdm(run_seeds(campaign, seeds, arguments.jobs), total=len(seeds), disable=None):
        results.append(result)
        if cause := result.outcome.unsafe or result.outcome.failure:
            tqdm.write(f"seed {result.seed} ({result.kinematics}): {cause}", sys.stderr)
    if arguments.trials:
        write_bytes(
            arguments.trials, "".join(json.dumps(asdict(r)) + "\n" for r in results).encode()
        )

    if arguments.plot:
        write_bytes(arguments.plot, plot_alignment(results))

    summary = summarise([result.outcome for result in results])
    parts = {
        name: summarise(outcomes)
        for name in JOINTS
        if (outcomes := [result.outcome for result in results if result.kinematics == name])
    }
    for gain in gains:
        timed = summarise([result.baselines[gain] for result in results if result.baselines])
        parts[f"proportional {gain:g}/s"] = {key: timed[key] for key in ("runs", "align_s")}
    if arguments.json:
        print(json.dumps({**summary, "parts": parts}))
    else:
        print(table("", {name: _row(part) for name, part in {"all": summary, **parts}.items()}))
