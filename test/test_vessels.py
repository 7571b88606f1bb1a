import csv
import json

import cv2
import numpy as np
import pytest
import pywt
from samples import drawn_vessels, larynx, lines
from skimage.filters import frangi as reference_frangi

from larynx_nav import VesselAnalyser
from larynx_nav.datasets.table import load_table
from larynx_nav.errors import LarynxNavError
from larynx_nav.frames.profile import ScopeProfile
from larynx_nav.vessels import features
from larynx_nav.vessels.curves import Curves, trace
from larynx_nav.vessels.description import PATTERNS
from larynx_nav.vessels.enhance import SIGMAS_PX, trend_of
from larynx_nav.vessels.frangi import frangi, hessians

DRAWN = ("parallel", "wavy", "looped")


@pytest.fixture(scope="module")
def analyser():
    return VesselAnalyser()


def test_our_frangi_is_scikit_image_s():
    green = drawn_vessels("looped")[:320, :384, 1].astype(np.float32) / 255
    # scikit-image does not scale the Hessian by sigma squared, so its c is scaled instead.
    theirs = np.max([reference_frangi(green, [s], gamma=0.03 / s**2) for s in SIGMAS_PX], 0)
    ours = frangi(list(hessians(green, SIGMAS_PX)), [0.03] * len(SIGMAS_PX))
    inner = np.s_[30:-30, 30:-30]
    assert np.corrcoef(ours[inner].ravel(), theirs[inner].ravel())[0, 1] > 0.98
    assert np.abs(ours - theirs)[inner].mean() < 0.04  # the pyramid's interpolation
    unshrunk = frangi(list(hessians(green, [2])), [0.03])
    assert np.abs(unshrunk - reference_frangi(green, [2], gamma=0.03 / 4))[inner].mean() < 0.005


@pytest.mark.filterwarnings("ignore:Level value")
def test_the_trend_is_the_wavelet_s_approximation():
    picture = np.random.default_rng(0).random((208, 304), np.float32)
    coarse, *details = pywt.wavedec2(picture, "db4", level=7)
    wanted = pywt.waverec2(
        [coarse, *([np.zeros_like(d) for d in level] for level in details)], "db4"
    )
    assert np.allclose(trend_of(picture), wanted, atol=1e-4)


def measured(*curves):
    curves = Curves([np.column_stack([curve.real, curve.imag]) for curve in curves])
    values = features.curve_features(curves, curves.curvature())
    return dict(zip(range(9, 25), values, strict=True))


@pytest.mark.parametrize("turn", [1, 1j, np.exp(0.7j)])
def test_the_features_of_curves_whose_answers_are_known(turn):
    steps = np.arange(400.0)
    assert np.allclose(list(measured(steps * turn).values()), 0, atol=1e-6)
    # One and a quarter turns of a circle of radius 50: further from the start, back, and further.
    circle = measured(50 * np.exp(1j * steps[:393] / 50) * turn)
    assert circle[15] == circle[16] == circle[17] == 2
    assert circle[21] == pytest.approx(393 / 50**2, rel=0.03)
    assert (circle[22], circle[23]) == (pytest.approx(0, abs=1e-6), 0)
    # Five periods of a sine bend ten times, each by amplitude times the square of its wave number.
    wave = measured((steps + 12j * np.sin(steps * np.pi / 40)) * turn, steps * turn)
    assert wave[23] == 10
    assert wave[24] == pytest.approx(100 * 12 * (np.pi / 40) ** 2, rel=0.2)
    assert wave[10] == wave[11] == 2 * wave[9] > 0


def test_direction_features_of_stripes_and_of_no_direction():
    stripes = np.tile(np.sin(np.arange(256, dtype=np.float32) / 4), (256, 1))
    hgd = features.gradient_directions(stripes, np.ones((256, 256), np.uint8))
    ria = features.rotated_row_means(np.maximum(stripes, 0))
    assert features.direction_features(hgd, ria)[:4] == pytest.approx([0.5, 0, 0.5, 1], abs=0.01)
    assert np.argmax([np.abs(np.diff(part)).sum() for part in np.split(ria, 8)]) % 4 == 2
    assert features.direction_features(np.full(36, 1 / 36), ria)[:4] == pytest.approx(
        [1 / 36, 1 / 36, 0, 0]
    )


