import argparse

from larynx_nav.bringup.doctor import examine
from larynx_nav.cli.options import add_launch_arguments
from larynx_nav.graph import read_arguments

add_arguments = add_launch_arguments


def run(arguments: argparse.Namespace) -> int:
    status = 0
    for name, well, text in examine(read_arguments(dict(arguments.launch))):
        print(f"{'ok  ' if well else 'FAIL'} {name:<10} {text}", flush=True)
        status |= not well
    return status
