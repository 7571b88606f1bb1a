import argparse
from pathlib import Path

from larynx_nav.cli.main import report
from larynx_nav.errors import LarynxNavError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("bags", nargs="+", type=Path, metavar="BAG", help="bags, or folders of them")
    add("--out", type=Path, default=Path("report.html"), help="the page; the CSV goes beside it")


def run(arguments: argparse.Namespace) -> int:
    from larynx_nav.frames.kinds import bags_in
    from larynx_nav.recording.report import write_report
    from larynx_nav.recording.trials import read_trials

    trials, status = [], 0
    for path in bags_in(arguments.bags):
        try:
            trials += read_trials(path)
        except LarynxNavError as error:
            report(error)
            status = 1
    if trials:
        page, table = write_report(trials, arguments.out)
        print(f"Wrote {page} and {table}.")
    return status
