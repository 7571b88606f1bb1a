"""Sources that deliver frames in real time, and the thread that keeps only the newest."""

import itertools
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

import cv2

from larynx_nav.errors import LarynxNavError
from larynx_nav.frames.frame import Frame
from larynx_nav.frames.kinds import Kind, kind_of
from larynx_nav.frames.limits import check_size
from larynx_nav.frames.recorded import recordings_in
from larynx_nav.frames.video import DEFAULT_RATE_HZ
from larynx_nav.parameters import CameraSettings

REOPEN_S = 0.5
STREAM_TIMEOUT_MS = 3000
LONGEST_PAUSE_S = 2.0


def cameras_found() -> str:
    names = sorted(Path("/sys/class/video4linux").glob("video*/name"))
    found = [f"/dev/{name.parent.name} ({name.read_text().strip()})" for name in names]
    return ", ".join(found) or "none"


def _open_device(settings: CameraSettings) -> cv2.VideoCapture:
    path = f"/dev/video{settings.source}" if settings.source.isdecimal() else settings.source
    capture = cv2.VideoCapture(path, cv2.CAP_V4L2)
    if not capture.isOpened():
        cause = "is busy or not ours to open" if Path(path).exists() else "does not exist"
        raise LarynxNavError(
            f"The camera {path} {cause}; set source to a free one (found: {cameras_found()})."
        )
    wanted = {
        "pixel_format": (
            cv2.CAP_PROP_FOURCC,
            int.from_bytes(settings.pixel_format.encode(), "little"),
        ),
        "width_px": (cv2.CAP_PROP_FRAME_WIDTH, settings.width_px),
        "height_px": (cv2.CAP_PROP_FRAME_HEIGHT, settings.height_px),
        "rate_hz": (cv2.CAP_PROP_FPS, settings.rate_hz),
    }
    asked = {name: pair for name, pair in wanted.items() if pair[1]}
    for key, value in asked.values():
        capture.set(key, value)
    # A driver that lacks a format picks another and reports success.
    for name, (key, value) in asked.items():
        got = capture.get(key)
        if abs(got - value) > 0.5:
            capture.release()
            shown = (
                int(got).to_bytes(4, "little").decode("latin-1")
                if name == "pixel_format"
                else f"{got:g}"
            )
            raise LarynxNavError(
                f"The camera {path} gives {name} {shown}, not {getattr(settings, name)}; ask for "
                "a mode that 'v4l2-ctl --list-formats-ext' lists."
            )
    return capture


def _open_stream(url: str) -> cv2.VideoCapture:
    timeouts = [
        cv2.CAP_PROP_OPEN_TIMEOUT_MSEC,
        STREAM_TIMEOUT_MS,
        cv2.CAP_PROP_READ_TIMEOUT_MSEC,
        STREAM_TIMEOUT_MS,
    ]
    capture = cv2.VideoCapture(url, cv2.CAP_FFMPEG, timeouts)
    if not capture.isOpened():
        # Only the host is named, because a camera's URL often holds its password.
        raise LarynxNavError(
            f"The stream at {urlsplit(url).hostname} does not open; check the URL."
        )
    return capture


class LiveSource:
    """Reads on a thread. A consumer that falls behind gets the newest frame, and no frame twice."""

    def __init__(self, settings: CameraSettings, notify: Callable[[], None]) -> None:
        self._settings, self._notify, self._kind = settings, notify, kind_of(settings.source)
        self._newest: list[tuple[Frame, int]] = []
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self.trouble: str | None = None  # why a camera is delivering nothing just now
        self.error: BaseException | None = None
        self.ended = False
        self._frames = (
            self._replayed() if self._kind is Kind.RECORDED else self._captured(self._open())
        )

    def start(self) -> None:
        self._thread.start()

    def take(self) -> tuple[Frame, int] | None:
        """The frame, and when it arrived, in nanoseconds since the epoch."""
        return self._newest.pop() if self._newest else None

    def close(self) -> None:
        self._closing.set()
        if self._thread.is_alive():
            self._thread.join(1)

    def _run(self) -> None:
        try:
            for frame in self._frames:
                self._newest[:] = [(frame, time.time_ns())]
                self._notify()
                if self._closing.is_set():
                    return
        except Exception as error:  # The consumer raises it, on its own thread.
            self.error = error
        self.ended = True

    def _open(self) -> cv2.VideoCapture:
        if self._kind is Kind.DEVICE:
            return _open_device(self._settings)
        return _open_stream(self._settings.source)

    def _captured(self, capture: cv2.VideoCapture) -> Iterator[Frame]:
        while not self._closing.is_set():
            if (pixels := capture.read()[1]) is not None:
                check_size(pixels.shape[1], pixels.shape[0], "The camera's frame")
                self.trouble = None
                yield Frame(pixels, time.monotonic())
                continue
            self.trouble = "The camera went away; plug it in again, and it will be reopened."
            capture.release()
            while not capture.isOpened() and not self._closing.wait(REOPEN_S):
                try:
                    capture = self._open()
                except LarynxNavError as error:
                    self.trouble = str(error)
        capture.release()

    def _replayed(self) -> Iterator[Frame]:
        settings = self._settings
        recordings = recordings_in(Path(settings.source), settings.topic)
        still_s, due_s = 1 / (settings.rate_hz or DEFAULT_RATE_HZ), time.monotonic()
        for recording in itertools.cycle(recordings) if settings.loop else recordings:
            before_s = None
            for frame in recording.frames():
                gap_s = still_s if before_s is None else frame.time_s - before_s
                due_s = max(due_s + min(gap_s, LONGEST_PAUSE_S), time.monotonic() - still_s / 2)
                before_s = frame.time_s
                self._closing.wait(due_s - time.monotonic())
                yield frame


def watch(settings: CameraSettings, duration_s: float) -> Iterator[Frame]:
    """The newest frames of a source, for a while."""
    arrived = threading.Event()
    with closing(LiveSource(settings, arrived.set)) as source:
        source.start()
        deadline_s = time.monotonic() + duration_s
        while time.monotonic() < deadline_s and not source.ended:
            arrived.wait(0.1)
            arrived.clear()
            if taken := source.take():
                yield taken[0]
        if source.error:
            raise source.error
