import json
import math
from dataclasses import replace

import cv2
import pytest
from samples import centroid_of, larynx

from larynx_nav.control.status import Decision, Instruction, State
from larynx_nav.robot import JOINTS
from larynx_nav.sim.mechanics import Mechanics
from larynx_nav.sim.operator import Operator
from larynx_nav.sim.referee import Referee
from larynx_nav.sim.rig import Rig
from larynx_nav.sim.scenes import AirwayScene
from larynx_nav.sim.trials import BENCH_AIRWAY, FRAME_PX, Trial, calibrate
from larynx_nav.sim.world import Start, World


@pytest.mark.parametrize("seed", range(6))
def test_hand_eye_recovers_what_the_simulator_hid(detector, seed):
    mechanics = Trial.drawn(seed).mechanics
    found, truth = calibrate(mechanics, detector).hand_eye, mechanics.truth
    assert abs(
        math.remainder(found.camera_roll_rad - truth.camera_roll_rad, math.tau)
    ) < math.radians(3)
    assert found.mirrored == truth.mirrored
    assert found.delay_s == pytest.approx(truth.delay_s, abs=0.04)
    for measured, real in zip(found.tendons, truth.tendons, strict=True):
        assert measured.backlash_rad == pytest.approx(real.backlash_rad, abs=math.radians(3))
    error = max(abs(m.gain / r.gain - 1) for m, r in zip(found.tendons, truth.tendons, strict=True))
    assert error <= 0.1


def test_simulate_succeeds_with_every_kinematics(cli, tmp_path):
    plot = tmp_path / "plot.png"
    status, output, _ = cli("simulate", "--runs", 3, "--baseline", 2, "--json", "--plot", plot)
    assert cv2.imread(str(plot)) is not None
    summary = json.loads(output)
    assert (status, summary["runs"], summary["succeeded"], summary["unsafe"]) == (0, 3, 3, 0)
    assert list(summary["parts"]) == [*JOINTS, "proportional 2/s"]
    assert 0 < summary["time_s"]["median"] <= summary["time_s"]["p95"] <= summary["time_s"]["max"]


def test_a_photo_s_target_is_only_for_scoring(cli, tmp_path):
    picture, mask = larynx()
    cv2.imwrite(str(photo := tmp_path / "photo.png"), picture)
    command = ("simulate", "--runs", 1, "--json", "--photo", photo, "--target")
    right = json.loads(cli(*command, "{},{}".format(*centroid_of(mask)))[1])
    wrong = json.loads(cli(*command, f"{centroid_of(mask)[0] + 70},{200}")[1])
    assert (right["succeeded"], right["unsafe"], wrong["succeeded"], wrong["unsafe"]) == (
        1,
        0,
        0,
        1,
    )


def world_at(off_deg, mechanics):
    return World(
        AirwayScene(BENCH_AIRWAY), mechanics, Start(50, math.radians(off_deg), 0.8), FRAME_PX
    )


@pytest.mark.parametrize("off_deg", [0, 12])
def test_the_referee_notices_blind_advancing(off_deg):
    referee = Referee(world := world_at(off_deg, Mechanics.typical("bend")))
    while not referee.finished:
        world.advance(0.02, feed_mm_s=20)
        referee.watch(
            Decision(State.STEERING, "", Instruction.ADVANCE) if world.position_mm[2] < 0 else None,
            True,
        )
    assert (referee.outcome.succeeded, referee.outcome.unsafe is None) == (not off_deg, not off_deg)


@pytest.mark.parametrize("kinematics", ["bend_roll", "bend_bend"])
@pytest.mark.parametrize("wrong", ["mirrored", "slipping"])
def test_a_mirrored_or_slipping_tip_stops_within_15_degrees(detector, kinematics, wrong):
    mechanics = Mechanics.typical(kinematics)
    truth = mechanics.truth
    robot = replace(mechanics.robot(), hand_eye=truth)
    slipping = tuple(replace(tendon, gain=0.0) for tendon in truth.tendons)
    truth = (
        replace(truth, mirrored=True) if wrong == "mirrored" else replace(truth, tendons=slipping)
    )
    rig = Rig(world_at(25, replace(mechanics, truth=truth)), robot, detector, Operator(0))
    while rig.world.time_s < 6 and rig.decision.state is not State.FAULT:
        rig.step()
    assert "did not follow" in rig.decision.reason
    bend, tendon = robot.joints[0], robot.hand_eye.tendons[0]
    free_rad = tendon.backlash_rad + tendon.dead_zone_rad + bend.max_rate_rad_s * truth.delay_s
    assert (abs(rig.world.chain.servos[0].position_rad) - free_rad) * tendon.gain < math.radians(15)
