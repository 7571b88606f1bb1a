"""Faults injected into the running graph: real nodes, in their own processes, over DDS."""

import math
import signal
import time

import cv2
import numpy as np
import pytest

pytest.importorskip("rclpy")
from larynx_nav.control.controls import Controls
from larynx_nav.control.status import Instruction, Mode, State
from larynx_nav.frames.encodings import to_bgr
from larynx_nav.nodes import messages, topics
from larynx_nav.nodes.harness import harness
from larynx_nav.target import Sight, Target
from larynx_nav.wire import pack_target


@pytest.fixture(scope="module")
def running():
    with harness(overrides={"actuator": {"engagement_s": 8}}) as rig:
        yield rig


@pytest.fixture
def rig(running):
    """Armed, pedal down, and on the move under the stick."""
    chain, live = running.world.chain, running.spoil
    running.engage(stick=(0.0, -0.3 if running.positions_rad[0] > 0 else 0.3))
    before_rad = running.positions_rad[0]
    running.run_until(lambda: abs(running.positions_rad[0] - before_rad) > 0.02)
    yield running
    running.spoil, running.clock_error_s = live, 0.0
    vars(chain).pop("answer", None)
    for process in running.nodes.graph.processes:
        child = running.nodes.children[process.name]
        child.send_signal(signal.SIGCONT)
        if child.poll() is not None:
            # Until then its peers keep remaking its shared-memory port, and may remove the new one.
            dead = (process.name, running.get_namespace())
            running.run_until(lambda dead=dead: dead not in running.get_node_names_and_namespaces())
            running.nodes.start(process)
    running.hold()


def assert_stops(rig, cause):
    rig.run_until(lambda: cause in rig.decision.reason + rig.gate.reason, 20)
    rig.run_for(0.4)
    before_rad = rig.positions_rad
    rig.run_for(0.3)
    assert rig.positions_rad == pytest.approx(before_rad, abs=0.002)
    assert rig.decision.instruction is not Instruction.ADVANCE


def test_the_pedal_released(rig):
    rig.hold(stick=(0.0, 1.0))
    assert_stops(rig, "pedal up")


def test_the_pedal_silent(rig):
    rig.controls = None
    assert_stops(rig, "the pedal is silent")


def test_the_pedal_stuck(rig):
    rig.hold("pedal", stick=(0.1, 0.0))
    assert_stops(rig, "is it stuck")


@pytest.mark.parametrize("number", [signal.SIGSTOP, signal.SIGKILL])
@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("camera", "no fresh frame; check"),
        ("glottis", "no fresh frame; check"),
        ("controller", "commands stopped"),
        ("actuator", "went silent"),
    ],
)
def test_a_node_frozen_or_killed(rig, name, cause, number):
    rig.nodes.children[name].send_signal(number)
    assert_stops(rig, cause)
    if number == signal.SIGSTOP:  # Waking up must not resume the motion.
        rig.nodes.children[name].send_signal(signal.SIGCONT)
        rig.run_until(lambda: rig.gate.mode is Mode.FAULT)
        assert_stops(rig, "")


@pytest.mark.parametrize("name", ["controller", "actuator"])
def test_a_restart_disarms(rig, name):
    rig.hold()
    rig.nodes.children[name].terminate()
    rig.nodes.children[name].wait()
    rig.nodes.start(next(p for p in rig.nodes.graph.processes if p.name == name))
    rig.run_until(lambda: not rig.gate.mode.is_armed)
    rig.hold("pedal", stick=(0.0, 1.0))
    assert_stops(rig, "")


def test_the_camera_unplugged(rig):
    rig.spoil = lambda _: None
    assert_stops(rig, "no fresh frame; check the camera")


def test_the_camera_frozen(rig):
    still = rig.world.frame()
    rig.spoil = lambda _: still
    assert_stops(rig, "the picture is frozen; check")


def test_the_camera_dark(rig):
    rig.spoil = lambda pixels: pixels // 32
    rig.hold("pedal")
    assert_stops(rig, "the picture is dark")


def test_the_camera_mirrored(rig):
    rig.spoil = lambda pixels: cv2.flip(pixels, 0)
    rig.hold("pedal")
    assert_stops(rig, "did not follow")
    assert rig.call("actuator/release").success
    for servo in rig.world.chain.servos:
        servo.turn_by_hand(0)


def test_frames_whose_size_and_step_disagree(rig):
    health, image = [], rig._image
    listener = rig.listen(
        topics.DIAGNOSTICS, lambda message: health.append(message.status[0].message)
    )

    def send_broken(pixels):
        broken = messages.image(pixels, rig.now())
        broken.step -= 400
        image.publish(broken)

    rig.spoil = send_broken
    assert_stops(rig, "no fresh frame")
    rig.run_until(lambda: any("cannot have a step of 800" in text for text in health))
    rig.destroy_subscription(listener)


