import argparse

from larynx_nav.parameters import NODES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", choices=list(NODES))
    parser.add_argument("--ros-args", nargs=argparse.REMAINDER, default=[])


def run(arguments: argparse.Namespace) -> None:
    from larynx_nav.nodes.main import run as run_node

    run_node(arguments.name, ["--ros-args", *arguments.ros_args])
