import json
import math
import sys

import cv2
import numpy as np
import onnx
import onnxruntime
import pytest
from samples import centroid_of, larynx, on_monitor

from larynx_nav import GlottisDetector
from larynx_nav.control.watch import LEAST_OPENNESS
from larynx_nav.errors import LarynxNavError
from larynx_nav.geometry import turned_towards
from larynx_nav.glottis.opening import find_opening
from larynx_nav.glottis.stream import GlottisStream
from larynx_nav.glottis.tracker import Tracker
from larynx_nav.inference import onnx_runtime
from larynx_nav.shipped import GLOTTIS_MODEL
from larynx_nav.target import Sight, Target


@pytest.mark.parametrize("size_px", [(400, 400), (640, 480), (161, 203)])
def test_results_are_in_the_pixels_of_the_input(detector, size_px):
    picture, mask = larynx(size_px=size_px)
    result = detector(picture)
    assert math.dist(result.centroid, centroid_of(mask)) < 0.015 * size_px[0]
    assert result.mask.shape == mask.shape
    assert (result.mask & mask).sum() / ((result.mask > 0) | mask).sum() > 0.8
    x, y, width, height = cv2.boundingRect(mask)
    assert result.box == pytest.approx((x, y, x + width, y + height), abs=0.04 * size_px[0])


def test_heading_is_right_and_up(detector):
    right_deg, up_deg = detector(larynx(turn=(-0.35, 0.0), range_mm=60)[0]).heading_deg
    assert right_deg == pytest.approx(20, abs=2)
    assert up_deg == pytest.approx(2, abs=2)  # The box's centre is in front of the axis.
    assert detector(larynx(turn=(0.0, 0.35), range_mm=60)[0]).heading_deg[1] > 18


@pytest.mark.parametrize("range_mm", [15, 30, 45, 60])
def test_shut_folds_never_look_open_enough_to_advance_on(detector, range_mm):
    target = detector(larynx(range_mm=range_mm, opening_mm=0)[0]).target
    assert target.opening_rad <= LEAST_OPENNESS * target.size_rad


@pytest.mark.parametrize("range_mm", [60, 30])
def test_shut_folds_give_a_box_and_no_mask(detector, range_mm):
    result = detector(larynx((0, 0), range_mm, opening_mm=0)[0])
    assert result.found
    assert result.centroid is None
    assert not result.mask.any()


@pytest.mark.parametrize(
    ("picture", "reason"),
    [
        (np.zeros((400, 400, 3), np.uint8), "dark"),
        (np.full((400, 400, 3), (40, 50, 220), np.uint8), "blurred"),
        (np.full((1, 2, 3), 255, np.uint8), "blurred"),
        (cv2.GaussianBlur(larynx()[0], (0, 0), 30), "blurred"),
        (larynx(range_mm=-10)[0], "no glottis"),
        (on_monitor(np.zeros((9, 9, 3), np.uint8)), "dark"),
    ],
)
def test_nothing_is_found_and_the_reason_is_given(detector, picture, reason):
    result = detector(picture)
    assert (result.found, result.box, result.centroid) == (False, None, None)
    assert reason in result.reason


@pytest.mark.parametrize("image", [None, np.zeros((8, 8), np.uint8), np.zeros((8, 8, 3))])
def test_other_arrays_are_refused(detector, image):
    with pytest.raises(LarynxNavError, match="BGR uint8"):
        detector(image)


def test_a_split_opening_is_aimed_at_inside_one_part():
    logits = np.full((96, 96), -5, np.float32)
    logits[30:60, 30:44] = logits[30:60, 52:64] = 5
    opening = find_opening(logits, (0.3, 0.3, 0.7, 0.65))
    assert logits[int(opening.y * 96), int(opening.x * 96)] > 0
    assert opening.clearance > 3 / 96
    assert find_opening(logits, (0.8, 0.8, 0.9, 0.9)) is None


