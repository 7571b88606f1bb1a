"""Passes the operator's view to other machines. It is the only node that they can reach."""

import math
import time
from typing import Any

import cv2

from larynx_nav.nodes import messages, topics
from larynx_nav.nodes.base import LarynxNode
from larynx_nav.parameters import WatchSettings

JPEG_QUALITY = 80


class WatchNode(LarynxNode[WatchSettings]):
    def __init__(self) -> None:
        super().__init__("watch", WatchSettings)
        cv2.setNumThreads(0)
        self._raw, self._jpeg = map(self.advertise, (topics.WATCHED, topics.WATCHED_JPEG))
        self._sent_s = -math.inf
        self.listen(topics.OVERLAY, self._on_overlay)

    def _on_overlay(self, image: Any) -> None:
        if self._jpeg.get_subscription_count():
            self._jpeg.publish(messages.compressed(image, JPEG_QUALITY))
        due = time.monotonic() - self._sent_s > 1 / self.settings.raw_rate_hz
        if due and self._raw.get_subscription_count():
            self._sent_s = time.monotonic()
            self._raw.publish(image)
