"""What the controller and the actuator's gate report."""

import enum
from dataclasses import dataclass

Positions = tuple[float, ...]  # servo radians from neutral, in the robot file's order


class Mode(enum.Enum):
    """The gate's state."""

    DISARMED = "disarmed"
    ARMED = "armed"
    ENGAGED = "engaged"
    STRAIGHTENING = "straightening"
    FAULT = "fault"

    @property
    def is_armed(self) -> bool:
        return self not in (Mode.DISARMED, Mode.FAULT)


@dataclass(frozen=True)
class GateStatus:
    mode: Mode = Mode.DISARMED
    reason: str = "not armed"
    arm_count: int = 0
    pedal: bool = False


class State(enum.Enum):
    GUIDING = "guiding"
    DISARMED = "disarmed"
    READY = "ready"
    HOLDING = "holding"
    STEERING = "steering"
    MANUAL = "manual"
    STRAIGHTENING = "straightening"
    PASSAGE_SUSPECTED = "passage suspected"
    PASSAGE_CONFIRMED = "passage confirmed by operator"
    FAULT = "fault"


class Instruction(enum.Enum):
    HOLD = "hold"
    ADVANCE = "advance"
    AIM = "aim"
    ROLL_LEFT = "roll left"
    ROLL_RIGHT = "roll right"
    ARM = "arm"
    PRESS_PEDAL = "press pedal"
    CHECK = "check position"
    STOP = "stop"


@dataclass(frozen=True)
class Decision:
    state: State
    reason: str
    instruction: Instruction = Instruction.HOLD
    roll_rad: float = 0.0  # how far the operator should roll, clockwise
    arm_count: int = 0  # which arming this is about
    pedal: bool = False
