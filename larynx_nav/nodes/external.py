"""A lab's own driver, reached through the documented topics, as the gate's drive."""

import math
import time
from typing import Any

from larynx_nav.control.status import Positions
from larynx_nav.errors import NoAnswerError
from larynx_nav.nodes import messages, topics
from larynx_nav.nodes.base import LarynxNode
from larynx_nav.robot import Robot
from larynx_nav.wire import read_positions

FRESH_S = 0.06


class TopicDrive:
    def __init__(self, node: LarynxNode[Any], robot: Robot) -> None:
        self._node, self._names = node, robot.names
        self._positions: Positions = ()
        self._heard_s = -math.inf
        self._command = node.advertise(topics.COMMAND)
        node.listen(topics.JOINTS, self._on_joints, recent=True)

    def _on_joints(self, message: Any) -> None:
        if positions := read_positions(message, self._names):
            self._positions, self._heard_s = positions, time.monotonic()

    def read(self) -> Positions:
        if time.monotonic() - self._heard_s > FRESH_S:
            names = " and ".join(self._names)
            raise NoAnswerError(f"joint_states has nothing new on {names}; check your driver.")
        return self._positions

    def enable(self) -> None:
        """The driver powers its motors at the first command."""

    def write(self, goals: Positions) -> None:
        self._command.publish(messages.joint_state(self._names, goals, self._node.now()))

    def disable(self) -> None:
        self._command.publish(messages.joint_state((), (), self._node.now()))
