"""Dynamixel Protocol 2.0 packets."""

import enum
from typing import NamedTuple

HEADER = b"\xff\xff\xfd\x00"
BROADCAST = 0xFE
ALERT = 0x80
MAX_LENGTH = 512  # Far above any packet of ours; a larger length is noise.
_PATTERN, _STUFFED = b"\xff\xff\xfd", b"\xff\xff\xfd\xfd"
_PREFIX_BYTES = len(HEADER) + 3


class Code(enum.IntEnum):
    PING = 0x01
    READ = 0x02
    WRITE = 0x03
    REBOOT = 0x08
    STATUS = 0x55
    SYNC_READ = 0x82
    SYNC_WRITE = 0x83


class Refusal(enum.IntEnum):
    FAILED = 1
    INSTRUCTION = 2
    CRC = 3
    RANGE = 4
    LENGTH = 5
    LIMIT = 6
    ACCESS = 7


class Packet(NamedTuple):
    servo_id: int
    code: int
    body: bytes = b""  # In a status packet, the first byte is the error.


def _crc_of_byte(value: int) -> int:
    value <<= 8
    for _ in range(8):
        value = (value << 1) ^ (0x18005 if value & 0x8000 else 0)
    return value


_CRC_TABLE = [_crc_of_byte(value) for value in range(256)]


def crc16(data: bytes) -> int:
    crc = 0
    for byte in data:
        crc = ((crc << 8) & 0xFFFF) ^ _CRC_TABLE[(crc >> 8) ^ byte]
    return crc


def word(value: int) -> bytes:
    return value.to_bytes(2, "little")


def encode(packet: Packet) -> bytes:
    payload = (bytes([packet.code]) + packet.body).replace(_PATTERN, _STUFFED)
    framed = HEADER + bytes([packet.servo_id]) + word(len(payload) + 2) + payload
    return framed + word(crc16(framed))


class Parser:
    """Finds whole, valid packets in a byte stream, and regains step after noise."""

    def __init__(self) -> None:
        self._pending = b""

    def feed(self, data: bytes) -> list[Packet]:
        data, packets = self._pending + data, []
        position, unfinished = 0, None
        while (start := data.find(HEADER, position)) >= 0:
            position = start + 1
            length = int.from_bytes(data[start + 5 : start + _PREFIX_BYTES], "little")
            end = start + _PREFIX_BYTES + length
            if length > MAX_LENGTH:
                continue
            if end > len(data):
                # Its length may be noise, so the search goes on while its end is awaited.
                unfinished = start if unfinished is None else unfinished
            elif length >= 3 and word(crc16(data[start : end - 2])) == data[end - 2 : end]:
                payload = data[start + _PREFIX_BYTES : end - 2].replace(_STUFFED, _PATTERN)
                packets.append(Packet(data[start + 4], payload[0], payload[1:]))
                position, unfinished = end, None
        header_start = max(position, len(data) - len(HEADER) + 1)
        self._pending = data[header_start if unfinished is None else unfinished :]
        return packets
