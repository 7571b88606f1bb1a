import dataclasses

import pytest

from larynx_nav.errors import LarynxNavError
from larynx_nav.graph import describe, refuse_misspelt
from larynx_nav.parameters import NODES, ControllerSettings
from larynx_nav.robot import load_robot, save_robot
from larynx_nav.settings import build
from larynx_nav.shipped import CONFIG, SIM_ROBOT

ROBOT = """\
kinematics: bend
port: /dev/ttyUSB0
joints:
  - {name: bend, servo_id: 1, neutral_ticks: 2048, min_rad: -1, max_rad: 1.0}
hand_eye: {camera_roll_rad: 0, mirrored: no, delay_s: 5e-2, tendons: [{gain: 1}]}
"""


@pytest.fixture
def robot(tmp_path):
    (tmp_path / "robot.yaml").write_text(ROBOT)
    return tmp_path / "robot.yaml"


def nodes(**values):
    graph = describe({name: str(value) for name, value in values.items()})
    return graph.namespace, {process.name: process.parameters for process in graph.processes}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them_read_the_same(robot, encoding):
    clean = load_robot(robot)
    robot.write_bytes(ROBOT.replace("\n", "\r\n").encode(encoding))
    assert load_robot(robot) == clean
    assert (clean.hand_eye.delay_s, type(clean.joints[0].min_rad)) == (0.05, float)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("max_rad", "max_rads", "did you mean 'max_rad'"),
        ("1.0}", "90}", "between 0.05 and 3.1"),
        ("1.0}", "'1,0'}", "make it a number"),
        ("1.0}", ".nan}", "make it a number"),
        ("1.0}", "1.0, max_rad: 2}", "line 4: 'max_rad' is repeated"),
        ("2048", "100", "passes the servo's end"),
        (", min_rad: -1", "", "lacks 'min_rad'"),
        ("kinematics: bend", "kinematics: bend_roll", "needs the joints bend and roll"),
        ("  - ", "\t- ", "line 4"),
        ("port:", "version: 2\nport:", "'version'"),
        ("port: /dev/ttyUSB0", "port: !!python/name:os.system", "line 2"),
    ],
)
def test_a_wrong_robot_file_names_the_cause(robot, old, new, cause):
    robot.write_text(ROBOT.replace(old, new))
    with pytest.raises(LarynxNavError, match=cause):
        load_robot(robot)


def test_saving_keeps_the_file_that_it_replaces(robot):
    save_robot(load_robot(SIM_ROBOT), robot)
    assert load_robot(robot) == load_robot(SIM_ROBOT)
    assert robot.with_name("robot.old.yaml").read_text() == ROBOT


def test_every_number_has_bounds_that_hold_its_default():
    for kind in NODES.values():
        assert build(kind, dataclasses.asdict(kind()), "defaults") == kind()
        assert all(f.metadata["bounds"] for f in dataclasses.fields(kind) if f.type in (int, float))
    for value in (0, -1, 1e9, "inf", True):
        with pytest.raises(LarynxNavError):
            build(ControllerSettings, {"stale_s": value}, "the test")


def test_without_a_robot_there_is_no_actuator():
    namespace, found = nodes(params=CONFIG / "params.yaml")
    assert (namespace, sorted(found)) == (
        "/",
        ["aga", "camera", "controller", "glottis", "overlay", "vessels"],
    )
    assert (found["camera"]["source"], found["camera"]["rate_hz"]) == ("/dev/video0", 60.0)


def test_replay_and_simulation_run_apart_and_never_get_a_real_port(robot):
    namespace, found = nodes(source=robot.parent, robot=robot, namespace="lab")
    assert (namespace, found["overlay"]["banner"]) == ("/lab/replay", "REPLAY")
    assert "actuator" not in found
    namespace, found = nodes(source="sim")
    assert (namespace, found["overlay"]["banner"]) == ("/sim", "SIMULATION")
    with pytest.raises(LarynxNavError, match="describes a real rig"):
        nodes(source="sim", robot=robot)
    with pytest.raises(LarynxNavError, match="describes the simulator"):
        nodes(robot=SIM_ROBOT)
    robot.write_text("actuator:\n  ros__parameters: {simulated_port: /dev/ttyUSB0}")
    with pytest.raises(LarynxNavError, match="launch arguments decide"):
        nodes(source="sim", params=robot)


def test_nothing_starts_without_a_hand_eye_calibration(robot):
    robot.write_text(ROBOT.partition("hand_eye")[0])
    with pytest.raises(LarynxNavError, match="calibrate hand-eye"):
        nodes(robot=robot)


@pytest.mark.parametrize(
    ("argument", "cause"),
    [
        ("sorce:=sim", "did you mean 'source'"),
        ("source:=simm", "does not exist"),
        ("backend:=gpu", "choose one of auto"),
        ("rviz:=maybe", "true or false"),
        ("model:=none.onnx", "does not exist"),
        ("scope:=none.yaml", "Cannot read"),
        ("namespace:=a b", "letters, digits"),
    ],
)
def test_a_wrong_launch_argument_gets_one_sentence(cli, argument, cause):
    status, _, errors = cli("up", argument)
    assert (status, errors.count("\n")) == (1, 1)
    assert cause in errors


def test_the_launch_file_refuses_near_misses_and_lets_other_names_be():
    refuse_misspelt(["source", "use_sim_time", "ros_namespace_of_the_arm"])
    with pytest.raises(LarynxNavError, match="did you mean 'robot'"):
        refuse_misspelt(["robt"])
