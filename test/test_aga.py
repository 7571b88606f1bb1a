import csv
import json
import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import larynx, lines, write_video

from larynx_nav import AngleMeter
from larynx_nav.aga.angle import angle_rad, moved
from larynx_nav.aga.heatmaps import SIGMA_PX, read_peaks
from larynx_nav.aga.meter import Angle
from larynx_nav.aga.series import Series
from larynx_nav.datasets.folds import split
from larynx_nav.datasets.landmarks import derive, landmarks_of
from larynx_nav.datasets.loading import load
from larynx_nav.errors import LarynxNavError
from larynx_nav.evaluation.stress import rolled
from larynx_nav.shipped import GLOTTIS_MODEL
from larynx_nav.sim.wedge import wedged

UPRIGHT = np.array([[50.0, 10], [30, 90], [70, 90]])  # the front at the top, the left fold left
PICTURE, MASK = larynx((0, 0), 25)


@pytest.fixture(scope="module")
def meter():
    return AngleMeter("cpu", 1)


@given(st.floats(0, 360), st.floats(0.1, 10), st.booleans())
def test_the_angle_and_the_sides_survive_any_roll_scale_and_mirror(roll_deg, scale, mirrored):
    warp = cv2.getRotationMatrix2D((3, 4), roll_deg, scale) * (-1 if mirrored else 1, 1, 1)
    assert angle_rad(moved(UPRIGHT, warp)) == pytest.approx(2 * math.atan(20 / 80))


@given(st.floats(40, 180), st.floats(40, 180))
def test_a_peak_is_read_to_a_fraction_of_a_pixel_beside_a_lesser_one(x_px, y_px):
    y, x = np.indices((56, 56), np.float32) * 4 + 1.5
    heatmap = np.exp(-((x - x_px) ** 2 + (y - y_px) ** 2) / (2 * SIGMA_PX**2))
    heatmap[0, 0] = 0.45
    points, peaks = read_peaks(heatmap[None].astype(np.float32), 224)
    assert (*points[0], peaks[0]) == pytest.approx((x_px, y_px, 1), abs=0.1)


def test_the_folds_ends_are_derived_from_a_mask():
    mask = cv2.fillConvexPoly(np.zeros((100, 100), np.uint8), UPRIGHT.astype(np.int32), 1)
    ends = np.array([[50.0, 10], [50, 90]])
    assert derive(mask, *ends) == pytest.approx(UPRIGHT, abs=2)
    assert angle_rad(derive(mask * 0, *ends)) == pytest.approx(0)


@pytest.mark.parametrize("true_deg", [12, 35, 60])
def test_shut_folds_opened_to_a_known_angle(meter, true_deg):
    rows = np.flatnonzero(MASK.any(1))
    midline = np.array([[199.5, rows[0]], [199.5, rows[-1]]])
    opened, points = wedged(larynx((0, 0), 25, opening_mm=0)[0], midline, 0, math.radians(true_deg))
    result = meter(cv2.convertScaleAbs(opened, alpha=255))
    assert result.angle_deg == pytest.approx(true_deg, abs=4)
    assert np.array([result.anterior, result.left, result.right]) == pytest.approx(points, abs=12)


def test_the_angle_is_the_same_rolled_mirrored_and_stretched_into_another_frame(meter):
    wanted_deg = meter(PICTURE).angle_deg
    wide = cv2.copyMakeBorder(PICTURE, 0, 0, 0, 500, cv2.BORDER_CONSTANT)
    for other in (
        rolled(PICTURE, 130),
        cv2.flip(PICTURE, 1),
        cv2.resize(PICTURE, (900, 900)),
        wide,
    ):
        assert meter(other).angle_deg == pytest.approx(wanted_deg, abs=3)


def test_no_larynx_and_a_hidden_commissure_give_a_reason(meter):
    assert meter(larynx(range_mm=-10)[0]).to_dict()["angle_deg"] is None
    top = np.flatnonzero(MASK.any(1))[0]
    covered = cv2.ellipse(
        PICTURE.copy(), (200, top - 20), (150, 70), 0, 0, 360, (150, 160, 235), -1
    )
    result = meter(covered)
    assert (result.found, result.reason) == (False, "the anterior commissure is hidden")
    with pytest.raises(LarynxNavError, match="is a model for glottis"):
        AngleMeter("cpu", 1, GLOTTIS_MODEL)


