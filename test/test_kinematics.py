import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from larynx_nav.control.hand_eye import _seen_from_tip
from larynx_nav.control.kinematics import Linkage, angles_towards, orientation
from larynx_nav.geometry import angle_between_rad, bearing_rad, turned_towards
from larynx_nav.robot import JOINTS, Tendon

angles = st.floats(-0.9, 0.9)
tendons = st.builds(Tendon, st.floats(0.5, 2), st.floats(0, 0.3), st.floats(0, 0.2))


@given(angles, angles)
def test_a_bearing_undoes_a_turn(x_rad, y_rad):
    assert bearing_rad(turned_towards(x_rad, y_rad)[:, 2]) == pytest.approx(
        (x_rad, y_rad), abs=1e-7
    )


@given(st.sampled_from(["bend_roll", "bend_bend"]), angles, angles, angles, st.floats(-1.7, 1.7))
def test_two_joints_can_point_anywhere(kinematics, x_rad, y_rad, bend_rad, roll_rad):
    direction = turned_towards(x_rad, y_rad)[:, 2]
    wanted = angles_towards(kinematics, direction, (bend_rad, roll_rad), (-1.7, 1.7))
    assert angle_between_rad(orientation(kinematics, wanted)[:, 2], direction) < math.radians(0.5)
    assert abs(wanted[1]) <= 1.7


def test_a_target_dead_ahead_does_not_spin_the_shaft():
    assert angles_towards("bend_roll", np.array([0.002, 0, 1]), (0.3, 1.0), (-3, 3))[1] == 1.0


@given(tendons, st.lists(angles.filter(lambda angle: abs(angle) > 1e-6), min_size=1, max_size=6))
def test_slack_is_taken_up_from_wherever_the_tendon_is(tendon, wishes_rad):
    linkage = Linkage(tendon)
    for wish_rad in wishes_rad:
        assert linkage.follow(linkage.servo_for(wish_rad)) == pytest.approx(wish_rad, abs=1e-9)


@given(st.sampled_from(list(JOINTS)), angles, angles, angles)
def test_the_calibration_s_batch_form_matches_the_kinematics(kinematics, first, second, x_rad):
    direction = turned_towards(x_rad, 0.2)[:, 2]
    batch = _seen_from_tip(kinematics, np.array([[first, second]]), direction)
    assert batch[0] == pytest.approx(
        orientation(kinematics, (first, second)).T @ direction, abs=1e-7
    )
