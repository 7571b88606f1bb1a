"""What every node shares: checked parameters, steady timers, health, and distrust of inputs."""

import dataclasses
import math
import time
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from diagnostic_msgs.msg import DiagnosticStatus
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from std_msgs.msg import Header
from std_srvs.srv import Trigger

from larynx_nav.errors import LarynxNavError
from larynx_nav.nodes import messages, topics
from larynx_nav.nodes.topics import Topic
from larynx_nav.settings import build
from larynx_nav.wire import stamp_s

Settings = TypeVar("Settings")
MAX_STAMP_OFFSET_S = 2.0
COMPLAIN_EVERY_S = 10.0
TROUBLE_LASTS_S = 1.5
BUILT_IN_PARAMETERS = {"use_sim_time", "start_type_description_service"}


def _quality_of(topic: Topic, reliable: bool) -> QoSProfile:
    return QoSProfile(
        depth=topic.depth,
        reliability=ReliabilityPolicy.RELIABLE
        if reliable or topic.kept
        else ReliabilityPolicy.BEST_EFFORT,
        durability=DurabilityPolicy.TRANSIENT_LOCAL if topic.kept else DurabilityPolicy.VOLATILE,
    )


class LarynxNode(Node, Generic[Settings]):  # type: ignore[misc]
    def __init__(self, name: str, kind: type[Settings]) -> None:
        super().__init__(name, automatically_declare_parameters_from_overrides=True)
        self.settings = self._read_settings(kind)
        self.finished = False
        self.counts: dict[str, Any] = {}  # shown on /diagnostics
        self._steady = Clock(clock_type=ClockType.STEADY_TIME)
        self._trouble, self._trouble_s, self._logged_s = "", -math.inf, -math.inf
        self._health = self.advertise(topics.DIAGNOSTICS)
        self.every(1.0, self._publish_health)

    def _read_settings(self, kind: type[Settings]) -> Settings:
        found = self.get_parameters_by_prefix("")
        given = {name: p.value for name, p in found.items() if name not in BUILT_IN_PARAMETERS}
        settings = build(kind, given, f"the {self.get_name()} node")
        for field in dataclasses.fields(kind):  # type: ignore[arg-type]
            if field.name in given:
                self.undeclare_parameter(field.name)
            about = ParameterDescriptor(description=field.metadata["description"], read_only=True)
            self.declare_parameter(field.name, getattr(settings, field.name), about, True)
        return settings

    def close(self) -> None:
        """Leaves the outside world safe. Runs however the node ends."""

    def on_trouble(self, cause: str) -> None:
        """An input was refused."""

    def complain(self, cause: str) -> None:
        now_s = time.monotonic()
        if now_s - self._logged_s > (COMPLAIN_EVERY_S if cause == self._trouble else 1):
            self.get_logger().error(cause)
            self._logged_s = now_s
        self._trouble, self._trouble_s = cause, now_s

    def _publish_health(self) -> None:
        troubled = time.monotonic() - self._trouble_s < TROUBLE_LASTS_S
        level, text = (
            (DiagnosticStatus.ERROR, self._trouble) if troubled else (DiagnosticStatus.OK, "ok")
        )
        name = f"{self.get_namespace().rstrip('/')}/{self.get_name()}"
        self._health.publish(messages.diagnostic(name, level, text, self.counts, self.now()))

    @staticmethod
    def now() -> Header:
        return messages.header(time.time_ns())

    def every(self, period_s: float, callback: Callable[[], None]) -> Any:
        """On the steady clock: neither a paused bag nor a clock change can stop it."""
        return self.create_timer(period_s, callback, clock=self._steady)

    def advertise(self, topic: Topic) -> Any:
        # A reliable publisher suits subscribers of either kind.
        return self.create_publisher(topic.type, topic.name, _quality_of(topic, reliable=True))

    def listen(
        self,
        topic: Topic,
        callback: Callable[[Any], None],
        *,
        sole: bool = False,
        recent: bool = False,
        reliable: bool = False,
        raw: bool = False,
    ) -> Any:
        """`sole` refuses a topic that has two publishers, and `recent` stamps far from now."""
        name = self.resolve_topic_name(topic.name)

        def guarded(message: Any) -> None:
            try:
                if sole and self.count_publishers(name) > 1:
                    raise LarynxNavError(f"{name} has a second publisher; stop it.")
                if recent and abs(time.time() - stamp_s(message)) > MAX_STAMP_OFFSET_S:
                    raise LarynxNavError(
                        f"{name} is stamped over {MAX_STAMP_OFFSET_S:g} s from now; stop any bag "
                        "that is playing, and check the clocks."
                    )
                callback(message)
            except LarynxNavError as error:
                self.on_trouble(str(error))
                self.complain(str(error))

        quality = _quality_of(topic, reliable)
        return self.create_subscription(topic.type, topic.name, guarded, quality, raw=raw)

    def offer(self, name: str, action: Callable[[], None]) -> None:
        def respond(request: Any, response: Any) -> Any:
            try:
                action()
                response.success = True
            except LarynxNavError as error:
                response.message = str(error)
            return response

        self.create_service(Trigger, name, respond)
