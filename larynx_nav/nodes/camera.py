"""Publishes the scope's picture, cut out of whatever carries it."""

import time
from typing import Any

import cv2
from rclpy.qos import ReliabilityPolicy
from sensor_msgs.msg import CompressedImage

from larynx_nav.arrays import Array
from larynx_nav.frames.encodings import to_bgr
from larynx_nav.frames.kinds import Kind, kind_of
from larynx_nav.frames.live import LiveSource
from larynx_nav.frames.optics import Optics, info_topic_of, optics_of_message
from larynx_nav.frames.profile import load_profile
from larynx_nav.frames.scope import Scope
from larynx_nav.nodes import messages, topics
from larynx_nav.nodes.base import LarynxNode
from larynx_nav.nodes.outlet import Outlet
from larynx_nav.parameters import CameraSettings

SILENCE_S = 3.0
WATCH_S = 0.1
SETTLE_S = 0.3  # A subscriber learns of us a moment after we learn of it.


class CameraNode(LarynxNode[CameraSettings]):
    source_kind = LiveSource

    def __init__(self) -> None:
        super().__init__("camera", CameraSettings)
        cv2.setNumThreads(0)
        self._scope = Scope(load_profile(self.settings.scope), stream=True)
        self._outlet = Outlet(self)
        self.counts = {"frames": 0, "refused": 0}
        self._frame_s = self._waited_s = time.monotonic()
        self._kind = kind_of(self.settings.source)
        self._source: LiveSource | None = None
        self._driver_optics: Optics | None = None
        self._subscription: Any = None
        self._subscribed_as: Any = None
        self._started, self._awaiting_recorder = False, self.settings.recorded
        if self._kind is Kind.TOPIC:
            self._topic = self.resolve_topic_name(self.settings.topic or topics.SOURCE_IMAGE.name)
            self.listen(topics.SOURCE_INFO._replace(name=info_topic_of(self._topic)), self._on_info)
            self.every(WATCH_S, self._watch_topic)
        else:
            self._source = self.source_kind(
                self.settings, self.create_guard_condition(self._on_frame).trigger
            )
            self.every(WATCH_S, self._watch_source)

    def _recorder_ready(self) -> bool:
        """No trial can begin without a picture, so none begins before its recording does."""
        if self._awaiting_recorder:
            listeners = self.get_subscriptions_info_by_topic(self._outlet.whole.topic_name)
            self._awaiting_recorder = all(each.node_name != "recorder" for each in listeners)
        return not self._awaiting_recorder

    def _publish(self, pixels: Array, optics: Optics | None, stamp: Any) -> None:
        if not self._recorder_ready():
            return
        self._outlet.publish(self._scope.locate(pixels, optics), stamp)
        self.counts["frames"] += 1
        self._frame_s = time.monotonic()

    def _on_frame(self) -> None:
        if self._source and (taken := self._source.take()):
            frame, time_ns = taken
            self._publish(
                frame.pixels, frame.optics, messages.header(time_ns, messages.OPTICAL_FRAME)
            )

    def _watch_source(self) -> None:
        source, now_s = self._source, time.monotonic()
        assert source is not None
        if not self._started:
            # A recording waits for the detector, which may be building its engine.
            ready = self.count_publishers(self.resolve_topic_name(topics.TARGET.name))
            self._waited_s = self._waited_s if ready and self._recorder_ready() else now_s
            if self._kind is not Kind.RECORDED or now_s - self._waited_s > SETTLE_S:
                self._started, self._frame_s = True, now_s
                source.start()
        elif source.ended:
            if now_s - self._frame_s > SETTLE_S:  # The last frame is still on its way.
                if source.error:
                    raise source.error
                self.get_logger().info(f"The recording ended after {self.counts['frames']} frames.")
                self.finished = True
        elif source.trouble or now_s - self._frame_s > SILENCE_S:
            self.complain(source.trouble or "The camera sends no frames; check its signal.")

    def _on_info(self, message: Any) -> None:
        self._driver_optics = optics_of_message(message)

    def _on_image(self, message: Any) -> None:
        message.header.frame_id = messages.OPTICAL_FRAME
        self._publish(to_bgr(message), self._driver_optics, message.header)

    def on_trouble(self, cause: str) -> None:
        self.counts["refused"] += 1
        self._frame_s = time.monotonic()

    def _watch_topic(self) -> None:
        """Subscribes as the driver publishes, since best effort alone may lose large frames."""
        publishers = self.get_publishers_info_by_topic(self._topic)
        if publishers:
            compressed = publishers[0].topic_type.endswith("CompressedImage")
            reliable = publishers[0].qos_profile.reliability == ReliabilityPolicy.RELIABLE
            if (compressed, reliable) != self._subscribed_as:
                if self._subscription:
                    self.destroy_subscription(self._subscription)
                topic = topics.Topic(
                    self._topic, CompressedImage if compressed else topics.IMAGE.type
                )
                self._subscription = self.listen(
                    topic, self._on_image, sole=True, reliable=reliable
                )
                self._subscribed_as = compressed, reliable
        if time.monotonic() - self._frame_s > SILENCE_S:
            self.complain(self._why_silent(publishers))

    def _why_silent(self, publishers: list[Any]) -> str:
        if publishers:
            first = publishers[0]
            about = f"{first.node_name}, {first.topic_type}, {first.qos_profile.reliability.name}"
            return (
                f"{self._topic} is silent though it has a publisher ({about}); check that driver."
            )
        images = [
            name for name, kinds in self.get_topic_names_and_types() if kinds[0].endswith("Image")
        ]
        seen = ", ".join(images)
        return f"Nobody publishes {self._topic}; start the driver, or set topic (seen: {seen})."

    def close(self) -> None:
        if self._source:
            self._source.close()
