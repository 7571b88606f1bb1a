import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import centroid_of, larynx, on_monitor

from larynx_nav import GlottisDetector
from larynx_nav.errors import LarynxNavError
from larynx_nav.frames.optics import Optics
from larynx_nav.frames.profile import ScopeProfile
from larynx_nav.frames.quality import FreezeWatch
from larynx_nav.frames.scope import Scope

PICTURE, MASK = larynx()
LENS = Optics((40, 30), (30.0, 33.0), (21.0, 13.0), "plumb_bob", (-0.1, 0.01, 0.01, -0.02, 0.0))


@pytest.mark.parametrize("shape", ["round", "octagon", "square"])
def test_the_picture_is_found_beside_text(shape):
    # In INT8, a near tie can move a box by half a degree.
    detector = GlottisDetector("cpu_fp32", 1)
    plain, result = detector(PICTURE), detector(on_monitor(PICTURE, shape))
    assert math.dist(result.centroid, np.array(plain.centroid) * 900 / 400 + (700, 90)) < 0.01 * 900
    assert result.heading_deg == pytest.approx(plain.heading_deg, abs=1.5)
    assert centroid_of(result.mask) == pytest.approx(result.centroid, abs=3)


def test_a_stream_keeps_its_crop_in_the_dark_and_never_shows_the_text():
    scope, dark = Scope(stream=True), on_monitor(np.full((9, 9, 3), 16, np.uint8))
    assert scope.view(dark).pixels.max() <= 16
    size_px = scope.view(on_monitor(PICTURE)).optics.size_px
    assert size_px == pytest.approx((900, 900), abs=20)
    assert {scope.view(dark).optics.size_px for _ in range(40)} == {size_px}


def test_text_in_a_round_picture_s_corner_is_blanked():
    frame = on_monitor(PICTURE)
    frame[100:115, 710:790] = 255
    cut = Scope().locate(frame)
    assert not cut().pixels[:60, :110].any()
    assert not cut(squeezed=True).pixels[:25, :46].any()


@pytest.mark.parametrize("rotation_deg", [0, 90])
def test_the_squeezed_copy_shows_the_same_picture(rotation_deg):
    cut = Scope(ScopeProfile(rotation_deg=rotation_deg, mirror=True)).locate(on_monitor(PICTURE))
    squeezed, whole = cut(squeezed=True), cut()
    assert squeezed.optics == whole.optics
    assert cv2.absdiff(squeezed.pixels, cv2.resize(whole.pixels, (384, 384))).mean() < 0.5


def test_a_half_lit_picture_keeps_its_optical_axis():
    frame = PICTURE * (np.add.outer(np.arange(400), np.arange(400)) < 330)[..., None].astype(
        np.uint8
    )
    assert Scope().view(frame).optics.size_px == (400, 400)


@given(st.sampled_from([0, 90, 180, 270]), st.booleans(), st.integers(0, 19), st.integers(0, 15))
def test_a_profile_moves_pixels_and_rays_together(rotation_deg, mirror, x, y):
    frame = np.zeros((30, 40, 3), np.uint8)
    frame[7 + y, 9 + x] = 255
    profile = ScopeProfile(crop=(9, 7, 20, 16), rotation_deg=rotation_deg, mirror=mirror)
    view = Scope(profile).view(frame, LENS)
    seen = centroid_of(view.pixels[..., 0])
    assert view.to_frame @ (*seen, 1) == pytest.approx((9 + x, 7 + y, 1))
    ray = view.optics.ray(*seen)
    assert view.to_frame[:2, :2] @ ray[:2] == pytest.approx(LENS.ray(9 + x, 7 + y)[:2], abs=1e-6)
    assert view.optics.pixel(ray) == pytest.approx(seen, abs=0.02)


def test_a_profile_turns_the_heading_and_leaves_the_pixels(detector, tmp_path):
    (tmp_path / "scope.yaml").write_text("rotation_deg: 90\ndeinterlace: true\nmask: octagon")
    combed = PICTURE.copy()
    combed[1::2] = np.roll(PICTURE, 25, 1)[1::2]
    plain, turned = (
        detector(PICTURE),
        GlottisDetector("cpu", 1, scope=tmp_path / "scope.yaml")(combed),
    )
    assert turned.centroid == pytest.approx(plain.centroid, abs=4)
    assert turned.heading_deg == pytest.approx(
        (plain.heading_deg[1], -plain.heading_deg[0]), abs=1.5
    )


def test_a_profile_or_lens_for_another_frame_size_is_refused():
    with pytest.raises(LarynxNavError, match="does not fit a 400x400"):
        Scope(ScopeProfile(crop=(700, 90, 900, 900))).view(PICTURE)
    with pytest.raises(LarynxNavError, match="calibrated at 40x30"):
        Scope().view(PICTURE, LENS)


def test_a_freeze_is_noticed_despite_a_running_clock_but_repeated_frames_are_not():
    watch, frozen = FreezeWatch(), []
    for number in range(30):
        frame = PICTURE + np.uint8(min(number // 3, 5))
        frame[:20] = number
        frozen.append(watch.is_frozen(frame, number / 60))
    assert frozen.index(True) in (24, 25)
