import math
from dataclasses import replace

import pytest
from bench_top import STEP_S, BenchTop, target_at
from hypothesis import given, settings
from hypothesis import strategies as st

from larynx_nav.control.controller import Controller
from larynx_nav.control.controls import Controls
from larynx_nav.control.guide import Guide
from larynx_nav.control.lateness import Lateness
from larynx_nav.control.status import Instruction, Mode, State
from larynx_nav.errors import LarynxNavError
from larynx_nav.parameters import ControllerSettings
from larynx_nav.robot import JOINTS, Buttons
from larynx_nav.target import Sight, Target

RIGHT, AHEAD = target_at(0.15), target_at(0)


def test_a_pedal_found_held_at_arming_must_be_pressed_afresh():
    bench = BenchTop()
    bench.target = RIGHT
    for buttons in ((), ("pedal",), ("pedal", "arm"), ("pedal",)):
        decision = bench.hold(*buttons, for_s=0.2)
    assert (decision.state, bench.positions) == (State.READY, [0, 0])
    assert "afresh" in decision.reason
    bench.hold()
    assert bench.hold("pedal", for_s=0.2).state is State.STEERING
    assert bench.positions[1] > 0.05


def test_a_silent_pedal_is_released_and_does_not_come_back_by_itself():
    bench = BenchTop().engage()
    bench.hold("pedal", stick=(1, 0), for_s=0.2)
    held, bench.controls = bench.controls, None
    assert "silent" in bench.run(0.2).reason
    bench.controls = held
    assert bench.is_still()


def test_one_engagement_has_a_maximum_length():
    assert "stuck" in BenchTop().engage().run(10.1).reason


@pytest.mark.parametrize("target", [RIGHT, Target(), Target(Sight.BLURRED), Target(Sight.DARK)])
def test_the_stick_wins_and_needs_no_target(target):
    bench = BenchTop().engage(target)
    assert bench.hold("pedal", stick=(-1, 1), for_s=0.5).state is State.MANUAL
    assert bench.positions[0] > 0.2 > -0.2 > bench.positions[1]


@pytest.mark.parametrize(
    ("target", "reason"),
    [
        (Target(), "no glottis"),
        (Target(Sight.UNCONFIRMED), "confirming"),
        (Target(Sight.DARK), "dark"),
        (Target(Sight.BLURRED), "blurred"),
        (replace(RIGHT, frozen=True), "frozen"),
        (None, "no fresh frame"),
    ],
)
def test_it_holds_and_says_why(target, reason):
    bench = BenchTop().engage(RIGHT)
    bench.target = target
    decision = bench.run(0.22)
    assert (decision.state, decision.instruction) == (State.HOLDING, Instruction.HOLD)
    assert reason in decision.reason
    assert bench.is_still()


def test_a_box_alone_is_followed_for_a_while_and_never_advanced_on():
    bench = BenchTop().engage(target_at(0.02, sight=Sight.SHUT))
    bench.run(0.2)
    bench.target = target_at(0, sight=Sight.SHUT)
    assert (bench.run(1).state, bench.decision.instruction) == (State.STEERING, Instruction.HOLD)
    assert bench.positions[1] > 0
    assert bench.run(1).reason == "the folds stay shut"


def test_a_speck_of_mask_on_closed_folds_is_not_chased_but_a_steady_slit_is_followed():
    speck = replace(AHEAD, centroid=RIGHT.centroid, opening_rad=0.02)
    bench = BenchTop().engage(AHEAD)
    bench.target = speck
    assert bench.run(2.1).reason == "the folds stay shut"
    assert bench.positions == pytest.approx([0, 0], abs=0.01)
    bench = BenchTop().engage(speck)
    assert bench.run(0.2).instruction is Instruction.HOLD
    assert bench.positions[1] > 0.05


def test_an_opening_that_narrows_but_stays_wide_is_aimed_at_and_not_its_box():
    bench = BenchTop().engage(replace(AHEAD, opening_rad=0.6 * AHEAD.size_rad))
    bench.target = replace(AHEAD, box=RIGHT.box, opening_rad=0.25 * AHEAD.size_rad)
    assert bench.run(0.5).instruction is Instruction.HOLD
    assert bench.positions == pytest.approx([0, 0], abs=0.01)


def test_shut_folds_that_overflow_the_picture_are_not_steered_at():
    bench = BenchTop().engage(target_at(0.3, sight=Sight.SHUT, size_rad=1.6))
    assert bench.run(0.5).reason == "the folds are not open"
    assert bench.positions == [0, 0]


@pytest.mark.parametrize("flickers", [False, True])
def test_a_mask_that_comes_and_goes_does_not_hide_a_picture_that_does_not_follow(flickers):
    shut = target_at(0.5, sight=Sight.SHUT)
    bench = BenchTop().engage(shut)
    for _ in range(3):
        bench.target = target_at(0.5) if flickers else shut
        bench.run(0.26)
        bench.target = shut
        bench.run(STEP_S)
    assert "did not follow" in bench.decision.reason


