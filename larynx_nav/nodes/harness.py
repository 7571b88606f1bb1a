"""The simulator in the caller's own process, with the real nodes round it.

Benchmarks and fault-injection tests work the controls, spoil the inputs and watch the servos.
"""

import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from std_srvs.srv import SetBool, Trigger

from larynx_nav import wire
from larynx_nav.arrays import Array
from larynx_nav.control.controls import Controls
from larynx_nav.control.status import Decision, GateStatus, Mode, State
from larynx_nav.errors import LarynxNavError
from larynx_nav.graph import Parameters, Process, describe
from larynx_nav.nodes import messages, topics
from larynx_nav.nodes.main import ros_context
from larynx_nav.nodes.simulator import SimulatorNode
from larynx_nav.nodes.spinner import Spinner
from larynx_nav.supervisor import Supervisor, ros_arguments

PATIENCE_S = 60.0


class Harness(SimulatorNode):
    nodes: Supervisor

    def __init__(self) -> None:
        super().__init__()
        self.controls: Controls | None = Controls()  # None: the pedal is silent
        self.spoil: Callable[[Array], Array | None] = lambda pixels: pixels  # None: no frame
        self.clock_error_s = 0.0
        self.decision, self.gate = Decision(State.DISARMED, "no news"), GateStatus()
        self.sent_s: list[float] = []  # each frame's stamp
        self.answered_s: dict[float, float] = {}  # by stamp, when its target arrived
        self._callers: dict[str, Any] = {}
        self._pedal = self.advertise(topics.JOY)
        self.listen(topics.TARGET._replace(depth=100), self._on_target)
        self.listen(topics.GATE, lambda message: setattr(self, "gate", wire.read_gate(message)))
        self.every(0.02, self.send_controls)
        self._spinner = Spinner(self)

    def _on_decision(self, message: Any) -> None:
        self.decision = wire.read_decision(message)

    def _on_target(self, message: Any) -> None:
        self.answered_s[wire.stamp_s(message)] = time.time()

    def _stamp(self, frame_id: str = "") -> Any:
        return messages.header(time.time_ns() + round(self.clock_error_s * 1e9), frame_id)

    def call(self, service: str, **request: bool) -> Any:
        kind = SetBool if request else Trigger
        client = self._callers[service] = self._callers.get(service) or self.create_client(
            kind, service
        )
        self.run_until(client.service_is_ready)
        answer = client.call_async(kind.Request(**request))
        self.run_until(answer.done)
        return answer.result()

    def send(self, pixels: Array, stamp: Any) -> None:
        if (spoilt := self.spoil(pixels)) is not None:
            stamp = self._stamp(messages.OPTICAL_FRAME)
            self.sent_s.append(stamp.stamp.sec + stamp.stamp.nanosec / 1e9)
            super().send(spoilt, stamp)

    def send_controls(self) -> None:
        if self.controls is not None:
            self._pedal.publish(messages.joy(self.controls, self.robot.buttons, self._stamp()))

    def hold(self, *buttons: str, stick: tuple[float, float] = (0.0, 0.0)) -> None:
        self.controls = Controls(frozenset(buttons), stick)
        self.send_controls()

    def run_for(self, duration_s: float) -> None:
        end_s = time.monotonic() + duration_s
        self.run_until(lambda: time.monotonic() > end_s, duration_s + PATIENCE_S, 0.02)

    def run_until(
        self, condition: Callable[[], object], limit_s: float = PATIENCE_S, poll_s: float = 0.002
    ) -> None:
        end_s = time.monotonic() + limit_s
        while not condition():
            if time.monotonic() > end_s:
                raise LarynxNavError(f"The graph is stuck at {self.decision} and {self.gate}.")
            self._spinner.spin_once(timeout_sec=poll_s)

    def engage(self, stick: tuple[float, float] = (0.0, 0.0)) -> None:
        """Once frames flow, arms afresh and holds the pedal, trying again as a person would."""
        answered = len(self.answered_s)
        self.run_until(lambda: len(self.answered_s) > answered + 5)

        def attempt() -> bool:
            count = self.gate.arm_count
            for buttons in ((), ("arm",), ()):
                self.hold(*buttons)
                self.run_for(0.1)
            self.hold("pedal", stick=stick)
            self.run_for(0.1)
            taken_in = self.decision.arm_count != count and self.decision.state is not State.READY
            return taken_in and self.gate.mode is Mode.ENGAGED

        self.run_until(attempt)

    @property
    def positions_rad(self) -> list[float]:
        return [servo.position_rad for servo in self.world.chain.servos]


@contextmanager
def harness(
    values: Mapping[str, str] | None = None,
    overrides: Parameters | None = None,
    edit: Callable[[Process], Process | None] = lambda process: process,
) -> Iterator[Harness]:
    """`edit` may replace or drop each of the other processes."""
    overrides = {**(overrides or {})}
    overrides["simulator"] = {**overrides.get("simulator", {}), "operator": False}
    values = {"namespace": f"rig_{uuid.uuid4().hex[:8]}", **(values or {}), "source": "sim"}
    graph = describe(values, overrides)
    simulator = next(process for process in graph.processes if process.name == "simulator")
    others = tuple(filter(None, (edit(each) for each in graph.processes if each is not simulator)))
    with ros_context(ros_arguments(simulator, graph.namespace)):
        node = Harness()
        try:
            with Supervisor(replace(graph, processes=others)) as node.nodes:
                yield node
        finally:
            node.close()
            node.destroy_node()