def test_a_target_is_confirmed_over_frames_and_again_after_a_jump():
    def at(angle_rad):
        return Target(Sight.SHUT, box=tuple(turned_towards(angle_rad, 0)[:, 2]), size_rad=0.3)

    tracker, none = Tracker(), Target()
    frames = [at(0), none, at(0), at(0.02), at(0.04), none, at(0.05), at(0.5), at(0.5), at(0.5)]
    frames += [none, none, none, at(0.5)]
    assert [n for n, target in enumerate(frames) if tracker.confirms(target)] == [4, 6, 9]


def test_a_jump_in_time_needs_confirming_again(detector):
    stream, view = GlottisStream(detector, 3), detector.view(larynx()[0])
    stamps_s = [5.0, 5.03, 5.06, 0.0, 0.03, 0.06, 9.0]
    assert [n for n, stamp_s in enumerate(stamps_s) if stream(view, stamp_s, 0).found] == [2, 5]


def edited_model(path, edit):
    model = onnx.load(GLOTTIS_MODEL)
    edit(model)
    onnx.save(model, path)
    return path


def poison(model):
    tensor = next(t for t in model.graph.initializer if t.name.endswith("mask_head.bias"))
    tensor.raw_data = np.full(tensor.dims, np.nan, np.float32).tobytes()


def test_nan_from_the_network_is_no_detection(tmp_path):
    result = GlottisDetector("cpu", 1, edited_model(tmp_path / "nan.onnx", poison))(larynx()[0])
    assert result.target.sight is Sight.INVALID
    assert not json.loads(json.dumps(result.to_dict(), allow_nan=False))["found"]


def test_bad_models_are_named(tmp_path):
    def from_the_future(model):
        model.metadata_props[0].value = '{"version": 2}'

    (tmp_path / "cut.onnx").write_bytes(GLOTTIS_MODEL.read_bytes()[:100_000])
    edited_model(tmp_path / "bare.onnx", lambda model: model.ClearField("metadata_props"))
    edited_model(tmp_path / "new.onnx", from_the_future)
    causes = {"none": "Cannot read", "cut": "truncated", "bare": "metadata", "new": "newer"}
    for name, cause in causes.items():
        with pytest.raises(LarynxNavError, match=cause):
            GlottisDetector("auto", model=tmp_path / f"{name}.onnx")


def test_a_back_end_that_cannot_run_is_an_error_and_auto_explains(monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorrt", None)
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [onnx_runtime.CPU])
    for backend, cause in (("tensorrt", "imported"), ("cuda", "no CUDA"), ("gpu", "no back end")):
        with pytest.raises(LarynxNavError, match=cause):
            GlottisDetector(backend)
    assert GlottisDetector().backend.startswith("cpu")
    assert "because TensorRT cannot be imported" in GlottisDetector().backend


def test_a_doubtful_box_that_is_not_finite_is_no_detection():
    detector = GlottisDetector("cpu", 1)
    run = detector.network.run
    spoilt = {"scores": np.array([0.7]), "boxes": np.full((1, 4), np.nan)}
    detector.network.run = lambda picture: run(picture) | spoilt
    assert detector(larynx()[0]).target.sight is Sight.INVALID


@pytest.mark.parametrize(
    ("scores", "moved", "found"),
    [((0.7, 0.4), 0, False), ((0.55, 0.9), 0, True), ((0.7, 0.99), 0.4, False), ((0.95,), 0, True)],
)
def test_a_doubtful_target_gets_a_second_look(scores, moved, found):
    detector = GlottisDetector("cpu_fp32", 1)
    run, left = detector.network.run, list(scores)

    def rescored(picture):
        outputs = run(picture)
        outputs["boxes"] += moved * (len(left) < len(scores)) * 2
        return {**outputs, "scores": np.array([left.pop(0)])}

    detector.network.run = rescored
    assert (detector(larynx()[0]).found, left) == (found, [])