@pytest.mark.parametrize("damage", ["dropped", "corrupted", "late"])
def test_serial_bytes_damaged(rig, damage):
    answer = rig.world.chain.answer

    def damaged(data):
        reply = answer(data)
        if damage == "late":
            time.sleep(0.1 * bool(reply))
            return reply[: len(reply) // 2]
        return reply[:-3] if damage == "dropped" else reply.replace(b"\x55", b"\x54")

    rig.world.chain.answer = damaged
    rig.run_until(lambda: rig.gate.mode is Mode.FAULT)
    del rig.world.chain.answer
    assert_stops(rig, "does not answer")


def test_a_servo_rebooted(rig):
    rig.world.chain.servos[0].reboot()
    assert_stops(rig, "Servo 1 (bend) restarted")


def test_a_servo_overloaded(rig):
    servo = rig.world.chain.servos[1]
    servo.shut_down(0x20)
    assert_stops(rig, "overload")
    assert "overload" in rig.call("actuator/arm").message
    servo.reboot()
    assert rig.call("actuator/arm").success


@pytest.mark.parametrize("jump_s", [-3600, 3600])
def test_the_clock_jumping(rig, jump_s):
    rig.clock_error_s = jump_s
    assert_stops(rig, "s from now")


def impersonate(rig, topic, make, cause):
    publisher = rig.advertise(topic)
    timer = rig.every(0.02, lambda: publisher.publish(make()))
    try:
        assert_stops(rig, cause)
    finally:
        rig.destroy_timer(timer)
        rig.destroy_publisher(publisher)


def test_a_second_commander(rig):
    command = lambda: messages.joint_state(rig.robot.names, (1.5, 1.5), rig.now())  # noqa: E731
    impersonate(rig, topics.COMMAND, command, "second publisher")


def test_nan_from_the_network(rig):
    rig.nodes.children["glottis"].terminate()
    rig.nodes.children["glottis"].wait()
    target = Target(Sight.OPEN, 0.9, (math.nan,) * 3, (0.0, 0.0, 1.0))
    assert np.isnan(np.frombuffer(pack_target(target), np.float32)).any()
    rig.hold()
    publisher = rig.advertise(topics.TARGET)
    timer = rig.every(0.03, lambda: publisher.publish(messages.target(seen[0], rig.now())))
    seen = [Target()]
    try:
        rig.engage(stick=(0.0, 0.2))
        seen[0] = target
        assert_stops(rig, "not finite")
    finally:
        rig.destroy_timer(timer)
        rig.destroy_publisher(publisher)


def test_a_recorded_pedal_played_into_an_armed_rig(rig):
    rig.hold()
    rig.run_for(0.3)
    before_rad, pressed = rig.positions_rad, Controls(frozenset({"pedal"}), (1.0, 1.0))
    old = messages.header(time.time_ns() - 60 * 10**9)
    impersonate(rig, topics.JOY, lambda: messages.joy(pressed, rig.robot.buttons, old), "joy")
    assert rig.positions_rad == pytest.approx(before_rad, abs=0.002)


def test_the_services_straighten_and_release(rig):
    assert rig.call("actuator/straighten").success
    rig.run_until(lambda: rig.gate.mode is Mode.DISARMED)
    assert rig.positions_rad == pytest.approx([0, 0], abs=0.04)
    assert "arm first" in rig.call("actuator/straighten").message
    assert rig.call("actuator/arm").success
    assert rig.world.chain.torque_on
    assert rig.call("actuator/release").success
    assert not rig.world.chain.torque_on


def test_every_result_carries_its_frame_s_stamp_and_the_overlay_says_simulation(rig):
    rig.hold("pedal")
    received = {
        topic: [] for topic in (topics.MASK, topics.CENTROID, topics.HEADING, topics.OVERLAY)
    }
    listeners = [rig.listen(topic, messages_.append) for topic, messages_ in received.items()]
    rig.run_until(
        lambda: min(map(len, received.values())) > 3 and rig.decision.state is State.STEERING
    )
    for listener in listeners:
        rig.destroy_subscription(listener)
    for kept in received.values():
        assert kept[-1].header.stamp.sec + kept[-1].header.stamp.nanosec / 1e9 in rig.sent_s
    assert to_bgr(received[topics.MASK][-1]).shape == (400, 400, 3)
    assert tuple(to_bgr(received[topics.OVERLAY][-1])[2, 2]) == (30, 190, 255)
