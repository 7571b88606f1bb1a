import pytest
from hypothesis import given
from hypothesis import strategies as st

from larynx_nav.hardware.protocol import HEADER, Code, Packet, Parser, crc16, encode
from larynx_nav.hardware.registers import GOAL_POSITION

H = bytes.fromhex
# From the ROBOTIS manual, except the last three, which need stuffing or carry the alert bit.
PACKETS = [
    (1, Code.PING, "", "01 03 00 01 19 4E"),
    (1, Code.STATUS, "00 06 04 26", "01 07 00 55 00 06 04 26 65 5D"),
    (0xFE, Code.PING, "", "FE 03 00 01 31 42"),
    (2, Code.STATUS, "00 06 04 26", "02 07 00 55 00 06 04 26 6F 6D"),
    (1, Code.READ, "84 00 04 00", "01 07 00 02 84 00 04 00 1D 15"),
    (1, Code.STATUS, "00 A6 00 00 00", "01 08 00 55 00 A6 00 00 00 8C C0"),
    (1, Code.WRITE, "74 00 00 02 00 00", "01 09 00 03 74 00 00 02 00 00 CA 89"),
    (1, Code.STATUS, "00", "01 04 00 55 00 A1 0C"),
    (1, Code.REBOOT, "", "01 03 00 08 2F 4E"),
    (1, 0x10, "01 44 58 4C 22", "01 08 00 10 01 44 58 4C 22 B1 DC"),
    (0xFE, Code.SYNC_READ, "84 00 04 00 01 02", "FE 09 00 82 84 00 04 00 01 02 CE FA"),
    (2, Code.STATUS, "00 1F 08 00 00", "02 08 00 55 00 1F 08 00 00 BA BE"),
    (
        0xFE,
        Code.SYNC_WRITE,
        "74 00 04 00 01 96 00 00 00 02 AA 00 00 00",
        "FE 11 00 83 74 00 04 00 01 96 00 00 00 02 AA 00 00 00 82 87",
    ),
    (1, Code.WRITE, "74 00 FF FF FD FF", "01 0A 00 03 74 00 FF FF FD FD FF 23 E5"),
    (
        1,
        Code.STATUS,
        "00 FF FF FD FF FF FF 00 08 00 00",
        "01 0F 00 55 00 FF FF FD FD FF FF FF 00 08 00 00 49 F0",
    ),
    (1, Code.STATUS, "80", "01 04 00 55 80 A2 8F"),
]
tricky_bytes = st.lists(
    st.sampled_from([HEADER, b"\xff", b"\xfd", b"\x00", b"\xff\xff\xfd"]) | st.binary(max_size=3),
    max_size=20,
).map(b"".join)
packets = st.builds(Packet, st.integers(0, 252), st.sampled_from(list(Code)), tricky_bytes)


def test_crc_check_value():
    assert crc16(b"123456789") == 0xFEE8


@pytest.mark.parametrize(("servo_id", "code", "body", "wire"), PACKETS)
def test_known_packets_encode_and_parse(servo_id, code, body, wire):
    packet = Packet(servo_id, code, H(body))
    assert encode(packet) == HEADER + H(wire)
    assert Parser().feed(HEADER + H(wire)) == [packet]


def test_signed_registers_stay_signed():
    assert GOAL_POSITION.pack(-131073) == H("FF FF FD FF")
    assert GOAL_POSITION.unpack(H("FF FF FD FF"), GOAL_POSITION.address) == -131073


@given(st.lists(st.tuples(tricky_bytes, packets), max_size=5), st.integers(1, 40))
def test_every_packet_is_found_among_noise_however_it_is_cut(stream, chunk):
    data, parser = b"".join(noise + encode(packet) for noise, packet in stream), Parser()
    found = [p for n in range(0, len(data), chunk) for p in parser.feed(data[n : n + chunk])]
    assert found == [packet for _, packet in stream]


@given(packets, packets, st.data())
def test_a_flipped_bit_loses_that_packet_only(first, second, data):
    damaged = bytearray(encode(first))
    damaged[data.draw(st.integers(0, len(damaged) - 1))] ^= 1 << data.draw(st.integers(0, 7))
    assert Parser().feed(bytes(damaged) + encode(second)) == [second]
