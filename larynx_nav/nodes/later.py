"""Puts off what steering does not need, until the next nodes along have had the cores."""

from collections.abc import Callable
from typing import Any

from larynx_nav.nodes.base import LarynxNode


class Later:
    def __init__(self, node: LarynxNode[Any], delay_s: float) -> None:
        self._job: Callable[[], None] | None = None
        self._timer = node.every(delay_s, self.flush)

    def __call__(self, job: Callable[[], None]) -> None:
        self.flush()  # No job is lost when they come faster than the delay.
        self._job = job
        self._timer.reset()

    def flush(self) -> None:
        self._timer.cancel()
        job, self._job = self._job, None
        if job:
            job()
