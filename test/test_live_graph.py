"""The graph as a user starts it."""

import json
import os
import signal
import subprocess
import sys
import time
import uuid
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest
from samples import COMMAND, approach, lines, on_monitor, write_video

rclpy = pytest.importorskip("rclpy")
import cv2
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CompressedImage

from larynx_nav import wire
from larynx_nav.control.status import Instruction
from larynx_nav.frames.bags import read_bag
from larynx_nav.frames.video import read_video
from larynx_nav.graph import describe
from larynx_nav.hardware import evdev
from larynx_nav.nodes import topics
from larynx_nav.nodes.harness import harness
from larynx_nav.nodes.main import ros_context
from larynx_nav.robot import Buttons, load_robot, save_robot
from larynx_nav.shipped import SIM_ROBOT
from larynx_nav.supervisor import Supervisor


@pytest.fixture
def namespace():
    return f"test_{uuid.uuid4().hex[:8]}"


def nodes_in(namespace):
    found = []
    for entry in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            if f"__ns:=/{namespace}".encode() in entry.read_bytes():
                found.append(entry.parent.name)
        except OSError:
            continue
    return found


def wait_for(condition, node=None):
    deadline_s = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline_s
        rclpy.spin_once(node, timeout_sec=0.02) if node else time.sleep(0.02)


def test_the_demo_passes_the_glottis_and_records_it(cli, tmp_path):
    command = [*COMMAND, "demo", "--out", tmp_path, f"record:={tmp_path}/bags"]
    subprocess.run(command, check=True, timeout=120)
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["start_error_deg"] >= 25
    assert (summary["succeeded"], summary["unsafe"], summary["torque_on"]) == (True, None, False)
    assert len(list(read_video(tmp_path / "overlay.mp4"))) > 60
    (bag,) = (tmp_path / "bags").iterdir()
    assert load_robot(bag / "robot.yaml") == load_robot(SIM_ROBOT)
    assert len(json.loads((bag / "setup.json").read_text())["model_sha256"]) == 64
    assert sum(result["found"] for result in lines(cli("detect", bag)[1])) > 60


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_stopping_mid_run_leaves_no_process_and_torque_off(namespace, number):
    command = [*COMMAND, "up", "source:=sim", f"namespace:={namespace}"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as up:
        next(line for line in up.stderr if "steering" in line)
        assert len(nodes_in(namespace)) == 8
        up.send_signal(number)
        log = up.stderr.read()
    assert "The servos' torque is off" in log
    assert "Traceback" not in log
    wait_for(lambda: not nodes_in(namespace))


def test_the_graph_listens_on_loopback_only(namespace):
    with Supervisor(describe({"source": "sim", "namespace": namespace})) as graph:

        def addresses(pid):
            sockets = set()
            for file in Path(f"/proc/{pid}/fd").iterdir():
                with suppress(FileNotFoundError):  # A starting node opens and closes many files.
                    sockets.add(os.readlink(file)[8:-1])
            tables = [Path(f"/proc/net/{name}") for name in ("udp", "tcp", "udp6", "tcp6")]
            rows = [
                row.split() for t in tables if t.exists() for row in t.read_text().splitlines()[1:]
            ]
            return [row[1].partition(":")[0] for row in rows if row[9] in sockets]

        for child in graph.children.values():
            wait_for(lambda child=child: len(addresses(child.pid)) >= 3)
            assert set(addresses(child.pid)) == {"0100007F"}


def test_fast_dds_s_type_lookup_which_can_crash_a_node_is_off():
    with ros_context():
        node = rclpy.create_node("plain")
        threads = [file.read_text() for file in Path("/proc/self/task").glob("*/comm")]
        node.destroy_node()
    assert any(name.startswith("dds.") for name in threads)
    assert not any(name.startswith("dds.tls") for name in threads)


def test_a_video_gives_a_target_for_its_frames_and_then_ends(tmp_path, namespace):
    video = write_video(tmp_path / "a b.mp4", [picture for picture, _ in approach(30, (640, 480))])
    targets = []
    with (
        ros_context(),
        Supervisor(describe({"source": str(video), "namespace": namespace})) as graph,
    ):
        node = rclpy.create_node("listener")
        node.create_subscription(
            topics.TARGET.type, f"/{namespace}/replay/glottis/target", targets.append, 100
        )
        wait_for(lambda: graph.ended() is not None, node)
        assert graph.ended() == 0
    assert sum(wire.read_target(message).centroid is not None for message in targets) >= 10


def test_another_driver_s_compressed_1080p_topic_is_cropped_and_a_killed_recording_opens(
    tmp_path, namespace
):
    values = {
        "source": "topic",
        "topic": "usb/compressed",
        "namespace": namespace,
        "record": str(tmp_path),
    }
    jpegs = [cv2.imencode(".jpg", on_monitor(picture))[1].tobytes() for picture, _ in approach(2)]
    targets = []
    with ros_context(), Supervisor(describe(values)) as graph:
        node = rclpy.create_node("driver", namespace=namespace)
        camera = node.create_publisher(CompressedImage, "usb/compressed", qos_profile_sensor_data)
        node.create_timer(
            0.05,
            lambda: camera.publish(CompressedImage(format="jpeg", data=jpegs[len(targets) % 2])),
        )
        node.create_subscription(topics.TARGET.type, topics.TARGET.name, targets.append, 10)
        wait_for(
            lambda: (
                len(targets) > 30 and sum(f.stat().st_size for f in tmp_path.rglob("*.db3")) > 4e7
            ),
            node,
        )
        graph.children["recorder"].kill()
    assert wire.read_target(targets[-1]).centroid
    sizes = {frame.pixels.shape[:2] for frame in read_bag(next(tmp_path.iterdir()))}
    assert list(sizes) == [pytest.approx((900, 900), abs=20)]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["up", "source:=/dev/video97"], "does not exist; set source"),
        (["node", "controller", "--ros-args", "-p", "stale_s:=9"], "between 0.05 and 0.25"),
        (["node", "controller", "--ros-args", "-p", "stale:=0.1"], "did you mean 'stale_s'"),
        (["node", "actuator"], "needs a calibration"),
    ],
)
def test_bad_input_ends_with_one_sentence(arguments, cause):
    result = subprocess.run(
        [*COMMAND, *arguments], capture_output=True, text=True, timeout=60, check=False
    )
    (complaint,) = [line for line in result.stderr.splitlines() if not line.startswith("[INFO]")]
    assert result.returncode == 1
    assert cause in complaint


