"""How our values are laid out inside standard messages, live or in a bag. Needs no ROS."""

import math
import struct
from collections.abc import Sequence
from typing import Any

from larynx_nav.control.status import Decision, GateStatus, Instruction, Mode, Positions, State
from larynx_nav.errors import LarynxNavError
from larynx_nav.target import Sight, Target

TARGET_FIELDS = (
    *("x", "y", "z", "box_x", "box_y", "box_z"),
    *("score", "opening_rad", "size_rad", "sight", "frozen"),
)
_TARGET = struct.Struct(f"<{len(TARGET_FIELDS)}f")
_NO_RAY = (math.nan,) * 3  # PointCloud2's own mark for a missing point


def stamp_s(message: Any) -> float:
    return float(message.header.stamp.sec + message.header.stamp.nanosec / 1e9)


def pack_target(target: Target) -> bytes:
    rays = (*(target.centroid or _NO_RAY), *(target.box or _NO_RAY))
    return _TARGET.pack(
        *rays, target.score, target.opening_rad, target.size_rad, target.sight, target.frozen
    )


def read_target(message: Any) -> Target:
    """Anything malformed reads as INVALID, which the controller treats as a fault."""
    try:
        x, y, z, box_x, box_y, box_z, score, opening_rad, size_rad, code, frozen = _TARGET.unpack(
            message.data
        )
        sight = Sight(code)
    except (struct.error, ValueError):
        return Target(Sight.INVALID)
    centroid = (x, y, z) if sight is Sight.OPEN else None
    box = (box_x, box_y, box_z) if sight in (Sight.OPEN, Sight.SHUT) else None
    rays_fit = all(
        ray[2] > 0 and abs(math.hypot(*ray) - 1) < 0.01 for ray in (centroid, box) if ray
    )
    if not rays_fit or not math.isfinite(score + opening_rad + size_rad):
        return Target(Sight.INVALID)
    return Target(sight, score, centroid, box, opening_rad, size_rad, bool(frozen))


def read_positions(message: Any, names: Sequence[str]) -> Positions:
    """In the order of `names`; empty if any is missing."""
    by_name = dict(zip(message.name, message.position, strict=False))
    return tuple(float(by_name[n]) for n in names) if all(n in by_name for n in names) else ()


def values_of(value: Decision | GateStatus) -> dict[str, Any]:
    values: dict[str, Any] = {"arm_count": value.arm_count, "pedal": int(value.pedal)}
    if isinstance(value, Decision):
        values |= {"instruction": value.instruction.value, "roll_rad": value.roll_rad}
    return values


def _read_state(message: Any, kind: type) -> Any:
    try:
        status = message.status[0]
        values = {pair.key: pair.value for pair in status.values}
        common = int(values["arm_count"]), values["pedal"] == "1"
        if kind is GateStatus:
            return GateStatus(Mode(status.name), status.message, *common)
        instruction, roll_rad = Instruction(values["instruction"]), float(values["roll_rad"])
        return Decision(State(status.name), status.message, instruction, roll_rad, *common)
    except (IndexError, KeyError, ValueError) as error:
        raise LarynxNavError(
            "A state message is malformed; stop whoever else publishes it."
        ) from error


def read_decision(message: Any) -> Decision:
    decision: Decision = _read_state(message, Decision)
    return decision


def read_latency_s(message: Any) -> float | None:
    """From a frame's stamp to the decision on it; None for a decision between frames."""
    pairs = message.status[0].values
    return next((float(pair.value) for pair in pairs if pair.key == "latency_s"), None)


def read_gate(message: Any) -> GateStatus:
    status: GateStatus = _read_state(message, GateStatus)
    return status
