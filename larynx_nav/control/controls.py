"""The operator's pedal, buttons and stick."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from larynx_nav.robot import Buttons

SILENCE_S = 0.18  # joy repeats at 20 Hz, so this forgives two lost messages
STICK_DEAD_ZONE = 0.15
ACTIONS = ("pedal", "arm", "straighten", "release", "confirm")


@dataclass(frozen=True)
class Controls:
    down: frozenset[str] = frozenset()  # of ACTIONS
    stick: tuple[float, float] = (0.0, 0.0)  # right, up

    @classmethod
    def from_joy(cls, buttons: Sequence[int], axes: Sequence[float], layout: Buttons) -> "Controls":
        def axis(index: int) -> float:
            value = float(axes[index]) if index < len(axes) else 0.0
            if not math.isfinite(value):
                return math.nan
            beyond = min(max(abs(value) - STICK_DEAD_ZONE, 0) / (1 - STICK_DEAD_ZONE), 1)
            return math.copysign(beyond, value)

        pressed = {index for index, value in enumerate(buttons) if value == 1}
        down = frozenset(action for action in ACTIONS if getattr(layout, action) in pressed)
        return cls(down, (-axis(layout.stick_left_axis), axis(layout.stick_up_axis)))


class Panel:
    """Turns control messages into presses. Only a press that was seen to begin counts."""

    def __init__(self) -> None:
        self._controls, self._heard_s = Controls(), -math.inf
        self.pedal_since_s: float | None = None

    def update(self, controls: Controls, now_s: float) -> frozenset[str]:
        """Returns the buttons that have just gone down."""
        silent = self.is_silent(now_s)
        pressed = frozenset() if silent else controls.down - self._controls.down
        if silent or "pedal" not in controls.down:
            self.pedal_since_s = None
        elif "pedal" in pressed:
            self.pedal_since_s = now_s
        self._controls, self._heard_s = controls, now_s
        return pressed

    def is_silent(self, now_s: float) -> bool:
        return now_s - self._heard_s > SILENCE_S

    def pedal_held(self, now_s: float) -> bool:
        return self.pedal_since_s is not None and not self.is_silent(now_s)

    def why_not_held(self, now_s: float) -> str:
        if self.is_silent(now_s):
            return "the pedal is silent; check its lead and the joy topic"
        return (
            "lift the pedal and press it afresh" if "pedal" in self._controls.down else "pedal up"
        )

    def stick(self, now_s: float) -> tuple[float, float]:
        return (0.0, 0.0) if self.is_silent(now_s) else self._controls.stick