def test_a_silent_image_topic_is_named(namespace):
    command = [*COMMAND, "up", "source:=topic", "topic:=usb/image", f"namespace:={namespace}"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as up:
        complaint = next(line for line in up.stderr if "[ERROR]" in line)
        up.terminate()
        up.stderr.read()
    assert f"Nobody publishes /{namespace}/usb/image" in complaint


def test_the_example_driver_steers_in_place_of_ours(tmp_path):
    save_robot(replace(load_robot(SIM_ROBOT), actuator="external"), tmp_path / "robot.yaml")
    with harness({"robot": str(tmp_path / "robot.yaml")}) as rig:
        example = Path(__file__).parents[1] / "examples" / "external_driver.py"
        command = [
            sys.executable,
            example,
            rig.settings.port,
            "--ros-args",
            "-r",
            f"__ns:={rig.get_namespace()}",
        ]
        with subprocess.Popen(command) as driver:
            try:
                rig.engage()
                rig.run_until(lambda: rig.decision.instruction is Instruction.ADVANCE)
                assert abs(rig.positions_rad[0]) > 0.3
                rig.hold("release")
                rig.run_until(lambda: not rig.world.chain.torque_on)
            finally:
                driver.terminate()


def test_a_wired_pedal_steers_and_unplugging_it_releases(tmp_path):
    os.mkfifo(device := tmp_path / "event0")
    kernel = os.open(device, os.O_RDWR)
    buttons = Buttons(device=str(device), pedal=48, arm=30)
    save_robot(replace(load_robot(SIM_ROBOT), buttons=buttons), tmp_path / "robot.yaml")
    with harness({"robot": str(tmp_path / "robot.yaml")}) as rig:
        rig.destroy_publisher(rig._pedal)
        rig.controls = None

        def key(code, value):
            os.write(kernel, evdev.EVENT.pack(0, 0, evdev.EV_KEY, code, value))
            rig.run_for(0.2)

        rig.run_until(lambda: rig.answered_s)
        rig.run_until(lambda: rig.gate.mode.is_armed or key(30, 1) or key(30, 0))
        key(48, 1)
        rig.run_until(lambda: rig.gate.pedal and abs(rig.positions_rad[0]) > 0.1)
        os.close(kernel)
        rig.run_until(lambda: not rig.gate.pedal)