def test_a_video_gives_the_angle_over_time_and_overwrites_nothing(cli, tmp_path):
    openings_mm = [5, 5, 5, 5, 7, 9, 11, 13, 13, 13]
    pictures = [larynx((0, 0), 25, opening_mm=opening_mm)[0] for opening_mm in openings_mm]
    video = write_video(tmp_path / "breath.avi", [*pictures, PICTURE * 0])
    status, output, _ = cli("aga", video, video, "--out", tmp_path)
    results = lines(output)
    assert (status, [r["found"] for r in results[:11]]) == (0, [False] * 2 + [True] * 8 + [False])
    rows = list(csv.DictReader((tmp_path / "breath.csv").read_text().splitlines()))
    assert (rows[10]["angle_deg"], rows[10]["reason"]) == ("", "the picture is dark")
    assert float(rows[9]["left_deg"]) + float(rows[9]["right_deg"]) == pytest.approx(
        results[9]["angle_deg"], abs=0.01
    )
    summary = json.loads((tmp_path / "breath.json").read_text())
    assert summary["widest_deg"] > summary["narrowest_deg"] + 15
    assert summary["left_movement_deg"] == pytest.approx(summary["right_movement_deg"], abs=5)
    assert cv2.imread(str(tmp_path / "breath-2.png")) is not None


def test_frames_read_back_to_front_are_not_movement(meter):
    view, series = meter.detector.view(PICTURE), Series()
    for number, points in enumerate([UPRIGHT] * 6 + [100 - UPRIGHT] * 3):
        series.add(number, Angle(view, points))
    summary = series.summary()
    assert (summary["measured"], summary["left_movement_deg"]) == (6, 0)


def label_studio(folder, names=("LV", "RV", "Anterior commissure")):
    """Its COCO export: one category, 'default', and no outlines."""
    (folder / "images").mkdir()
    points = derive(MASK, *(np.array([199.5, np.flatnonzero(MASK.any(1))[n]]) for n in (0, -1)))
    images, annotations = [], []
    for number in range(5):
        cv2.imwrite(str(folder / "images" / f"{number}.jpg"), PICTURE)
        name = f"../../media/upload/1/{number}.jpg"
        images.append(
            {"id": number, "file_name": name, "width": 400, "height": 400, "group": number}
        )
        values = [value for x, y in points[[1, 2, 0]].round() for value in (x, y, 2)]
        values[6:] = values[6:] if number else [0, 0, 0]
        annotations.append(
            {"image_id": number, "category_id": 0, "keypoints": values, "bbox": [1] * 4}
        )
    categories = [{"id": 0, "name": "default", "keypoints": names, "skeleton": []}]
    coco = {"images": images, "annotations": annotations, "categories": categories}
    (folder / "result.json").write_text(json.dumps(coco))
    return points


def test_label_studio_s_keypoints_and_folds_by_patient(tmp_path):
    points = label_studio(tmp_path)
    data = load(tmp_path, "train")
    assert landmarks_of(data.frames[1]) == pytest.approx(points, abs=1.01)
    assert np.isnan(landmarks_of(data.frames[0])[0]).all()
    held = [split([data], fold, True)[0].frames for fold in range(1, 6)]
    assert sorted(frame.group for frames in held for frame in frames) == list("01234")
    assert held[2][0] not in split([data], 3, False)[0].frames


def test_an_unknown_keypoint_is_named(cli, tmp_path):
    label_studio(tmp_path, ("LV", "RV", "nose"))
    assert "'nose' is none of anterior, left, right" in cli("train", tmp_path)[2]


def test_keypoints_train_export_and_evaluate(cli, tmp_path):
    pytest.importorskip("torch")
    label_studio(tmp_path)
    quick = (
        "--steps",
        2,
        "--batch-size",
        8,
        "--workers",
        0,
        "--fold",
        1,
        "--out",
        tmp_path / "run",
    )
    assert cli("train", tmp_path, "--init", *quick)[0] == 0
    assert cli("export", tmp_path / "run" / "aga.safetensors")[0] == 0
    model = ("--model", tmp_path / "run" / "aga.onnx", "--out", tmp_path / "run")
    (result,) = json.loads(cli("evaluate", tmp_path, *model, "--json", "--stress")[1])[
        "data"
    ].values()
    assert (result["answered"], result["anterior_median_px"] < 8) == ("4/4", True)
