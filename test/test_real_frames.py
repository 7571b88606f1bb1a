"""The shipped model on real data. These are floors; the model card has the figures."""

import itertools
import json
import math
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from samples import lines, on_monitor, write_video

from larynx_nav import AngleMeter, GlottisDetector, VesselAnalyser
from larynx_nav.datasets.loading import load, read_pixels
from larynx_nav.evaluation.scoring import score_frame, summarise
from larynx_nav.frames.encodings import to_bgr
from larynx_nav.frames.video import read_video


def scored(detector, folder):
    frames = load(folder, "val").frames
    return summarise([score_frame(detector(read_pixels(f)), f.mask(), f.extent()) for f in frames])


def test_the_open_airway(detector, data):
    result = scored(detector, data / "open_airway")
    assert result["on_target"] >= 36
    assert result["wrong_place"] == 0


@pytest.mark.parametrize("name", ["open_airway", "manikin", "bagls"])
def test_int8_is_as_accurate_as_fp32(data, name):
    fast, exact = (scored(GlottisDetector(each, 1), data / name) for each in ("cpu", "cpu_fp32"))
    assert fast["dice"] >= max(exact["dice"] - 0.005, 0.87)
    assert fast["on_target"] >= exact["on_target"] - 1
    assert fast["false_locks"] <= exact["false_locks"]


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


def test_the_angle_is_answered_on_open_airways_and_on_nothing_else(data):
    meter = AngleMeter("cpu", 1)
    found = {
        name: sum(meter(read_pixels(frame)).found for frame in load(data / name, "val").frames)
        for name in ("open_airway", "no_glottis")
    }
    assert (found["open_airway"] >= 39, found["no_glottis"]) == (True, 0)


def test_a_glottis_that_leaves_the_picture_is_never_read_back_to_front(data):
    meter, frames = AngleMeter("cpu", 1), read_video(data / "manikin" / "intubation.mp4")
    angles = [meter(frame.pixels) for frame in itertools.islice(frames, 745, 805)]
    upright = [angle.anterior[1] < angle.left[1] for angle in angles if angle.found]
    assert len(upright) > 5
    assert all(upright)


def test_only_sharp_contact_frames_get_a_malignancy_figure(data):
    analyser = VesselAnalyser()
    for name in ("open_airway", "manikin", "no_glottis"):
        for frame in load(data / name, "val").frames:
            assert analyser(read_pixels(frame)).malignant_probability is None, frame.path
    for path in sorted((data / "contact_nbi" / "images").iterdir())[::40]:
        assert 0 < analyser(pixels := cv2.imread(str(path))).malignant_probability < 1
        assert "blurred" in analyser(cv2.GaussianBlur(pixels, (0, 0), 12)).reason


def test_a_real_frame_on_a_monitor_gives_one_centroid_in_every_form(cli, data, tmp_path):
    picture = cv2.imread(str(data / "open_airway" / "images" / "43.jpg"))[:, 140:500]
    picture = cv2.resize(picture, (900, 900))
    wanted = np.add(GlottisDetector("cpu", 1)(picture).centroid, (700, 90))
    for shape in ("octagon", "square", "round"):
        cv2.imwrite(str(tmp_path / f"{shape}.JPG"), frame := on_monitor(picture, shape))
    grey = cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)
    deep, alpha = frame.astype(np.uint16) * 257, cv2.cvtColor(frame, cv2.COLOR_BGR2BGRA)
    for name, pixels in (("grey", grey), ("喉 deep", deep), ("alpha", alpha)):
        cv2.imwrite(str(tmp_path / f"{name}.png"), pixels)
    write_video(tmp_path / "interlaced.mp4", [np.repeat(frame[::2], 2, 0)] * 3)

    y, u, v = cv2.cvtColor(frame, cv2.COLOR_BGR2YUV).transpose(2, 0, 1)
    chroma, mosaic = np.dstack([u[:, ::2], v[:, ::2]]).reshape(y.shape), frame[..., 1].copy()
    mosaic[::2, ::2], mosaic[1::2, 1::2] = frame[::2, ::2, 2], frame[1::2, 1::2, 0]
    forms = {"bgr8": frame, "rgb8": frame[..., ::-1], "bgra8": alpha, "mono8": grey}
    forms |= {"mono16": grey.astype("<u2") * 257, "bayer_rggb8": mosaic}
    forms |= {"yuv422": np.dstack([chroma, y]), "yuv422_yuy2": np.dstack([y, chroma])}
    for encoding, pixels in forms.items():
        rows = np.pad(
            np.frombuffer(pixels.tobytes(), np.uint8).reshape(1080, -1), ((0, 0), (0, 64))
        )
        message = SimpleNamespace(encoding=encoding, width=1920, height=1080, is_bigendian=0)
        message.step, message.data = rows.shape[1], rows.tobytes()
        cv2.imwrite(str(tmp_path / f"{encoding}.bmp"), to_bgr(message))
    results = [
        r for r in lines(cli("detect", tmp_path)[1]) if r["reason"] != "confirming the target"
    ]
    assert len(results) == 15
    for result in results:
        assert math.dist(result["centroid"], wanted) < 0.02 * 900, result["source"]
