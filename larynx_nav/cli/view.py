import argparse
import importlib.util

from larynx_nav.errors import LarynxNavError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--namespace", help="which graph, if several are running")


def run(arguments: argparse.Namespace) -> None:
    if importlib.util.find_spec("_tkinter") is None:
        raise LarynxNavError("This Python has no Tk; install python3-tk.")
    from larynx_nav.nodes.viewer import show

    show(arguments.namespace)
