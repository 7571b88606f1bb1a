"""Starts and stops the graph's processes where `ros2 launch` is not installed."""

import importlib.util
import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from types import FrameType, TracebackType

from larynx_nav.errors import LarynxNavError
from larynx_nav.graph import Graph, Process

STOP_WAIT_S = 4.0
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
PARENT_VARIABLE = "LARYNX_NAV_PARENT"


def require_ros() -> None:
    if importlib.util.find_spec("rclpy") is None:
        raise LarynxNavError(
            "rclpy is not installed; source your ROS 2, or install the 'ros' extra."
        )


def ros_arguments(process: Process, namespace: str) -> list[str]:
    command = ["--ros-args", "-r", f"__ns:={namespace}"]
    for name, value in process.parameters.items():
        command += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
    return command


class Supervisor:
    """A context in which the graph runs."""

    def __init__(self, graph: Graph) -> None:
        require_ros()
        self.graph = graph
        self.children: dict[str, subprocess.Popen[bytes]] = {}
        self.interrupted = False

    def _on_signal(self, number: int, frame: FrameType | None) -> None:
        self.interrupted = True

    def start(self, process: Process) -> None:
        program = process.program or (sys.executable, "-m", "larynx_nav", "node", process.name)
        self.children[process.name] = subprocess.Popen(
            [*program, *ros_arguments(process, self.graph.namespace)],
            env={**os.environ, **self.graph.environment, PARENT_VARIABLE: str(os.getpid())},
            stdin=subprocess.DEVNULL,
            stdout=2,  # Our standard output is for results.
        )

    def __enter__(self) -> "Supervisor":
        self._handlers = {number: signal.signal(number, self._on_signal) for number in STOP_SIGNALS}
        for note in self.graph.notes:
            print(note, file=sys.stderr)
        for process in self.graph.processes:
            self.start(process)
        return self

    def ended(self) -> int | None:
        """The graph's exit status, once it has been interrupted or an essential node has ended."""
        for process in self.graph.processes:
            status = self.children[process.name].poll()
            if process.essential and status is not None:
                if status < 0:
                    danger = " The servos may still hold their bend: cut their power."
                    print(
                        f"The {process.name} node was killed by {signal.Signals(-status).name}; "
                        f"stopping.{danger if process.name == 'actuator' else ''}",
                        file=sys.stderr,
                    )
                return int(status != 0)
        return 0 if self.interrupted else None

    def wait(self, until: Callable[[], bool] = lambda: False) -> int:
        while (status := self.ended()) is None and not until():
            time.sleep(0.05)
        return status or 0

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        # Torque goes off first, while the servos or their simulator can still answer.
        first = [child for name, child in self.children.items() if name == "actuator"]
        for children in (first, list(self.children.values())):
            for child in children:
                child.terminate()
                child.send_signal(signal.SIGCONT)
            deadline_s = time.monotonic() + STOP_WAIT_S
            for child in children:
                with suppress(subprocess.TimeoutExpired):
                    child.wait(max(deadline_s - time.monotonic(), 0))
                child.kill()
                child.wait()
        for number, handler in self._handlers.items():
            signal.signal(number, handler)
