"""A simulated operator, who sees only what the controller displays, and reacts a little late."""

import math
from collections import deque

from larynx_nav.control.controls import Controls
from larynx_nav.control.status import Decision, Instruction, State

REACTION_S = 0.2
PRESS_S = 0.1
ROLL_GAIN_HZ = 2.0
ROLL_RAD_S = math.radians(90)
PASSAGE_MM = 15.0  # fed on the operator's own judgement, once a passage is suspected


class Operator:
    def __init__(self, feed_mm_s: float = 12.0) -> None:
        self._speed_mm_s = feed_mm_s
        self._display: deque[tuple[float, Decision]] = deque()
        self._seen: Decision | None = None
        self._seen_s = self._now_s = self._passage_mm = 0.0
        self._pedal_s = -math.inf
        self._armed = False
        self.controls, self.feed_mm_s, self.roll_rad_s = Controls(), 0.0, 0.0

    def show(self, decision: Decision, now_s: float) -> None:
        self._display.append((now_s, decision))

    def act(self, now_s: float) -> None:
        elapsed_s, self._now_s = now_s - self._now_s, now_s
        while self._display and self._display[0][0] <= now_s - REACTION_S:
            self._seen_s, self._seen = self._display.popleft()
        seen = self._seen if now_s - self._seen_s < 2 * REACTION_S else None
        self.controls, self.feed_mm_s, self.roll_rad_s = Controls(), 0.0, 0.0
        if seen is None or (seen.state is State.FAULT and self._armed):
            return
        if seen.instruction in (Instruction.ARM, Instruction.STOP):
            wanted = not self._armed or seen.state is State.PASSAGE_SUSPECTED
            tapping = wanted and now_s % (6 * PRESS_S) > 5 * PRESS_S
            self.controls = Controls(frozenset({"arm"} if tapping else ()))
            return
        self._armed = True
        if seen.state is State.PASSAGE_CONFIRMED:
            self.controls = Controls(frozenset({"release"}))
            return
        if seen.instruction is Instruction.PRESS_PEDAL and now_s - self._pedal_s > 4 * REACTION_S:
            self._pedal_s = now_s  # Lift the foot and press again.
        down = {"pedal"} if now_s - self._pedal_s > PRESS_S else set()
        if seen.instruction is Instruction.ADVANCE:
            self.feed_mm_s = self._speed_mm_s
        elif seen.instruction is Instruction.CHECK and self._passage_mm < PASSAGE_MM:
            self.feed_mm_s = self._speed_mm_s
            self._passage_mm += self.feed_mm_s * elapsed_s
        elif seen.instruction is Instruction.CHECK:
            down.add("confirm")
        self.roll_rad_s = min(max(ROLL_GAIN_HZ * seen.roll_rad, -ROLL_RAD_S), ROLL_RAD_S)
        self.controls = Controls(frozenset(down))
