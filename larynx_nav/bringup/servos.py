"""Finds the servos, their neutral and their travel, while a person moves them by hand."""

from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

from larynx_nav.errors import LarynxNavError
from larynx_nav.hardware import registers as table
from larynx_nav.hardware.bus import Bus
from larynx_nav.hardware.dynamixel import check_model, set_position_mode
from larynx_nav.robot import BAUD_CODES, JOINTS, RAD_PER_TICK, Joint, Robot
from larynx_nav.settings import build

KEPT_SHARE = 0.9  # of the travel that the hand found
LEAST_TRAVEL_TICKS = 60
RATES_RAD_S = {"bend": 0.8, "side": 0.8, "roll": 1.6}

Ask = Callable[[str, str, int], None]  # a prompt, the joint, and -1, 0 or +1 for where to put it


def find_servos(port: Any) -> list[int]:
    """Looks at every baud rate, and moves what it finds to the one that steering needs."""
    bus = Bus(port)
    found: set[int] = set()
    for baud in sorted(BAUD_CODES, key=lambda baud: baud != Robot.baud):
        port.baudrate = baud
        for servo_id in set(bus.scan()) - found:
            check_model(bus, servo_id)
            bus.set(servo_id, table.TORQUE, 0)
            set_position_mode(bus, servo_id)
            if baud != Robot.baud:
                bus.set(servo_id, table.BAUD, BAUD_CODES[Robot.baud])
            found.add(servo_id)
    port.baudrate = Robot.baud
    return sorted(found)


def set_id(port: Any, new_id: int) -> None:
    found = find_servos(port)
    if len(found) != 1:
        raise LarynxNavError(f"{len(found)} servos answer; connect only the one to renumber.")
    bus = Bus(port)
    bus.set_all(table.ID, {found[0]: new_id})
    bus.get(new_id, table.ID)


def measure(port: Any, port_name: str, kinematics: str, ask: Ask) -> Robot:
    names, servo_ids, bus = JOINTS[kinematics], find_servos(port), Bus(port)
    if len(servo_ids) < len(names):
        raise LarynxNavError(
            f"{kinematics} needs {len(names)} servos but {len(servo_ids)} answered; check power "
            "and leads. New servos all have ID 1: connect one alone and use --set-id 2."
        )

    def positions(prompt: str, name: str, way: int) -> dict[int, int]:
        ask(prompt, name, way)
        return {servo_id: bus.get(servo_id, table.PRESENT_POSITION) for servo_id in servo_ids}

    neutral = positions("Straighten the tip, with the shaft in the middle of its roll", "", 0)
    joints = []
    for name in names:
        one = positions(f"Move '{name}' gently to one end of its travel", name, 1)
        other = positions(f"Move '{name}' to the other end", name, -1)
        servo_id = max(servo_ids, key=lambda i: abs(one[i] - other[i]))
        low, high = sorted(end[servo_id] - neutral[servo_id] for end in (one, other))
        if min(-low, high) < LEAST_TRAVEL_TICKS:
            raise LarynxNavError(
                f"No servo moved to both sides of neutral for '{name}'; start again."
            )
        limits = (round(KEPT_SHARE * RAD_PER_TICK * end, 3) for end in (low, high))
        joint = Joint(name, next(limits), next(limits), RATES_RAD_S[name])
        joints.append(asdict(replace(joint, servo_id=servo_id, neutral_ticks=neutral[servo_id])))
    ask("Put every joint back to neutral", "", 0)
    return build(
        Robot, {"kinematics": kinematics, "joints": joints, "port": port_name}, "the measurement"
    )
