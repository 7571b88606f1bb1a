import argparse

from larynx_nav.cli.options import add_launch_arguments
from larynx_nav.graph import describe
from larynx_nav.supervisor import Supervisor

add_arguments = add_launch_arguments


def run(arguments: argparse.Namespace) -> int:
    with Supervisor(describe(dict(arguments.launch))) as graph:
        return graph.wait()
