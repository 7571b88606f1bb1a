"""Everything that the controller was told, in order, so that its decisions can be made again.

Topics alone cannot do that: a recorder sees them at other times, and in another order.
"""

import json
from collections.abc import Callable
from typing import Any

from larynx_nav.control.controller import Controller
from larynx_nav.control.controls import Controls
from larynx_nav.control.guide import Guide
from larynx_nav.control.hand_eye import Sweep
from larynx_nav.control.status import Decision, GateStatus, Mode, Positions
from larynx_nav.parameters import ControllerSettings
from larynx_nav.robot import Robot
from larynx_nav.target import Sight, Target

FORMAT_VERSION = 1
Core = Controller | Guide


def _target(sight: int, score: float, centroid: Any, box: Any, *rest: Any) -> Target:
    return Target(Sight(sight), score, centroid and tuple(centroid), box and tuple(box), *rest)


# The core's inputs, and how to rebuild each one's first argument.
_READERS: dict[str, Callable[[Any], Any]] = {
    "on_target": lambda values: _target(*values),
    "on_positions": tuple,
    "on_controls": lambda values: Controls(frozenset(values[0]), tuple(values[1])),
    "on_gate": lambda values: GateStatus(Mode(values[0]), *values[1:]),
    "fault": str,
    "confirm_passage": str,
}


def _plain(value: Any) -> Any:
    if isinstance(value, frozenset):
        return sorted(value)
    return value.value if hasattr(value, "value") else list(vars(value).values())


def build_core(robot: Robot | None, settings: ControllerSettings) -> tuple[Core, Sweep | None]:
    sweep = Sweep(robot) if robot and settings.calibrate else None
    return Controller(robot, settings, sweep) if robot else Guide(settings), sweep


class Journal:
    """The way in to a core. With `kept`, each tick can then be written as one line."""

    def __init__(self, core: Core, kept: bool) -> None:
        self.core, self._kept, self._ticks = core, kept, 0
        self._inputs: list[tuple[Any, ...]] = []

    def tell(self, method: str, *arguments: Any) -> None:
        getattr(self.core, method)(*arguments)
        if self._kept:
            self._inputs.append((method, *arguments))

    def line(self, now_s: float, decision: Decision) -> str:
        entry = {"version": FORMAT_VERSION, "tick": self._ticks, "inputs": self._inputs}
        entry |= {"now_s": now_s, "decision": decision, "command": self.core.command}
        self._inputs, self._ticks = [], self._ticks + 1
        return json.dumps(entry, default=_plain)


def redo(core: Core, entry: dict[str, Any]) -> tuple[list[Any], Positions]:
    """Feeds one line's inputs to a core. Returns its decision and command, as a line holds them."""
    for method, *arguments in entry["inputs"]:
        read = _READERS[method]
        getattr(core, method)(*map(read, arguments[:1]), *arguments[1:])
    return json.loads(json.dumps(core.tick(entry["now_s"]), default=_plain)), core.command
