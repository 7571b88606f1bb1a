"""Runs one node as this process."""

import gc
import importlib
import os
import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from larynx_nav import transport
from larynx_nav.supervisor import PARENT_VARIABLE, STOP_SIGNALS


@contextmanager
def ros_context(arguments: Sequence[str] = ()) -> Iterator[None]:
    os.environ.update(transport.environment(os.environ.get(transport.NETWORK_VARIABLE, "local")))
    transport.keep_freed_memory()
    # rclpy's own handlers would shut ROS down before a node has made things safe.
    rclpy.init(args=list(arguments), signal_handler_options=SignalHandlerOptions.NO)
    try:
        yield
    finally:
        rclpy.try_shutdown()


def run(name: str, ros_arguments: Sequence[str]) -> None:
    signals: list[int] = []
    for number in STOP_SIGNALS:
        signal.signal(number, lambda received, _: signals.append(received))
    parent = int(os.environ.get(PARENT_VARIABLE, 0))
    if parent:
        os.setpgrp()  # Ctrl-C then reaches only the supervisor, which stops the nodes in order.
    kind = getattr(importlib.import_module(f"larynx_nav.nodes.{name}"), f"{name.title()}Node")
    with ros_context(ros_arguments):
        node, executor = kind(), SingleThreadedExecutor()
        try:
            executor.add_node(node)
            gc.freeze()  # A full collection over everything imported would stall a frame.
            while not (signals or node.finished or (parent and os.getppid() != parent)):
                executor.spin_once(timeout_sec=0.1)
        finally:
            node.close()
            executor.shutdown()
            node.destroy_node()
