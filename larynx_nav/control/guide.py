"""Guidance for an operator who steers by hand."""

from larynx_nav.control.status import Decision, Instruction, Positions, State
from larynx_nav.control.watch import NOT_OPEN, Watch
from larynx_nav.parameters import ControllerSettings
from larynx_nav.target import Target


class Guide:
    """Without a robot: tells the operator what to do, and moves nothing."""

    command: Positions = ()

    def __init__(self, settings: ControllerSettings) -> None:
        self._watch, self._passed = Watch(settings), False

    def on_target(self, target: Target, seen_s: float) -> None:
        self._watch.update(target, seen_s)
        self._passed = self._watch.passage_suspected() or (self._passed and not target.aim)

    def confirm_passage(self) -> None:
        self._passed = False
        self._watch.restart()

    def tick(self, now_s: float) -> Decision:
        if self._passed and not self._watch.why_blind(now_s):
            return Decision(State.PASSAGE_SUSPECTED, "a close target vanished", Instruction.CHECK)
        if reason := self._watch.why_not_steer(now_s):
            return Decision(State.HOLDING, reason)
        if self._watch.may_advance(0.0, now_s):
            return Decision(State.GUIDING, "aligned on an open glottis", Instruction.ADVANCE)
        if not self._watch.is_open:
            return Decision(State.GUIDING, NOT_OPEN)
        return Decision(State.GUIDING, "bring the glottis to the centre", Instruction.AIM)
