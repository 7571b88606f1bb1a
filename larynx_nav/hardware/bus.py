"""Requests and replies on a Dynamixel bus."""

import errno
import termios
import time
from collections.abc import Mapping, Sequence
from typing import Protocol

import serial
from serial.tools import list_ports

from larynx_nav.errors import LarynxNavError, NoAnswerError
from larynx_nav.hardware.protocol import (
    ALERT,
    BROADCAST,
    Code,
    Packet,
    Parser,
    Refusal,
    encode,
    word,
)
from larynx_nav.hardware.registers import Register

REPLY_TIMEOUT_S = 0.04  # An FTDI adapter at its default latency holds a reply for 16 ms.
ATTEMPTS = 3
SCAN_S = 0.8


class Port(Protocol):
    """The part of serial.Serial that is used."""

    @property
    def in_waiting(self) -> int: ...
    def read(self, size: int, /) -> bytes: ...
    def write(self, data: bytes, /) -> int | None: ...
    def reset_input_buffer(self) -> None: ...


def ports_found() -> list[str]:
    return sorted(port.device for port in list_ports.comports() if port.vid is not None)


def open_port(path: str, baud: int) -> serial.Serial:
    try:
        return serial.Serial(
            path, baud, timeout=REPLY_TIMEOUT_S, write_timeout=REPLY_TIMEOUT_S, exclusive=True
        )
    except serial.SerialException as error:
        found = ", ".join(ports_found()) or "none; an FTDI or CP210x adapter needs no extra driver"
        advice = {
            errno.ENOENT: f"does not exist; plug the adapter in or correct it (USB ports: {found})",
            errno.EACCES: "may not be opened by this user; join the dialout group",
            errno.EAGAIN: "is in use by another program; stop that program",
        }.get(error.errno or 0, f"cannot be opened ({error}); check that it is the servos' adapter")
        raise LarynxNavError(f"The serial port {path} {advice}.") from error


class Bus:
    def __init__(self, port: Port) -> None:
        self._port = port

    def _exchange(self, request: Packet, servo_ids: Sequence[int], size: int) -> list[bytes]:
        """Sends a request, and returns `size` bytes from each of the servos."""
        replies: dict[int, bytes] = {}
        parser, deadline_s = Parser(), time.monotonic() + REPLY_TIMEOUT_S
        try:
            self._port.reset_input_buffer()  # A late reply must not answer the next question.
            self._port.write(encode(request))
            while len(replies) < len(servo_ids):
                data = self._port.read(max(1, self._port.in_waiting))
                for servo_id, code, body in parser.feed(data):
                    if code == Code.STATUS and servo_id in servo_ids and body:
                        _raise_if_refused(servo_id, body[0])
                        if len(body) == size + 1:
                            replies[servo_id] = body[1:]
                if not data or (time.monotonic() > deadline_s and not self._port.in_waiting):
                    break
                if time.monotonic() > deadline_s + REPLY_TIMEOUT_S:  # endless noise
                    break
        except (OSError, termios.error) as error:
            raise LarynxNavError(
                f"The serial port failed ({error}); check its lead, and start again."
            ) from error
        for servo_id in servo_ids:
            if servo_id not in replies:
                raise NoAnswerError(
                    f"Servo {servo_id} does not answer; check its power, lead, ID and baud rate."
                )
        return [replies[servo_id] for servo_id in servo_ids]

    def _insist(self, request: Packet, size: int) -> bytes:
        for _ in range(ATTEMPTS - 1):
            try:
                return self._exchange(request, [request.servo_id], size)[0]
            except NoAnswerError:
                continue
        return self._exchange(request, [request.servo_id], size)[0]

    def scan(self) -> list[int]:
        """The IDs that answer a broadcast ping, which they do in turn, 3 ms apart."""
        self._port.reset_input_buffer()
        self._port.write(encode(Packet(BROADCAST, Code.PING)))
        parser, found, deadline_s = Parser(), [], time.monotonic() + SCAN_S
        while time.monotonic() < deadline_s:
            packets = parser.feed(self._port.read(max(1, self._port.in_waiting)))
            found += [packet.servo_id for packet in packets if packet.code == Code.STATUS]
        return found

    def read(self, servo_id: int, address: int, size: int) -> bytes:
        return self._insist(Packet(servo_id, Code.READ, word(address) + word(size)), size)

    def get(self, servo_id: int, register: Register) -> int:
        return register.unpack(
            self.read(servo_id, register.address, register.size), register.address
        )

    def set(self, servo_id: int, register: Register, value: int) -> None:
        self._insist(Packet(servo_id, Code.WRITE, word(register.address) + register.pack(value)), 0)

    def read_all(self, servo_ids: Sequence[int], address: int, size: int) -> list[bytes]:
        body = word(address) + word(size) + bytes(servo_ids)
        return self._exchange(Packet(BROADCAST, Code.SYNC_READ, body), servo_ids, size)

    def set_all(self, register: Register, values: Mapping[int, int]) -> None:
        """Servos do not answer this, so only a later read shows whether it was obeyed."""
        body = word(register.address) + word(register.size)
        body += b"".join(bytes([servo_id]) + register.pack(v) for servo_id, v in values.items())
        self._exchange(Packet(BROADCAST, Code.SYNC_WRITE, body), [], 0)


def _raise_if_refused(servo_id: int, error: int) -> None:
    number = error & ~ALERT
    if number == Refusal.CRC:
        raise NoAnswerError(f"Servo {servo_id} got a corrupted request; check its lead.")
    if number:
        cause = Refusal(number).name.lower() if number <= max(Refusal) else number
        raise LarynxNavError(f"Servo {servo_id} refused a request ({cause} error); power-cycle it.")
