import time
from contextlib import closing
from dataclasses import replace

import pytest
from dynamixel_sdk import COMM_SUCCESS, GroupSyncRead, GroupSyncWrite, PacketHandler, PortHandler

from larynx_nav.errors import LarynxNavError, NoAnswerError
from larynx_nav.hardware import registers as table
from larynx_nav.hardware.bus import Bus, open_port
from larynx_nav.hardware.dynamixel import DynamixelDrive, check_round_trip
from larynx_nav.hardware.protocol import Code, Packet, encode
from larynx_nav.sim.mechanics import Mechanics
from larynx_nav.sim.servos import ServoChain
from larynx_nav.sim.terminal import ServoTerminal

ROBOT = Mechanics.typical("bend_roll").robot()


@pytest.fixture
def chain():
    return ServoChain([1, 2])


@pytest.fixture
def drive(chain):
    drive = DynamixelDrive(ROBOT, Bus(chain))
    drive.enable()
    return drive


def test_the_official_sdk_drives_the_emulator(chain):
    with closing(ServoTerminal(chain)) as terminal:
        port, sdk = PortHandler(terminal.path), PacketHandler(2.0)
        assert port.openPort()
        port.setPacketTimeout = lambda _: port.setPacketTimeoutMillis(5000)  # for a busy machine
        assert sdk.ping(port, 2) == (1020, COMM_SUCCESS, 0)
        for servo_id in (1, 2):
            assert sdk.write1ByteTxRx(port, servo_id, 64, 1) == (COMM_SUCCESS, 0)
        assert sdk.write1ByteTxRx(port, 1, 11, 4) == (COMM_SUCCESS, 7)  # EEPROM, with torque on
        assert sdk.write4ByteTxRx(port, 1, 116, 5000) == (COMM_SUCCESS, 6)  # past the limit
        goals, positions = GroupSyncWrite(port, sdk, 116, 4), GroupSyncRead(port, sdk, 132, 4)
        for servo_id, goal in ((1, 2100), (2, 1900)):
            goals.addParam(servo_id, list(goal.to_bytes(4, "little")))
            positions.addParam(servo_id)
        assert goals.txPacket() == COMM_SUCCESS
        for _ in range(100_000):
            assert positions.txRxPacket() == COMM_SUCCESS
            if (reached := [positions.getData(i, 132, 4) for i in (1, 2)]) == [2100, 1900]:
                break
        assert reached == [2100, 1900]
        port.closePort()


def test_limits_are_set_in_the_servo_itself(chain, drive):
    servo = chain.servos[0]
    assert (servo[table.MIN_POSITION], servo[table.MAX_POSITION]) == (2048 - 1043, 2048 + 1043)
    assert servo[table.PWM_LIMIT] == servo[table.GOAL_PWM] == 221
    assert servo[table.WATCHDOG] == 10
    Bus(chain).set_all(table.GOAL_POSITION, {1: 4000})
    assert servo[table.GOAL_POSITION] == 2048
    drive.write((1.5, 0.0))
    chain.advance(0.1)
    assert 0 < drive.read()[0] <= 1.3 * ROBOT.joints[0].max_rate_rad_s * 0.1


def test_the_watchdog_stops_a_servo_that_hears_nothing(chain, drive):
    drive.write((1.5, 0.0))
    for _ in range(100):
        chain.advance(0.01)
    assert chain.servos[0].position_rad < 0.21
    with pytest.raises(LarynxNavError, match="heard nothing"):
        drive.read()


def test_torque_comes_on_where_the_servo_is(chain):
    drive = DynamixelDrive(ROBOT, Bus(chain))
    chain.servos[0].turn_by_hand(-0.5)
    drive.enable()
    chain.advance(0.1)
    assert drive.read()[0] == pytest.approx(-0.5, abs=0.002)


def test_starting_up_releases_what_a_killed_run_left(chain, drive):
    assert chain.torque_on
    DynamixelDrive(ROBOT, Bus(chain))
    assert not chain.torque_on


def test_a_silent_servo_does_not_keep_the_other_powered(chain, drive):
    del chain.servos[1]
    with pytest.raises(NoAnswerError, match="Servo 2 does not answer"):
        drive.disable()
    assert not chain.torque_on


def test_release_works_after_an_interrupted_transaction(chain, drive):
    chain.write(encode(Packet(1, Code.PING)) + encode(Packet(1, Code.READ, bytes(4)))[:9])
    drive.disable()
    assert not chain.torque_on


@pytest.mark.parametrize(
    "reply", [Packet(2, Code.STATUS, bytes(5)), Packet(1, Code.STATUS, bytes(3))]
)
def test_a_reply_from_another_servo_or_of_another_length_is_not_believed(chain, reply):
    chain.answer = lambda _: encode(reply)
    with pytest.raises(NoAnswerError):
        Bus(chain).get(1, table.PRESENT_POSITION)


@pytest.mark.parametrize(
    ("register", "value", "cause"), [(table.FIRMWARE, 37, "watchdog"), (table.MODEL, 12, "unknown")]
)
def test_unsuitable_servos_are_refused(chain, register, value, cause):
    chain.servos[1][register] = value
    with pytest.raises(LarynxNavError, match=cause):
        DynamixelDrive(ROBOT, Bus(chain))


def test_a_slow_speed_does_not_round_to_unlimited(chain):
    joints = tuple(replace(joint, max_rate_rad_s=0.001) for joint in ROBOT.joints)
    DynamixelDrive(replace(ROBOT, joints=joints), Bus(chain)).enable()
    assert chain.servos[0][table.PROFILE_VELOCITY] == 1


def test_a_slow_adapter_is_refused_with_the_fix(chain, drive):
    answer = chain.answer
    chain.answer = lambda data: time.sleep(0.016) or answer(data)  # FTDI's default latency
    with pytest.raises(LarynxNavError, match="latency_timer"):
        check_round_trip(drive)


def test_a_port_opens_only_once(chain):
    with (
        closing(ServoTerminal(chain)) as terminal,
        open_port(terminal.path, 1_000_000),
        pytest.raises(LarynxNavError, match="in use by another program"),
    ):
        open_port(terminal.path, 1_000_000)


def test_a_missing_port_lists_the_ports(tmp_path):
    with pytest.raises(LarynxNavError, match=r"does not exist.*USB ports"):
        open_port(str(tmp_path / "ttyUSB9"), 1_000_000)
