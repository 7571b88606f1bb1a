"""Runs one node as this process."""

import gc
import importlib
import os
import signal
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from larynx_nav import transport
from larynx_nav.supervisor import PARENT_VARIABLE, STOP_SIGNALS

ANALYSES = ("aga", "vessels")
YIELDING = ("overlay", "recorder", "watch", *ANALYSES)  # Steering comes first.
NICENESS = 8
TRIM_S = 3.0


@contextmanager
def ros_context(
    arguments: Sequence[str] = (), environment: Mapping[str, str] | None = None
) -> Iterator[None]:
    import rclpy
    from rclpy.signals import SignalHandlerOptions

    network = os.environ.get(transport.NETWORK_VARIABLE, "local")
    os.environ.update(environment or transport.environment(network))
    transport.keep_freed_memory()
    # rclpy's own handlers would shut ROS down before a node has made things safe.
    rclpy.init(args=list(arguments), signal_handler_options=SignalHandlerOptions.NO)
    try:
        yield
    finally:
        rclpy.try_shutdown()


def run(
    name: str,
    ros_arguments: Sequence[str],
    module: str = "",
    segment_mib: float | None = None,
) -> None:
    """The node's class is `<Name>Node`, in the module of its name unless another is given."""
    signals: list[int] = []
    for number in STOP_SIGNALS:
        signal.signal(number, lambda received, _: signals.append(received))
    parent = int(os.environ.get(PARENT_VARIABLE, 0))
    if parent:
        os.setpgrp()  # Ctrl-C then reaches only the supervisor, which stops the nodes in order.
    # Before the imports and the threads, so that start-up yields too and every thread inherits it.
    if name in YIELDING:
        os.nice(NICENESS)
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))  # Waking pushes nobody aside.
    from rclpy.executors import SingleThreadedExecutor

    from larynx_nav.nodes.spinner import Spinner

    found = importlib.import_module(module or f"larynx_nav.nodes.{name}")
    with ExitStack() as cleanup:
        with transport.tailored(name, segment_mib) as environment:
            cleanup.enter_context(ros_context(ros_arguments, environment))
            node = getattr(found, f"{name.title()}Node")()
        executor: Any = SingleThreadedExecutor() if name in ANALYSES else Spinner(node)
        try:
            if name in ANALYSES:  # Their services are coroutines.
                executor.add_node(node)
            transport.return_freed_memory()
            if name in YIELDING:  # Otherwise one backlog would set their size for good.
                node.every(TRIM_S, transport.return_freed_memory)
            gc.freeze()  # A full collection over everything imported would stall a frame.
            while not (signals or node.finished or (parent and os.getppid() != parent)):
                executor.spin_once(timeout_sec=0.2)
        finally:
            node.close()
            executor.shutdown()
            node.destroy_node()
