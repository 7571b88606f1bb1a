import array
import os
import subprocess
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from larynx_nav.errors import LarynxNavError
from larynx_nav.frames.encodings import ENCODINGS, to_bgr

SYSTEM_PYTHON = ["/usr/bin/python3", "-E"]
# cv_bridge converts none of these to bgr8, so known pixels test them instead.
NOT_IN_CV_BRIDGE = {"uyvy", "yuyv", "yuv422_yuy2", "8UC1", "8UC3"}
CV_BRIDGE = """
import sys, numpy, cv_bridge
from sensor_msgs.msg import Image
results = {}
for key, rows in numpy.load(sys.argv[1]).items():
    encoding, big = key.split()
    image = Image(height=len(rows), width=16, step=rows.shape[1], encoding=encoding)
    image.is_bigendian, image.data = int(big), rows.tobytes()
    results[key] = cv_bridge.CvBridge().imgmsg_to_cv2(image, "bgr8")
numpy.savez(sys.argv[2], **results)
"""


def message(rows, encoding, width, big=0):
    rows = np.asarray(rows, np.uint8)
    data = array.array("B", rows.tobytes())
    shape = {"height": len(rows), "width": width, "step": rows.shape[1]}
    return SimpleNamespace(**shape, encoding=encoding, is_bigendian=big, data=data)


def test_every_encoding_equals_the_real_cv_bridge(tmp_path):
    clean = {} if "ROS_DISTRO" not in os.environ else None
    python = SYSTEM_PYTHON if clean is not None else SYSTEM_PYTHON[:1]
    if subprocess.run([*python, "-c", "import cv_bridge"], env=clean, check=False).returncode:
        pytest.skip("the system Python has no cv_bridge")
    rng = np.random.default_rng(0)
    cases = {
        f"{encoding} {big}": rng.integers(0, 256, (12, 16 * size * channels), np.uint8)
        for encoding, (size, channels, _) in ENCODINGS.items()
        for big in range(size)
        if encoding not in NOT_IN_CV_BRIDGE
    }
    np.savez(tmp_path / "in.npz", **cases)
    files = [tmp_path / "in.npz", tmp_path / "out.npz"]
    subprocess.run([*python, "-c", CV_BRIDGE, *files], env=clean, check=True)
    expected = np.load(tmp_path / "out.npz")
    assert len(expected) == 28
    for key, rows in cases.items():
        encoding, big = key.split()
        assert np.array_equal(to_bgr(message(rows, encoding, 16, int(big))), expected[key]), key


@pytest.mark.parametrize(
    ("encoding", "row", "bgr"),
    [
        ("uyvy", [90, 81, 240, 81] * 2, (0, 0, 254)),
        ("yuyv", [81, 90, 81, 240] * 2, (0, 0, 254)),
        ("yuv422_yuy2", [41, 240, 41, 110] * 2, (255, 0, 0)),
        ("8UC1", [7] * 4, (7, 7, 7)),
        ("8UC3", [1, 2, 3] * 4, (1, 2, 3)),
        ("rgb8", [1, 2, 3] * 4 + [99] * 5, (3, 2, 1)),
        ("mono16", [0, 128] * 4 + [99] * 2, (128, 128, 128)),
    ],
)
def test_known_pixels_with_and_without_padded_rows(encoding, row, bgr):
    pixels = to_bgr(message([row] * 4, encoding, 4))
    assert pixels.shape == (4, 4, 3)
    assert np.abs(pixels.astype(int) - bgr).max() <= 1


def test_compressed_frames():
    pixels = np.random.default_rng(0).integers(0, 256, (8, 6, 3), np.uint8)
    png = cv2.imencode(".png", pixels)[1].tobytes()
    assert np.array_equal(to_bgr(SimpleNamespace(format="bgr8; png", data=png)), pixels)
    with pytest.raises(LarynxNavError, match="Cannot read"):
        to_bgr(SimpleNamespace(format="png", data=png[:60]))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"width": 6}, "step of 12"),
        ({"height": 5}, "48 bytes"),
        ({"encoding": "32FC1"}, "encoded as '32FC1'"),
        ({"width": 0}, "between 2 pixels"),
        ({"width": 10**5, "height": 10**5}, "megapixels"),
    ],
)
def test_a_frame_that_contradicts_itself_is_refused(change, cause):
    broken = SimpleNamespace(**{**vars(message(np.zeros((4, 12)), "rgb8", 4)), **change})
    with pytest.raises(LarynxNavError, match=cause):
        to_bgr(broken)


def test_published_images_hold_a_typed_array():
    messages = pytest.importorskip("larynx_nav.nodes.messages")
    pixels = np.arange(4 * 6 * 3, dtype=np.uint8).reshape(4, 6, 3)[:, 1:5]
    assert type(messages._bytes(b"ab")) is array.array  # The wheels would convert any other type.
    assert np.array_equal(to_bgr(messages.image(pixels, messages.header(0))), pixels)
