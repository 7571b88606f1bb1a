"""XM430 servos that answer real protocol bytes."""

import math
from collections.abc import Iterable

from larynx_nav.hardware import registers as table
from larynx_nav.hardware.protocol import ALERT, BROADCAST, Code, Packet, Parser, Refusal, encode
from larynx_nav.robot import RAD_PER_TICK, TICKS_PER_TURN

NEUTRAL_TICKS = 2048
TOP_SPEED_RAD_S = math.radians(276)
RESPONSE_S = 0.015
_FACTORY = {
    table.MODEL: 1020,
    table.FIRMWARE: 45,
    table.BAUD: 3,
    table.RETURN_DELAY: 250,
    table.OPERATING_MODE: table.POSITION_MODE,
    table.PWM_LIMIT: table.FULL_PWM,
    table.MAX_POSITION: TICKS_PER_TURN - 1,
}


class Servo:
    def __init__(self, servo_id: int) -> None:
        self.memory = bytearray(table.TABLE_BYTES)
        for register, value in {**_FACTORY, table.ID: servo_id}.items():
            self[register] = value
        self._ticks, self._unheard_s = float(NEUTRAL_TICKS), 0.0
        self.blocked = False
        self.reboot()

    def __getitem__(self, register: table.Register) -> int:
        return register.unpack(self.memory)

    def __setitem__(self, register: table.Register, value: int) -> None:
        self.memory[register.address : register.end] = register.pack(value)

    @property
    def position_rad(self) -> float:
        return (self._ticks - NEUTRAL_TICKS) * RAD_PER_TICK

    def turn_by_hand(self, position_rad: float) -> None:
        self._ticks = NEUTRAL_TICKS + position_rad / RAD_PER_TICK
        self[table.PRESENT_POSITION] = round(self._ticks)

    def reboot(self) -> None:
        self.memory[table.EEPROM_BYTES :] = bytes(table.TABLE_BYTES - table.EEPROM_BYTES)
        self[table.GOAL_POSITION] = self[table.PRESENT_POSITION] = round(self._ticks)
        self[table.GOAL_PWM] = self[table.PWM_LIMIT]

    def shut_down(self, error: int) -> None:
        self[table.HARDWARE_ERROR], self[table.TORQUE] = error, 0

    def advance(self, elapsed_s: float) -> None:
        self._unheard_s += elapsed_s
        if not self[table.TORQUE]:
            return
        if 0 < self[table.WATCHDOG] * table.WATCHDOG_UNIT_S < self._unheard_s:
            self[table.WATCHDOG] = table.WATCHDOG_TRIPPED
            self[table.GOAL_POSITION] = self[table.PRESENT_POSITION]
        if self.blocked or self[table.WATCHDOG] == table.WATCHDOG_TRIPPED:
            return
        speed_rad_s = self[table.PROFILE_VELOCITY] * table.VELOCITY_UNIT_RAD_S or math.inf
        reach = min(speed_rad_s, TOP_SPEED_RAD_S) * elapsed_s / RAD_PER_TICK
        pull = (self[table.GOAL_POSITION] - self._ticks) * -math.expm1(-elapsed_s / RESPONSE_S)
        self._ticks += min(max(pull, -reach), reach)
        self[table.PRESENT_POSITION] = round(self._ticks)

    def _write(self, address: int, data: bytes) -> int:
        """Returns the error number."""
        end = address + len(data)

        def touches(register: table.Register) -> bool:
            return address < register.end and register.address < end

        if (
            address < table.ID.address
            or end > table.GOAL_POSITION.end
            or touches(table.HARDWARE_ERROR)
        ):
            return Refusal.ACCESS
        if address < table.EEPROM_BYTES and self[table.TORQUE]:
            return Refusal.ACCESS
        after = bytearray(self.memory)
        after[address:end] = data
        if end > table.GOAL_PWM.address and self[table.WATCHDOG] == table.WATCHDOG_TRIPPED:
            return Refusal.RANGE
        goal, low, high = (
            table.GOAL_POSITION.unpack(after),
            self[table.MIN_POSITION],
            self[table.MAX_POSITION],
        )
        if touches(table.GOAL_POSITION) and not low <= goal <= high:
            return Refusal.LIMIT
        if touches(table.GOAL_PWM) and abs(table.GOAL_PWM.unpack(after)) > self[table.PWM_LIMIT]:
            return Refusal.LIMIT
        self.memory = after
        if touches(table.OPERATING_MODE):
            self[table.PROFILE_VELOCITY], self[table.GOAL_PWM] = 0, self[table.PWM_LIMIT]
        if self[table.HARDWARE_ERROR]:
            self[table.TORQUE] = 0
        return 0

    def hear(self, packet: Packet) -> bytes:
        """Acts on a packet, and returns the reply if one is due."""
        servo_id, body = self[table.ID], packet.body
        if packet.servo_id not in (servo_id, BROADCAST):
            return b""
        self._unheard_s = 0.0
        address, size = int.from_bytes(body[:2], "little"), int.from_bytes(body[2:4], "little")
        error, data, replies = 0, b"", packet.servo_id != BROADCAST
        if packet.code == Code.PING:
            data, replies = (
                table.MODEL.pack(self[table.MODEL]) + bytes([self[table.FIRMWARE]]),
                True,
            )
        elif packet.code == Code.READ or (packet.code == Code.SYNC_READ and servo_id in body[4:]):
            data, replies = bytes(self.memory[address : address + size]), True
            error, data = (0, data) if len(data) == size else (Refusal.ACCESS, b"")
        elif packet.code == Code.WRITE:
            error = self._write(address, body[2:])
        elif packet.code == Code.SYNC_WRITE:
            for start in range(4, len(body) - size, size + 1):
                if body[start] == servo_id:
                    self._write(address, body[start + 1 : start + 1 + size])
        elif packet.code == Code.REBOOT:
            self.reboot()
        else:
            error = Refusal.INSTRUCTION
        error |= ALERT if self[table.HARDWARE_ERROR] else 0
        return encode(Packet(servo_id, Code.STATUS, bytes([error]) + data)) if replies else b""


class ServoChain:
    """Servos on one lead. It also serves as a serial port, for trials in simulated time."""

    def __init__(self, servo_ids: Iterable[int]) -> None:
        self.servos = [Servo(servo_id) for servo_id in servo_ids]
        self._parser, self._replies = Parser(), b""

    def answer(self, data: bytes) -> bytes:
        packets = self._parser.feed(data)
        return b"".join(servo.hear(packet) for packet in packets for servo in self.servos)

    def advance(self, elapsed_s: float) -> None:
        for servo in self.servos:
            servo.advance(elapsed_s)

    @property
    def torque_on(self) -> bool:
        return any(servo[table.TORQUE] for servo in self.servos)

    @property
    def in_waiting(self) -> int:
        return len(self._replies)

    def write(self, data: bytes) -> int:
        self._replies += self.answer(data)
        return len(data)

    def read(self, size: int) -> bytes:
        data, self._replies = self._replies[:size], self._replies[size:]
        return data

    def reset_input_buffer(self) -> None:
        self._replies = b""
