"""The detector on recordings: stills each alone, videos and bags through the tracker."""

from larynx_nav.frames.reading import Read
from larynx_nav.glottis.detection import Detection
from larynx_nav.glottis.detector import Glance, GlottisDetector
from larynx_nav.glottis.tracker import Tracker


class OfflineDetector:
    def __init__(self, detector: GlottisDetector) -> None:
        self._detector, self._tracker = detector, Tracker()

    def begin(self, read: Read) -> Glance | Detection:
        """As much as needs no tracker, and so can run ahead on any thread."""
        detector = self._detector
        return detector.look(read.view) if read.recording.is_still else detector.glance(read.view)

    def finish(self, read: Read, begun: Glance | Detection) -> Detection:
        if isinstance(begun, Detection):
            return begun
        if read.number == 0:
            self._tracker.reset()
        return self._tracker(self._detector.conclude(begun, self._tracker.following))