def test_a_skeleton_is_cut_at_junctions_and_short_pieces_are_dropped():
    skeleton = np.zeros((200, 200), np.uint8)
    skeleton[50, 10:111] = skeleton[20:91, 60] = skeleton[190, 10:25] = 1
    cv2.circle(skeleton, (150, 140), 30, 1)
    lengths = sorted(cv2.arcLength(curve.astype(np.float32), False) for curve in trace(skeleton))
    assert lengths == pytest.approx([28, 38, 48, 48, 2 * np.pi * 30 * 1.05], rel=0.03)


@pytest.mark.parametrize("roll_deg", [0, 20, 45, 90, 125, 160])
def test_parallel_wavy_and_looped_vessels_rank_in_that_order(analyser, roll_deg):
    results = [analyser(drawn_vessels(pattern, roll_deg, roll_deg)) for pattern in DRAWN]
    assert tuple(result.pattern for result in results) == PATTERNS
    assert 0 <= results[0].disorder < results[1].disorder < results[2].disorder <= 1


def test_the_command_says_why_it_withholds(cli, tmp_path):
    noise = np.random.default_rng(0).normal(120, 3, (500, 600, 3)).astype(np.uint8)
    pictures = [noise * 0, noise * 0 + 128, noise, noise[:8], larynx(size_px=(800, 640))[0]]
    for number, picture in enumerate(pictures):
        cv2.imwrite(str(tmp_path / f"{number}.png"), picture)
    status, output, _ = cli("vessels", tmp_path, "--pictures", tmp_path / "out")
    results = lines(output)
    assert (status, [result["scored"] for result in results[:4]]) == (0, [False] * 4)
    assert all(r["reason"] and r["malignant_probability"] is None for r in results)
    assert len(list((tmp_path / "out").iterdir())) == 5


@pytest.fixture(scope="module")
def clinic(tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("clinic"), [("image", "patient", "label")]
    for number in range(12):
        pattern = DRAWN[number % 3]
        cv2.imwrite(
            str(folder / f"{number}.jpg"), drawn_vessels(pattern, 29 * number, number, (640, 504))
        )
        rows.append((f"{number}.jpg", f"p{number}", pattern))
    with (folder / "labels.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return folder


def table_from(clinic, text):
    (path := clinic / "other.txt").write_bytes(text.encode())
    return load_table(path, "patient", None, [], ScopeProfile())


def test_labels_as_a_spreadsheet_saves_them_read_the_same(clinic):
    clean = (clinic / "labels.csv").read_text()
    saved = "\ufeff" + clean.replace(",", "; ").replace("label", "Label").replace("wavy", '"Wavy "')
    assert (
        table_from(clinic, saved.replace("\n", ";\r\n") + ";;\r\n").rows
        == table_from(clinic, clean).rows
    )


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("patient", "case", "choose with --patient"),
        ("3.jpg", "33.jpg", "line 5: 33.jpg is missing"),
        ("3.jpg", "4.jpg", "labelled twice"),
        (",p3", ",", "line 5: a cell is empty"),
    ],
)
def test_a_wrong_table_names_the_cause(clinic, old, new, cause):
    with pytest.raises(LarynxNavError, match=cause):
        table_from(clinic, (clinic / "labels.csv").read_text().replace(old, new))


@pytest.mark.parametrize(("classifier", "only"), [("blend", DRAWN), ("rbf", DRAWN[::2])])
def test_a_clinic_trains_its_own_classes(cli, clinic, tmp_path, classifier, only):
    pytest.importorskip("skl2onnx")
    choice = ("--classifier", classifier, "--features", "paper", "--only", *only)
    assert cli("train", clinic, "--out", tmp_path, *choice)[0] == 0
    own = VesselAnalyser(tmp_path / "vessels.onnx")
    for pattern in only:
        probabilities = own(drawn_vessels(pattern, 70, 99, (640, 504))).probabilities
        assert max(probabilities, key=probabilities.get) == pattern
    assert own(larynx()[0]).probabilities is None
    assert "exists already" in cli("train", clinic, "--out", tmp_path)[2]


def test_evaluate_folds_by_patient_and_by_frame(cli, clinic, tmp_path):
    pytest.importorskip("sklearn")
    result = json.loads(cli("evaluate", clinic, "--json", "--out", tmp_path)[1])["data"]
    protocols = result[str(clinic / "labels.csv")]["protocols"]
    assert (list(protocols), len(protocols["by patient"])) == (["by patient", "by frame"], 15)
    assert protocols["by patient"]["forest, paper"]["accuracy"] == 1
