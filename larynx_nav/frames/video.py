"""Video files."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import cv2

from larynx_nav.arrays import Array
from larynx_nav.errors import LarynxNavError
from larynx_nav.files import replacing
from larynx_nav.frames.frame import Frame
from larynx_nav.frames.limits import check_size

SUFFIXES = {".mp4", ".avi", ".mov", ".mkv", ".m4v", ".mpg", ".mpeg", ".webm", ".wmv", ".mts", ".ts"}
OUTPUT_CODECS = {".mp4": "mp4v", ".mov": "mp4v", ".mkv": "mp4v", ".avi": "MJPG"}
DEFAULT_RATE_HZ = 30.0


def read_video(path: Path) -> Iterator[Frame]:
    """Every frame, upright; then an error, if the file ends before its header says it should."""
    capture = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG)
    try:
        if not capture.isOpened():
            raise LarynxNavError(
                f"Cannot open {path} as a video: it is truncated or in an unknown format; "
                "copy or export it again."
            )
        capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        size_px = capture.get(cv2.CAP_PROP_FRAME_WIDTH), capture.get(cv2.CAP_PROP_FRAME_HEIGHT)
        check_size(int(size_px[0]), int(size_px[1]), str(path))
        rate_hz, promised = capture.get(cv2.CAP_PROP_FPS), capture.get(cv2.CAP_PROP_FRAME_COUNT)
        period_s = 1 / (rate_hz if rate_hz > 0 else DEFAULT_RATE_HZ)
        count, time_s, longest_gap_s = 0, -period_s, period_s
        while (pixels := capture.read()[1]) is not None:
            # Older OpenCV gives time 0 to the last frames that a decoder flushes.
            gap_s = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000 - time_s
            time_s += gap_s if gap_s > 0 else period_s
            count, longest_gap_s = count + 1, max(longest_gap_s, gap_s)
            yield Frame(pixels, time_s)
        # Some containers only estimate the count, from a length that includes the sound track.
        missing_s = promised * period_s - time_s
        if not count or (count < promised and missing_s > 3 * longest_gap_s + 0.1):
            raise LarynxNavError(
                f"{path} ends after {count} of {max(promised, 0):.0f} frames: it is truncated; "
                "copy or export it again."
            )
    finally:
        capture.release()


def check_new_video(path: Path) -> None:
    if path.exists():
        raise LarynxNavError(f"{path} exists already; move it or choose another name.")
    if path.suffix.lower() not in OUTPUT_CODECS:
        raise LarynxNavError(f"Cannot write {path}; end its name in {', '.join(OUTPUT_CODECS)}.")


class VideoOut:
    """Takes the first picture's size, and fits later ones into it."""

    def __init__(self, path: Path, rate_hz: float, cleanup: ExitStack) -> None:
        self._path, self._rate_hz, self._cleanup = path, rate_hz, cleanup
        self._writer: cv2.VideoWriter | None = None
        self._size_px = (0, 0)

    def write(self, pixels: Array) -> None:
        height, width = pixels.shape[:2]
        if self._writer is None:
            self._size_px = (width + width % 2, height + height % 2)
            partial = self._cleanup.enter_context(replacing(self._path))
            codec = OUTPUT_CODECS[self._path.suffix.lower()]
            code = int.from_bytes(codec.encode(), "little")
            self._writer = cv2.VideoWriter(str(partial), code, self._rate_hz, self._size_px)
            self._cleanup.callback(self._writer.release)
            if not self._writer.isOpened():
                raise LarynxNavError(f"Cannot write {self._path}; check the folder's permissions.")
        if (width, height) != self._size_px:
            scale = min(self._size_px[0] / width, self._size_px[1] / height)
            pixels = cv2.resize(pixels, (math.ceil(width * scale), math.ceil(height * scale)))
            pixels = pixels[: self._size_px[1], : self._size_px[0]]
            below, beside = self._size_px[1] - len(pixels), self._size_px[0] - pixels.shape[1]
            pixels = cv2.copyMakeBorder(pixels, 0, below, 0, beside, cv2.BORDER_CONSTANT)
        self._writer.write(pixels)


@contextmanager
def writing_video(path: Path, rate_hz: float = DEFAULT_RATE_HZ) -> Iterator[VideoOut]:
    check_new_video(path)
    with ExitStack() as cleanup:
        yield VideoOut(path, rate_hz, cleanup)
