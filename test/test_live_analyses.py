"""The angle and vessel nodes, the 3D view and the journal, in the running graph."""

import json
import math

import numpy as np
import pytest
from samples import drawn_vessels, lines

pytest.importorskip("rclpy")
from larynx_nav import wire
from larynx_nav.control.status import Instruction, State
from larynx_nav.frames.encodings import to_bgr
from larynx_nav.nodes import topics
from larynx_nav.nodes.harness import harness
from larynx_nav.nodes.scene3d import transform
from larynx_nav.overlay.pose import TipPose
from larynx_nav.robot import load_robot
from larynx_nav.shipped import SIM_ROBOT


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bags")
    # The analyses get only idle time, and drawing at 30 Hz can leave two slow cores none.
    with harness({"record": str(folder)}, {"simulator": {"start_deg": 15, "rate_hz": 15}}) as rig:
        rig.folder = folder
        rig.run_until(lambda: rig.answered_s)
        yield rig


@pytest.fixture
def rig(running):
    live = running.spoil
    yield running
    running.spoil = live


def takers(rig):
    listeners = rig.get_subscriptions_info_by_topic(rig.resolve_topic_name(topics.IMAGE.name))
    return {listener.node_name for listener in listeners} & {"aga", "vessels"}


def test_a_call_analyses_the_next_frame_and_an_idle_node_takes_none(rig):
    assert not takers(rig)
    before_s = rig.sent_s[-1]
    response = rig.call("aga/analyse")
    answer = json.loads(response.message)
    stamp_s = answer["stamp"]["sec"] + answer["stamp"]["nanosec"] / 1e9
    assert (response.success, stamp_s in rig.sent_s, stamp_s > before_s) == (True, True, True)
    assert 15 < answer["angle_deg"] < 60
    rig.run_until(lambda: not takers(rig))


def test_streaming_gives_results_and_pictures_until_it_is_turned_off(rig):
    looped = drawn_vessels("looped", size_px=(400, 400))
    rig.spoil = lambda _: looped
    results, pictures = [], []
    rig.listen(topics.VESSELS_RESULT, results.append)
    rig.listen(topics.VESSELS_IMAGE, pictures.append)
    assert rig.call("vessels/stream", data=True).success
    rig.run_until(lambda: len(results) > 1 and pictures)
    values = {pair.key: json.loads(pair.value) for pair in results[-1].status[0].values}
    assert (len(values["features"]), values["pattern"]) == (24, "very disorder")
    assert wire.stamp_s(results[-1]) in rig.sent_s
    assert to_bgr(pictures[-1]).shape[1] == 640
    assert rig.call("vessels/stream", data=False).success
    rig.run_until(lambda: not takers(rig))


def test_a_call_without_frames_is_refused(rig):
    rig.spoil = lambda _: None
    rig.run_for(0.3)
    response = rig.call("vessels/analyse")
    assert (response.success, "No frame came" in response.message) == (False, True)


def test_the_markers_show_the_tip_on_the_target_s_ray(rig):
    drawn = []
    rig.listen(topics.MARKERS, drawn.append)
    rig.engage()

    def ends():
        points = {m.ns: m.points[-1] for m in drawn[-1].markers if m.points} if drawn else {}
        return {name: (p.x, p.y, p.z) for name, p in points.items()}

    rig.run_until(lambda: rig.decision.instruction is Instruction.ADVANCE)
    rig.run_until(
        lambda: "target" in ends() and math.dist(ends()["target"], ends()["axis"]) < 0.004
    )
    x, y, z = ends()["axis"]
    assert math.degrees(math.atan2(math.hypot(x, y), z)) == pytest.approx(15, abs=5)


def test_the_transform_is_the_tip_s_pose(rig):
    from scipy.spatial.transform import Rotation

    pose = TipPose(load_robot(SIM_ROBOT))
    pose.follow((0.7, -1.2))
    turn = transform(pose, rig.now()).transform.rotation
    assert np.allclose(
        Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]).as_matrix(), pose.optical
    )


def test_the_recording_replays_exactly_and_reports_overrides_and_faults(rig, cli, tmp_path):
    rig.engage(stick=(0.0, 0.2))
    rig.run_until(lambda: rig.decision.state is State.MANUAL)
    rig.spoil = lambda _: None
    rig.run_until(lambda: rig.decision.state is State.FAULT)
    rig.run_for(0.5)
    rig.nodes.children["recorder"].kill()
    rig.nodes.children["recorder"].wait()
    status, output, _ = cli("replay", rig.folder)
    (result,) = lines(output)
    assert (status, result["differing"], result["ticks"] > 50) == (0, 0, True)
    assert cli("report", rig.folder, "--out", tmp_path / "r.html")[0] == 0
    last = (tmp_path / "r.csv").read_text().splitlines()[-1].split(",")
    assert (int(last[8]) >= 1, last[9], "no fresh frame" in last[12]) == (True, "1", True)

    setup = next(rig.folder.glob("*/setup.json"))
    setup.write_text(setup.read_text().replace('"journal"', '"stale_s": 0.25, "journal"'))
    status, output, _ = cli("replay", rig.folder)
    assert (status, lines(output)[0]["differing"] > 0) == (1, True)
