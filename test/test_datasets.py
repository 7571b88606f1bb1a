import json

import cv2
import numpy as np
import pytest
from samples import approach, larynx, on_monitor, write_coco, write_video

from larynx_nav.datasets.loading import load, read_pixels
from larynx_nav.datasets.views import in_view
from larynx_nav.frames.profile import ScopeProfile

SAMPLES = approach(3, (96, 72))


def edited(path, edit):
    coco = json.loads(path.read_text())
    edit(coco)
    path.write_text(json.dumps(coco), "utf-8-sig")
    return path


def test_a_cvat_export_with_polygons_and_uaal_s_names(tmp_path):
    (tmp_path / "annotations").mkdir()
    (tmp_path / "images" / "default").mkdir(parents=True)
    cv2.imwrite(str(tmp_path / "images" / "default" / "a.png"), SAMPLES[0][0])
    coco = {
        "categories": [{"id": 3, "name": "Glottic slit"}, {"id": 4, "name": "Left nostril"}],
        "images": [{"id": 0, "file_name": "C:\\scans\\a.png", "width": 96, "height": 72}],
        "annotations": [
            {"image_id": 0, "category_id": 3, "segmentation": [[10, 10, 30, 10, 30, 20, 10, 20]]},
            {
                "image_id": 0,
                "category_id": 4,
                "segmentation": {"size": [72, 96], "counts": [0, 5, 6907]},
            },
        ],
    }
    (tmp_path / "annotations" / "instances_default.json").write_text(json.dumps(coco))
    data = load(tmp_path, "train")
    assert data.classes == ("glottis", "left nostril")
    assert [data.frames[0].mask(name).sum() for name in data.classes] == [200, 5]


def test_bagls_s_own_layout(tmp_path):
    picture, mask = SAMPLES[0]
    cv2.imwrite(str(tmp_path / "0.png"), picture)
    cv2.imwrite(str(tmp_path / "0_seg.png"), mask * 255)
    (tmp_path / "0.meta").write_text('{"Video Id": 37}')
    cv2.imwrite(str(tmp_path / "1.png"), picture)
    cv2.imwrite(str(tmp_path / "1_seg.png"), mask * 0)
    frame, shut = load(tmp_path, "train").frames
    assert (shut.shut_somewhere, shut.is_empty) == (True, False)
    assert frame.group == "video37"
    assert np.array_equal(frame.mask(), mask)


BROKEN = {
    "train_2.png, which is missing": lambda path: path.with_name("train_2.png").unlink(),
    "train_1.png is 400x400": lambda path: cv2.imwrite(
        str(path.with_name("train_1.png")), larynx()[0]
    ),
    "mask of size": lambda path: edited(path, lambda coco: coco["images"][0].update(width=90)),
    "train_1.png the unknown class 9": lambda path: edited(
        path, lambda coco: coco["annotations"][0].update(category_id=9)
    ),
    "is in both": lambda path: write_coco(path.with_name("val.json"), SAMPLES),
    "not valid JSON": lambda path: path.write_text(path.read_text()[:99]),
    "no single COCO file for 'train'": lambda path: path.rename(path.with_name("val.json")),
}


@pytest.mark.parametrize("cause", BROKEN)
def test_a_broken_set_is_refused_before_training(cli, tmp_path, cause):
    BROKEN[cause](write_coco(tmp_path / "train.json", SAMPLES))
    status, _, errors = cli("train", tmp_path, "--out", tmp_path / "run")
    assert (status, errors.count("\n")) == (1, 1)
    assert cause in errors
    assert not (tmp_path / "run").exists()


def test_prelabel_picks_distinct_frames_uncertain_first_and_says_who_labelled(cli, tmp_path):
    pictures = [larynx(range_mm=range_mm)[0] for range_mm in (20, 30, 50, -10)]
    video = write_video(tmp_path / "trial.avi", [picture for picture in pictures for _ in range(5)])
    assert cli("prelabel", video, "--out", tmp_path / "set")[0] == 0
    coco = json.loads((tmp_path / "set" / "annotations.json").read_text())
    assert sorted(image["frame"] for image in coco["images"]) == [0, 5, 10, 15]
    sureness = [abs(image["score"] - 0.6) for image in coco["images"]]
    assert sureness[0] <= sureness[-1]
    assert "Model-labelled" in coco["info"]["description"]
    assert sum(frame.mask().any() for frame in load(tmp_path / "set", "train").frames) == 3
    assert "not empty" in cli("prelabel", video, "--out", tmp_path / "set")[2]


def test_evaluate_counts_each_kind_of_outcome(cli, tmp_path):
    (picture, mask), (trachea, nothing) = larynx(), larynx(range_mm=-10)
    samples = [
        (picture, mask),
        (picture, np.roll(mask, 150, 1)),
        (picture, nothing),
        (trachea, mask),
        (trachea, nothing),
    ]
    path = write_coco(tmp_path / "val.json", samples)
    status, output, _ = cli("evaluate", path, "--out", tmp_path, "--json", "--stress")
    result = json.loads(output)["data"][str(path)]
    counts = [result[key] for key in ("open", "on_target", "wrong_place", "absent", "false_locks")]
    assert (status, counts) == (0, [3, 1, 1, 2, 1])
    assert result["dice"] == pytest.approx(1 / 3, abs=0.04)
    assert result["classes"]["glottis"]["dice"] == pytest.approx(result["dice"])
    assert 0.1 < result["classes"]["glottis"]["mask_ap50"] < 0.35
    assert (
        result["stress"]["roll 120"]["on_target"]
        == result["stress"]["48 px wide"]["on_target"]
        == 1
    )
    assert cv2.imread(str(tmp_path / "worst_1_val.png")) is not None
    assert "| 1/3" in (tmp_path / "results.md").read_text()


def test_training_frames_and_their_labels_are_cut_as_live_ones_are(tmp_path):
    picture, mask = larynx(size_px=(900, 900))
    whole = np.zeros((1080, 1920), np.uint8)
    whole[90:990, 700:1600] = mask
    (frame,) = load(write_coco(tmp_path / "a.json", [(on_monitor(picture), whole)]), "train").frames
    found = in_view(frame, ScopeProfile())
    assert read_pixels(found).shape[:2] == found.mask().shape == pytest.approx((900, 900), abs=20)
    pinned = in_view(frame, ScopeProfile(crop=(700, 90, 900, 900), rotation_deg=90, mirror=True))
    assert np.array_equal(pinned.mask(), mask.T)
    assert np.array_equal(
        read_pixels(pinned)[300:600, 300:600], picture.swapaxes(0, 1)[300:600, 300:600]
    )
