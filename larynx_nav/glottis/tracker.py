"""Believes a target only after seeing it in the same place in several frames running."""

import math

from larynx_nav.geometry import angle_between_rad
from larynx_nav.glottis.detection import Detection
from larynx_nav.parameters import GlottisSettings
from larynx_nav.target import Target

FORGIVEN_MISSES = 2
JUMP_RAD = math.radians(8)
JUMP_PER_SIZE = 0.15  # The centre of a large box is less steady.


class Tracker:
    def __init__(self, confirm_frames: int = GlottisSettings.confirm_frames) -> None:
        self._confirm_frames = confirm_frames
        self.reset()

    def reset(self) -> None:
        self._last = Target()
        self._sightings = self._misses = 0

    @property
    def following(self) -> bool:
        return self._sightings >= self._confirm_frames

    def confirms(self, target: Target) -> bool:
        if target.box is None:
            self._misses += 1
            if self._misses > FORGIVEN_MISSES or not self.following:
                self.reset()
            return False
        if self._last.box:
            allowed_rad = JUMP_RAD + JUMP_PER_SIZE * min(target.size_rad, self._last.size_rad)
            if angle_between_rad(target.box, self._last.box) > allowed_rad:
                self.reset()
        self._last, self._misses = target, 0
        self._sightings += 1
        return self.following

    def __call__(self, detection: Detection) -> Detection:
        confirmed = self.confirms(detection.target)
        return detection.unconfirmed() if detection.found and not confirmed else detection
