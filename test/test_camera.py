"""A V4L2 device is the outer edge, so OpenCV's capture is replaced here."""

import functools
import http.server
import queue
import threading
from contextlib import closing

import cv2
import numpy as np
import pytest
from samples import approach, write_video

from larynx_nav.errors import LarynxNavError
from larynx_nav.frames import live
from larynx_nav.parameters import CameraSettings

MODE = {cv2.CAP_PROP_FRAME_WIDTH: 640, cv2.CAP_PROP_FOURCC: int.from_bytes(b"YUYV", "little")}


class Device:
    """Has one mode, and like a real driver accepts a request for any other."""

    def __init__(self):
        self.frames, self.opened, self.open_now = queue.Queue(), 0, False

    def open(self, path, interface):
        self.opened, self.open_now = self.opened + 1, True
        return self

    def isOpened(self):
        return self.open_now

    def release(self):
        self.open_now = False

    def set(self, key, value):
        return True

    def get(self, key):
        return float(MODE[key])

    def read(self):
        level = self.frames.get()
        return level is not None, level and np.full((4, 4, 3), level, np.uint8)


@pytest.fixture
def device(monkeypatch):
    device = Device()
    monkeypatch.setattr(cv2, "VideoCapture", device.open)
    return device


def test_only_the_newest_frame_is_handed_out_once_and_a_lost_camera_is_reopened(device):
    arrived = threading.Semaphore(0)
    with closing(live.LiveSource(CameraSettings(width_px=640), arrived.release)) as source:
        source.start()
        for level in (1, 2, None, 3, 4):
            device.frames.put(level)
        assert all(arrived.acquire(timeout=30) for _ in range(4))
        assert source.take()[0].pixels[0, 0, 0] == 4
        assert source.take() is None
        assert device.opened == 2


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"width_px": 1920}, "width_px 640, not 1920"), ({"pixel_format": "MJPG"}, "YUYV, not MJPG")],
)
def test_a_mode_that_the_device_lacks_is_named(device, settings, cause):
    with pytest.raises(LarynxNavError, match=cause):
        live.LiveSource(CameraSettings(**settings), print)


def test_a_missing_camera_lists_the_cameras():
    with pytest.raises(LarynxNavError, match=r"/dev/video97 does not exist.*found: "):
        live.LiveSource(CameraSettings("97"), print)


def test_a_stream_url_is_read_and_its_password_is_never_shown(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    write_video(tmp_path / "live.mkv", [picture for picture, _ in approach()])
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        root = f"http://user:secret@127.0.0.1:{server.server_port}"
        with closing(live.watch(CameraSettings(f"{root}/live.mkv"), 30)) as frames:
            assert next(frames).pixels.shape == (240, 320, 3)
        with pytest.raises(LarynxNavError, match="does not open") as raised:
            live.LiveSource(CameraSettings(f"{root}/missing.mkv"), print)
        assert "secret" not in str(raised.value)
        server.shutdown()
