"""The detector on recordings: stills each alone, videos and bags through the tracker."""

from larynx_nav.frames.reading import Read
from larynx_nav.glottis.detection import Detection
from larynx_nav.glottis.detector import GlottisDetector
from larynx_nav.glottis.tracker import Tracker


class OfflineDetector:
    def __init__(self, detector: GlottisDetector) -> None:
        self._detector, self._tracker = detector, Tracker()

    def __call__(self, read: Read) -> Detection:
        if read.number == 0:
            self._tracker.reset()
        detection = self._detector.look(read.view, self._tracker.following)
        return detection if read.recording.is_still else self._tracker(detection)
