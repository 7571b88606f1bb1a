"""The detector on recordings: stills each alone, videos and bags through the tracker."""

import queue
import threading
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from larynx_nav.errors import LarynxNavError
from larynx_nav.frames.frame import Frame
from larynx_nav.frames.profile import ScopeProfile
from larynx_nav.frames.recorded import Recording
from larynx_nav.frames.scope import Scope, View
from larynx_nav.glottis.detection import Detection
from larynx_nav.glottis.detector import GlottisDetector
from larynx_nav.glottis.tracker import Tracker

READ_AHEAD = 4


class Result(NamedTuple):
    recording: Recording
    number: int
    time_s: float
    detection: Detection


_Read = tuple[Recording, int, Frame, View]


def read_views(recordings: Iterable[Recording], profile: ScopeProfile) -> Iterator[_Read]:
    for recording in recordings:
        scope = Scope(profile, stream=not recording.is_still)
        for number, frame in enumerate(recording.frames()):
            yield recording, number, frame, scope.view(frame.pixels, frame.optics)


def _read(
    recordings: Iterable[Recording], profile: ScopeProfile
) -> Iterator[_Read | LarynxNavError]:
    for recording in recordings:
        try:
            yield from read_views([recording], profile)
        except LarynxNavError as error:
            named = str(recording.path) in str(error)
            yield error if named else LarynxNavError(f"{recording.path}: {error}")


def _ahead(items: Iterator[_Read | LarynxNavError]) -> Iterator[_Read | LarynxNavError]:
    """Decodes on a second thread while the network runs."""
    ready: queue.Queue[_Read | Exception | None] = queue.Queue(READ_AHEAD)
    stopping = threading.Event()

    def produce() -> None:
        try:
            for item in items:
                ready.put(item)
                if stopping.is_set():
                    break
        except Exception as error:
            ready.put(error)
        ready.put(None)

    threading.Thread(target=produce, daemon=True).start()
    item: _Read | Exception | None = None
    try:
        while (item := ready.get()) is not None:
            if isinstance(item, Exception) and not isinstance(item, LarynxNavError):
                raise item
            yield item
    finally:
        stopping.set()
        while item is not None:  # Python must not exit while the decoder is at work.
            item = ready.get()


def detect_all(
    detector: GlottisDetector, recordings: Iterable[Recording]
) -> Iterator[Result | LarynxNavError]:
    """An unreadable recording yields its error, and the rest go on."""
    tracker = Tracker()
    for item in _ahead(_read(recordings, detector.profile)):
        if isinstance(item, LarynxNavError):
            yield item
            continue
        recording, number, frame, view = item
        if number == 0:
            tracker.reset()
        detection = detector.look(view, tracker.following)
        yield Result(
            recording, number, frame.time_s, detection if recording.is_still else tracker(detection)
        )