def test_advance_needs_alignment_on_an_open_glottis_and_expires():
    bench = BenchTop().engage(AHEAD)
    assert bench.decision.instruction is Instruction.ADVANCE
    for target in (RIGHT, replace(AHEAD, opening_rad=0.02), target_at(0, sight=Sight.SHUT), None):
        bench = BenchTop().engage(AHEAD)
        bench.target = target
        assert bench.run(0.22).instruction is Instruction.HOLD


def test_close_up_an_error_that_forbids_advancing_is_always_corrected():
    close = target_at(0, size_rad=2.0)
    bench = BenchTop().engage(target_at(0.09 * close.opening_rad, size_rad=2.0))
    assert bench.run(0.2).reason == "aiming"
    assert bench.positions[1] > 0.02


def test_closing_folds_end_advance_before_they_are_shut():
    bench = BenchTop().engage(AHEAD)
    bench.target = replace(AHEAD, opening_rad=AHEAD.opening_rad / 2)
    assert bench.run(STEP_S).reason == "the folds are not open"
    bench.target = AHEAD
    assert bench.run(0.1).instruction is Instruction.HOLD
    assert bench.run(0.2).instruction is Instruction.ADVANCE


def test_distant_folds_that_have_shut_must_open_nearly_as_wide_again():
    bench = BenchTop().engage(AHEAD)
    bench.target = replace(AHEAD, opening_rad=0.3 * AHEAD.opening_rad)
    bench.run(0.1)
    bench.target = replace(AHEAD, opening_rad=0.7 * AHEAD.opening_rad)  # a mask on dark folds
    assert {bench.run(0.1).instruction for _ in range(20)} == {Instruction.HOLD}
    bench.target = replace(AHEAD, opening_rad=0.85 * AHEAD.opening_rad)
    assert bench.run(0.3).instruction is Instruction.ADVANCE


def test_a_large_target_that_vanishes_stops_steering_until_the_operator_acts():
    bench = BenchTop().engage(target_at(0, size_rad=1.2))
    with pytest.raises(LarynxNavError, match="nothing to confirm"):
        bench.controller.confirm_passage()
    bench.target = Target()
    assert bench.run(0.2).state is State.PASSAGE_SUSPECTED
    bench.target = RIGHT
    assert bench.is_still()
    assert bench.hold("pedal", "confirm").state is State.PASSAGE_CONFIRMED
    assert bench.is_still()
    assert bench.engage().decision.state is State.STEERING


def test_a_picture_that_does_not_follow_the_servos_is_a_fault_within_15_degrees():
    bench = BenchTop().engage(target_at(0.5))
    assert "did not follow" in bench.run(2).reason
    tendon, joint = bench.robot.hand_eye.tendons[1], bench.robot.joints[1]
    free_rad = tendon.backlash_rad + tendon.dead_zone_rad + joint.max_rate_rad_s * 0.06
    assert (bench.positions[1] - free_rad) * tendon.gain < math.radians(15)


def test_a_one_plane_scope_tells_the_operator_which_way_to_roll():
    assert (
        BenchTop("bend").engage(target_at(0.2, -0.2)).decision.instruction is Instruction.ROLL_RIGHT
    )
    decision = BenchTop("bend").engage(target_at(0.2, 0.2)).decision
    assert decision.instruction is Instruction.ROLL_LEFT
    assert decision.roll_rad == pytest.approx(-math.pi / 4, abs=0.3)


