"""A single-threaded executor for plain callbacks, at a fraction of rclpy's cost for each wake.

rclpy builds a timer, a wait set and a task for every message. The calls used here instead are those
that its own executor makes, and are the same from Humble to Kilted.
"""

from typing import Any

from rclpy.executors import SingleThreadedExecutor
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node

_WaitSet: Any = rclpy_implementation.WaitSet


class Spinner:
    def __init__(self, node: Node) -> None:
        self._node, self._stock = node, SingleThreadedExecutor()
        self._stock.add_node(node)
        self._counts: list[int] = []
        self._waiting: Any = None

    def spin_once(self, timeout_sec: float) -> None:
        node = self._node
        kinds = (node.subscriptions, node.guards, node.timers, node.clients, node.services)
        subscriptions, guards, timers, clients, services = entities = list(map(list, kinds))
        if (counts := list(map(len, entities))) != self._counts:
            self._waiting = _WaitSet(*counts, 0, node.context.handle)
            self._counts = counts
        waiting = self._waiting
        waiting.clear_entities()
        adders = (waiting.add_subscription, waiting.add_guard_condition, waiting.add_timer)
        for add, group in zip(
            (*adders, waiting.add_client, waiting.add_service), entities, strict=True
        ):
            for entity in group:
                add(entity.handle)
        waiting.wait(round(timeout_sec * 1e9))

        # Messages before timers, so that a timer never judges on what is already out of date.
        for index, subscription in enumerate(subscriptions):
            if waiting.is_ready("subscription", index) and (
                taken := subscription.handle.take_message(subscription.msg_type, subscription.raw)
            ):
                subscription.callback(taken[0])
        for index, guard in enumerate(guards):
            if waiting.is_ready("guard_condition", index):
                guard.callback()
        for timer in timers:
            if timer.handle.is_timer_ready():
                timer.handle.call_timer()
                timer.callback()
        asked = services and waiting.get_ready_entities("service")
        if asked or (clients and waiting.get_ready_entities("client")):
            for _ in range(sum(counts)):  # It takes one at a time, of whatever is ready.
                self._stock.spin_once(timeout_sec=0)

    def shutdown(self) -> None:
        self._waiting = None
        self._stock.shutdown()
