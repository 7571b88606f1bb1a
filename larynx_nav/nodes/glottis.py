"""Finds the glottis in each frame."""

import time
from typing import Any

import cv2
from geometry_msgs.msg import Point, Vector3

from larynx_nav.frames.encodings import to_bgr
from larynx_nav.frames.quality import STEERING_PX
from larynx_nav.frames.scope import View
from larynx_nav.glottis.detection import Detection
from larynx_nav.glottis.detector import GlottisDetector
from larynx_nav.glottis.stream import GlottisStream
from larynx_nav.nodes import messages, topics
from larynx_nav.nodes.base import LarynxNode
from larynx_nav.nodes.later import Later
from larynx_nav.nodes.pictures import Pictures
from larynx_nav.parameters import GlottisSettings
from larynx_nav.wire import stamp_s

EXTRAS_S = 0.002


class GlottisNode(LarynxNode[GlottisSettings]):
    def __init__(self) -> None:
        super().__init__("glottis", GlottisSettings)
        cv2.setNumThreads(0)
        detector = GlottisDetector(
            self.settings.backend, self.settings.threads, self.settings.model
        )
        self.get_logger().info(f"Running on {detector.backend}.")
        self.counts = {"backend": detector.backend, "frames": 0}
        self._stream = GlottisStream(detector, self.settings.confirm_frames)
        self._pictures = Pictures(self)
        small_will_do = detector.info.input_px <= STEERING_PX
        self.listen(
            topics.SMALL_IMAGE if small_will_do else topics.IMAGE, self._on_image, sole=True
        )
        self._target, self._mask = self.advertise(topics.TARGET), self.advertise(topics.MASK)
        self._centroid, self._heading = map(self.advertise, (topics.CENTROID, topics.HEADING))
        self._later = Later(self, EXTRAS_S)

    def _on_image(self, image: Any) -> None:
        if self._pictures.optics is None:  # Without it, the rays of a squeezed copy would be wrong.
            return
        view = View.of_picture(to_bgr(image), self._pictures.optics)
        detection = self._stream(view, stamp_s(image), time.monotonic())
        self._target.publish(messages.target(detection.target, image.header))
        self._later(lambda: self._publish_extras(detection, image.header))
        self.counts["frames"] += 1

    def _publish_extras(self, detection: Detection, stamp: Any) -> None:
        target = detection.target
        if target.centroid and not target.frozen and self._centroid.get_subscription_count():
            x, y, z = target.centroid
            self._centroid.publish(topics.CENTROID.type(header=stamp, point=Point(x=x, y=y, z=z)))
        if target.box and not target.frozen and self._heading.get_subscription_count():
            x, y, z = target.box
            self._heading.publish(topics.HEADING.type(header=stamp, vector=Vector3(x=x, y=y, z=z)))
        if self._mask.get_subscription_count():
            self._mask.publish(messages.image(detection.mask, stamp))