FAULTS = {
    "commands stopped": lambda bench: setattr(bench, "commanding", False),
    "finite position": lambda bench: setattr(bench, "rogue", (math.nan, 0.0)),
    "not finite": lambda bench: setattr(bench, "target", Target(Sight.INVALID)),
    "stick's position": lambda bench: bench.hold("pedal", stick=(math.nan, 0)),
    "check the camera": lambda bench: setattr(bench, "target", None),
    "restarted; check its power": lambda bench: bench.chain.servos[1].reboot(),
    "overload": lambda bench: bench.chain.servos[0].shut_down(0x20),
    "does not answer": lambda bench: setattr(
        bench.chain, "answer", lambda data: b"\xff\xff\xfd\x00z"
    ),
    "blockage": lambda bench: setattr(bench.chain.servos[1], "blocked", True),
    "outside its calibrated": lambda bench: bench.chain.servos[0].turn_by_hand(1.8),
    "controller restarted": lambda bench: setattr(
        bench, "controller", Controller(bench.robot, ControllerSettings())
    ),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_fault_stops_the_tip_names_its_cause_and_latches(cause):
    bench = BenchTop().engage()
    bench.hold("pedal", stick=(1, 0), for_s=0.1)
    FAULTS[cause](bench)
    assert cause in bench.run(1.1).reason
    bench.commanding, bench.rogue, bench.target = True, (0.0, 0.0), RIGHT
    bench.hold()
    assert bench.hold("pedal").state is State.FAULT
    assert bench.is_still()


def test_a_fresh_arm_clears_a_fault_but_not_outside_the_calibrated_range():
    bench = BenchTop().engage()
    bench.chain.servos[0].reboot()
    assert bench.run(0.1).state is State.FAULT
    assert bench.engage(RIGHT).decision.state is State.STEERING
    bench.hold("release")
    bench.chain.servos[0].turn_by_hand(math.tau)
    assert "outside its calibrated" in bench.engage().decision.reason
    assert not bench.chain.torque_on


def test_straighten_is_slow_needs_the_pedal_and_ends_with_torque_off():
    bench = BenchTop().engage()
    bench.hold("pedal", stick=(1, 1), for_s=0.6)
    bench.hold("straighten")
    assert bench.is_still()
    bent = bench.positions[0]
    bench.hold("pedal", for_s=0.5)
    assert 0 < bent - bench.positions[0] < 0.35 * 0.5 * bench.robot.joints[0].max_rate_rad_s
    assert bench.run(3).state is State.DISARMED
    assert not bench.chain.torque_on
    assert bench.positions == pytest.approx([0, 0], abs=0.03)


def test_release_needs_no_pedal():
    bench = BenchTop().engage()
    bench.hold()
    assert bench.chain.torque_on
    bench.hold("release", for_s=STEP_S)
    assert not bench.chain.torque_on


buttons = st.sets(
    st.sampled_from(["pedal", "pedal", "arm", "straighten", "confirm", "release"]), max_size=2
)
unit = st.floats(-1, 1)
events = st.one_of(
    st.tuples(
        st.just("controls"), st.builds(Controls, buttons.map(frozenset), st.tuples(unit, unit))
    ),
    st.tuples(
        st.just("controls"), st.sampled_from([None, Controls(), Controls(frozenset({"pedal"}))])
    ),
    st.tuples(
        st.just("target"),
        st.none() | st.builds(target_at, unit, unit, st.sampled_from([Sight.OPEN, Sight.SHUT])),
    ),
    st.tuples(st.just("rogue"), st.none() | st.tuples(st.floats(), st.floats(-9, 9))),
    st.tuples(st.just("commanding"), st.booleans()),
)


@settings(max_examples=150)
@given(
    st.sampled_from(list(JOINTS)),
    st.booleans(),
    st.lists(st.tuples(events, st.integers(1, 25)), max_size=14),
)
def test_whatever_happens_nothing_moves_without_arm_and_pedal_or_past_a_limit(
    kinematics, engaged, script
):
    bench = BenchTop(kinematics)
    armed, allowed_s = engaged, 0.0
    if engaged:
        allowed_s = bench.engage().now_s
    for (name, value), steps in script:
        setattr(bench, name, value)
        for _ in range(steps):
            down = bench.controls.down if bench.controls else ()
            armed = (armed or "arm" in down) and "release" not in down
            if armed and "pedal" in down:
                allowed_s = bench.now_s
            before, commanded = bench.positions, bench.controller.command
            bench.run(STEP_S)
            for joint, old, new in zip(bench.robot.joints, before, bench.positions, strict=True):
                assert joint.min_rad <= new <= joint.max_rad
                assert abs(new - old) <= 1.3 * joint.max_rate_rad_s * STEP_S
                assert abs(new - old) < 5e-4 or bench.now_s - allowed_s < 0.3
            assert all(j.clamp(c) == c for j, c in zip(bench.robot.joints, commanded, strict=False))
            if bench.decision.instruction is Instruction.ADVANCE:
                assert bench.gate.status(bench.now_s).mode in (Mode.ENGAGED, Mode.FAULT)


def test_without_a_robot_the_operator_is_guided():
    guide = Guide(ControllerSettings())
    seen = []
    for number, target in enumerate([Target(), RIGHT, target_at(0, size_rad=1.2), Target()]):
        guide.on_target(target, number / 10)
        seen.append(guide.tick(number / 10).instruction.value)
    assert seen == ["hold", "aim", "advance", "check position"]
    assert guide.tick(1).reason == "no fresh frame"


@pytest.mark.parametrize("offset_s", [-1.5, 0.0, 0.9])
def test_a_driver_s_clock_offset_is_not_lateness_but_a_backlog_is(offset_s):
    lateness = Lateness()
    assert [lateness.excess_s(offset_s + age_s) for age_s in (0, 0, 0.5)] == pytest.approx(
        [0, 0, 0.5]
    )


def test_a_joy_message_with_too_few_buttons_is_a_released_pedal():
    assert Controls.from_joy([], [], Buttons()) == Controls()
    assert Controls.from_joy([1, 0, 1], [1.0, 0.1], Buttons()) == Controls(
        frozenset({"pedal", "straighten"}), (-1, 0)
    )


def test_a_glottis_that_overflows_the_picture_stops_the_tip_without_a_fault():
    bench = BenchTop().engage(target_at(0.15, size_rad=1.6))
    assert bench.run(4).state is State.STEERING
    assert "too close to aim" in bench.decision.reason
    assert 0 < bench.positions[1] < 0.5
    assert bench.is_still()
