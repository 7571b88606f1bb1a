"""The shipped model on real data. These are floors; the model card has the figures."""

import json

import pytest
from samples import lines

from larynx_nav.datasets.loading import load, read_pixels
from larynx_nav.evaluation.scoring import score_frame, summarise


def scored(detector, folder):
    frames = load(folder, "val").frames
    return summarise([score_frame(detector(read_pixels(f)), f.mask(), f.extent()) for f in frames])


def test_the_open_airway(detector, data):
    result = scored(detector, data / "open_airway")
    assert result["on_target"] >= 36
    assert result["wrong_place"] == 0


def test_phonation(detector, data):
    assert scored(detector, data / "bagls")["dice"] >= 0.87


def test_other_lumens_are_refused_but_for_the_card_s_known_failure(detector, data):
    assert scored(detector, data / "no_glottis")["false_locks"] <= 1


@pytest.mark.xfail(reason="the shipped model locks onto one narrow-band frame", strict=True)
def test_every_other_lumen_is_refused(detector, data):
    assert scored(detector, data / "no_glottis")["false_locks"] == 0


def test_the_manikin_video(cli, data):
    status, output, _ = cli("detect", data / "manikin" / "intubation.mp4")
    results, coco = lines(output), json.loads((data / "manikin" / "val.json").read_text())
    shown = {annotation["image_id"] for annotation in coco["annotations"]}
    found = [(image["id"] in shown, results[image["frame"]]["found"]) for image in coco["images"]]
    assert (status, len(results)) == (0, 878)
    assert found.count((True, True)) >= 29
    assert found.count((False, True)) <= 1
