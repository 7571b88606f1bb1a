"""The detector on a live stream: what the glottis node does with each frame."""

import math
from dataclasses import replace

from larynx_nav.frames.quality import FreezeWatch
from larynx_nav.frames.scope import View
from larynx_nav.glottis.detection import Detection
from larynx_nav.glottis.detector import GlottisDetector
from larynx_nav.glottis.tracker import Tracker

GAP_S = 0.5  # After a gap, or a jump back in time, what was seen before proves nothing.


class GlottisStream:
    def __init__(self, detector: GlottisDetector, confirm_frames: int) -> None:
        self._detector, self._tracker = detector, Tracker(confirm_frames)
        self._freeze, self._stamp_s = FreezeWatch(), -math.inf

    def __call__(self, view: View, stamp_s: float, now_s: float) -> Detection:
        if not 0 <= stamp_s - self._stamp_s < GAP_S:
            self._tracker.reset()
        self._stamp_s = stamp_s
        detection = self._tracker(self._detector.look(view, self._tracker.following))
        if self._freeze.is_frozen(view.pixels, now_s):
            return replace(detection, target=replace(detection.target, frozen=True))
        return detection
