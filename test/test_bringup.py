import itertools
import os
import shutil
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from samples import COMMAND

from larynx_nav.bringup import servos
from larynx_nav.errors import LarynxNavError
from larynx_nav.frames.optics import Optics, load_camera_info
from larynx_nav.hardware import evdev
from larynx_nav.hardware import registers as table
from larynx_nav.hardware.bus import open_port
from larynx_nav.robot import load_robot
from larynx_nav.shipped import SIM_ROBOT
from larynx_nav.sim.servos import ServoChain
from larynx_nav.sim.terminal import ServoTerminal


@pytest.fixture(autouse=True)
def quick_scan(monkeypatch):
    monkeypatch.setattr("larynx_nav.hardware.bus.SCAN_S", 0.1)


def test_servos_are_told_apart_by_which_one_moves():
    chain = ServoChain([7, 3])
    ends_rad = {"bend": (0, {1: -0.9, 0: 0.1, -1: 0.6}), "roll": (1, {1: 2.0, 0: 0.0, -1: -2.0})}

    def ask(prompt, joint, way):
        for name, (index, ends) in ends_rad.items():
            chain.servos[index].turn_by_hand(ends[way * (name == joint)])

    with closing(ServoTerminal(chain)) as terminal, open_port(terminal.path, 57600) as port:
        bend, roll = servos.measure(port, "/dev/ttyUSB0", "bend_roll", ask).joints
        with pytest.raises(LarynxNavError, match="No servo moved"):
            servos.measure(port, "/dev/ttyUSB0", "bend", lambda *_: None)
    assert (bend.servo_id, bend.neutral_ticks, roll.servo_id) == (7, 2113, 3)
    assert (bend.min_rad, bend.max_rad) == pytest.approx((-0.9, 0.45), abs=0.003)
    assert not chain.torque_on


def test_a_new_servo_can_be_renumbered():
    chain = ServoChain([1])
    with closing(ServoTerminal(chain)) as terminal, open_port(terminal.path, 57600) as port:
        servos.set_id(port, 2)
    assert chain.servos[0][table.ID] == 2


def test_the_whole_bring_up_can_be_rehearsed(cli, tmp_path):
    pytest.importorskip("rclpy")
    path, graph = tmp_path / "robot.yaml", ["source:=sim", f"namespace:=test_{os.getpid()}"]
    assert (
        cli("calibrate", "servos", "--port", "sim", "--kinematics", "bend", "--out", path)[0] == 0
    )
    status, output, _ = cli("doctor", "source:=sim", f"robot:={path}")
    assert status == 1
    assert "FAIL hand-eye" in output
    assert "ok   servos" in output
    assert cli("calibrate", "hand-eye", *graph, f"robot:={path}")[0] == 0
    assert load_robot(path).hand_eye.camera_roll_rad == pytest.approx(0.4, abs=0.05)
    assert "FAIL hand-eye" not in cli("doctor", "source:=sim", f"robot:={path}")[1]


def test_doctor_gives_a_fix_for_each_fault(cli, tmp_path):
    text = SIM_ROBOT.read_text().replace("port: simulated", f"port: {tmp_path}/ttyUSB0")
    (tmp_path / "robot.yaml").write_text(text.replace("device: ''", f"device: {tmp_path}/pedal"))
    (tmp_path / "model.onnx").write_text("half a model")
    status, output, _ = cli(
        "doctor", "source:=97", f"robot:={tmp_path}/robot.yaml", f"model:={tmp_path}/model.onnx"
    )
    failed = {line[5:15].strip(): line for line in output.splitlines() if line.startswith("FAIL")}
    assert status == 1
    assert all("; " in failed[part] for part in ("camera", "back end", "servos", "pedal"))


def test_a_chessboard_gives_the_lens(cli, tmp_path):
    assert cli("calibrate", "scope", "sim", "--out", tmp_path / "lens.yaml")[0] == 0
    found, truth = load_camera_info(tmp_path / "lens.yaml"), Optics.from_fov(400, 400, 100)
    assert found.ray(300, 120) == pytest.approx(truth.ray(300, 120), abs=0.01)
    assert "exists already" in cli("calibrate", "scope", "sim", "--out", tmp_path / "lens.yaml")[2]


def test_a_foot_switch_counts_as_released_when_unplugged_or_unsure(tmp_path):
    os.mkfifo(path := tmp_path / "event0")
    with closing(evdev.InputDevice(str(path))) as device:
        with path.open("wb", buffering=0) as kernel:

            def after(kind, code, value):
                kernel.write(evdev.EVENT.pack(0, 0, kind, code, value))
                assert device.poll()
                return device.buttons[48]

            assert after(evdev.EV_KEY, 48, evdev.KEY_REPEAT) == 0  # held since before we opened it
            assert after(evdev.EV_KEY, 48, 1) == after(evdev.EV_KEY, 48, evdev.KEY_REPEAT) == 1
            assert after(evdev.EV_SYN, evdev.SYN_DROPPED, 0) == 0
            assert after(evdev.EV_KEY, 48, 1) == 1
        assert not device.poll()
        assert not any(device.buttons)


def test_a_one_button_switch_is_learnt_as_the_pedal(cli, tmp_path, monkeypatch):
    os.mkfifo(path := tmp_path / "event0")
    robot = Path(shutil.copy(SIM_ROBOT, tmp_path))
    values = itertools.cycle((1, 0))
    with path.open("r+b", buffering=0) as kernel:

        def foot(readers, *_):
            kernel.write(evdev.EVENT.pack(0, 0, evdev.EV_KEY, 48, next(values)))
            return readers, [], []

        monkeypatch.setattr(evdev.select, "select", foot)
        assert cli("calibrate", "pedal", path, "--robot", robot)[0] == 0
    buttons = load_robot(robot).buttons
    assert (buttons.device, buttons.pedal, buttons.arm) == (str(path), 48, 766)


def test_a_numpy_that_the_system_s_opencv_cannot_use_is_named(tmp_path):
    (tmp_path / "cv2.py").write_text("raise ImportError('numpy.core.multiarray failed to import')")
    environment = {**os.environ, "PYTHONPATH": str(tmp_path)}
    result = subprocess.run([*COMMAND, "doctor"], env=environment, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (1, "")
    assert "uninstall pip's numpy" in result.stdout
