"""The robot's joints as Dynamixel servos, with limits set in the servos themselves."""

import math
import time
from contextlib import ExitStack, suppress

from larynx_nav.control.status import Positions
from larynx_nav.errors import LarynxNavError, NoAnswerError
from larynx_nav.hardware import registers as table
from larynx_nav.hardware.bus import Bus
from larynx_nav.robot import RAD_PER_TICK, Joint, Robot

WATCHDOG_S = 0.2
SLOWEST_ROUND_TRIP_S = 0.012
SPEED_HEADROOM = 1.25  # The node's limit governs; the servo's catches a faulty node.
_STATE_ADDRESS = table.TORQUE.address
_STATE_BYTES = table.PRESENT_POSITION.end - _STATE_ADDRESS


def check_model(bus: Bus, servo_id: int) -> str:
    eeprom = bus.read(servo_id, 0, table.FIRMWARE.end)
    model, firmware = table.MODEL.unpack(eeprom), table.FIRMWARE.unpack(eeprom)
    if model not in table.MODELS:
        known = ", ".join(table.MODELS.values())
        raise LarynxNavError(f"Servo {servo_id} is the unknown model {model}; use one of {known}.")
    if firmware < table.WATCHDOG_FIRMWARE:
        raise LarynxNavError(
            f"Servo {servo_id}'s firmware {firmware} has no bus watchdog; update it to "
            f"{table.WATCHDOG_FIRMWARE} or later."
        )
    return table.MODELS[model]


def set_position_mode(bus: Bus, servo_id: int) -> None:
    """Also undoes settings that change what a position or a speed means. Needs torque off."""
    _store(
        bus,
        servo_id,
        {
            table.OPERATING_MODE: table.POSITION_MODE,
            table.DRIVE_MODE: 0,
            table.HOMING_OFFSET: 0,
            table.RETURN_DELAY: 0,
        },
    )


def _store(bus: Bus, servo_id: int, wanted: dict[table.Register, int]) -> None:
    """EEPROM wears, so only what differs is written."""
    eeprom = bus.read(servo_id, 0, table.EEPROM_BYTES)
    for register, value in wanted.items():
        if register.unpack(eeprom) != value:
            bus.set(servo_id, table.TORQUE, 0)
            bus.set(servo_id, register, value)


class DynamixelDrive:
    def __init__(self, robot: Robot, bus: Bus) -> None:
        self._bus, self._pwm = bus, round(robot.pwm_share * table.FULL_PWM)
        self._joints = {j.servo_id: j for j in robot.joints if j.servo_id is not None}
        self._enabled = False
        self.disable()  # A killed run may have left torque on.
        for servo_id in self._joints:
            check_model(bus, servo_id)
            set_position_mode(bus, servo_id)

    def read(self) -> Positions:
        blocks = self._bus.read_all(list(self._joints), _STATE_ADDRESS, _STATE_BYTES)
        positions = []
        for (servo_id, joint), block in zip(self._joints.items(), blocks, strict=True):
            self._check(f"Servo {servo_id} ({joint.name})", block)
            ticks = table.PRESENT_POSITION.unpack(block, _STATE_ADDRESS)
            positions.append((ticks - joint.ticks(0)) * RAD_PER_TICK)
        return tuple(positions)

    def _check(self, name: str, block: bytes) -> None:
        watched = (table.HARDWARE_ERROR, table.TORQUE, table.WATCHDOG)
        error, torque, watchdog = (register.unpack(block, _STATE_ADDRESS) for register in watched)
        if error:
            causes = [text for bit, text in table.HARDWARE_ERRORS.items() if error & bit]
            cause = " and ".join(causes) or f"error {error:#x}"
            raise LarynxNavError(
                f"{name} shut down with {cause}; remove the cause, power-cycle it."
            )
        if self._enabled and not torque:
            raise LarynxNavError(f"{name} restarted; check its power supply, and arm again.")
        if self._enabled and watchdog == table.WATCHDOG_TRIPPED:
            raise LarynxNavError(f"{name} heard nothing for {WATCHDOG_S} s and stopped; arm again.")

    def enable(self) -> None:
        try:
            for servo_id, joint in self._joints.items():
                self._prepare(servo_id, joint)
            for servo_id in self._joints:
                self._bus.set(servo_id, table.TORQUE, 1)
            # Last, so that a slow adapter cannot trip one servo while the next is being set up.
            for servo_id in self._joints:
                self._bus.set(servo_id, table.WATCHDOG, round(WATCHDOG_S / table.WATCHDOG_UNIT_S))
        except LarynxNavError:
            self.disable()
            raise
        self._enabled = True

    def _prepare(self, servo_id: int, joint: Joint) -> None:
        bus, low, high = self._bus, joint.ticks(joint.min_rad), joint.ticks(joint.max_rad)
        set_position_mode(bus, servo_id)  # First: a change of mode resets the speed limit.
        limits = {table.PWM_LIMIT: self._pwm, table.MIN_POSITION: low, table.MAX_POSITION: high}
        _store(bus, servo_id, limits)
        bus.set(servo_id, table.WATCHDOG, 0)
        bus.set(servo_id, table.GOAL_PWM, self._pwm)
        # Rounded up, because 0 means unlimited.
        speed = math.ceil(SPEED_HEADROOM * joint.max_rate_rad_s / table.VELOCITY_UNIT_RAD_S)
        bus.set(servo_id, table.PROFILE_VELOCITY, speed)
        here = min(max(bus.get(servo_id, table.PRESENT_POSITION), low), high)
        bus.set(servo_id, table.GOAL_POSITION, here)

    def write(self, goals: Positions) -> None:
        pairs = zip(self._joints.items(), goals, strict=True)
        self._bus.set_all(table.GOAL_POSITION, {i: joint.ticks(goal) for (i, joint), goal in pairs})

    def disable(self) -> None:
        self._enabled = False
        with ExitStack() as each:  # One silent servo must not keep the others' torque on.
            for servo_id in self._joints:
                each.callback(self._bus.set, servo_id, table.TORQUE, 0)
            self._bus.set_all(table.TORQUE, dict.fromkeys(self._joints, 0))


def check_round_trip(drive: DynamixelDrive) -> float:
    """The quickest of a few readings, in seconds, which a busy computer does not inflate."""
    times_s = []
    for _ in range(5):
        start_s = time.monotonic()
        with suppress(NoAnswerError):
            drive.read()
        times_s.append(time.monotonic() - start_s)
    if min(times_s) > SLOWEST_ROUND_TRIP_S:
        raise LarynxNavError(
            f"Reading the servos takes {min(times_s) * 1000:.0f} ms, too long to steer by; use "
            "1 Mbaud, and set the adapter's latency_timer to 1 (config/99-larynx-nav.rules)."
        )
    return min(times_s)
