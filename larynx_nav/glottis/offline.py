"""The detector on recordings: stills each alone, videos and bags through the tracker."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from larynx_nav.frames.reading import Read
from larynx_nav.glottis.detection import Detection
from larynx_nav.glottis.detector import Glance, GlottisDetector
from larynx_nav.glottis.tracker import Tracker

WORKERS = 2


def detect_all(
    detector: GlottisDetector, reads: Iterable[Read]
) -> Iterator[tuple[Read, Detection]]:
    """First looks run a few frames ahead on other threads, since they need no tracker."""
    tracker = Tracker()
    pending: deque[tuple[Read, Future[Glance]]] = deque()

    def oldest() -> tuple[Read, Detection]:
        read, glance = pending.popleft()
        if read.number == 0:
            tracker.reset()
        detection = detector.conclude(glance.result(), tracker.following)
        return read, detection if read.recording.is_still else tracker(detection)

    with ThreadPoolExecutor(WORKERS) as pool:
        for read in reads:
            pending.append((read, pool.submit(detector.glance, read.view)))
            if len(pending) > 2 * WORKERS:
                yield oldest()
        while pending:
            yield oldest()
