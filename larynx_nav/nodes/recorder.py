"""Records the cropped picture and everything that was decided from it."""

import json
from functools import partial
from pathlib import Path

from rclpy.serialization import deserialize_message, serialize_message

from larynx_nav.frames.bags import IMAGE_TYPES
from larynx_nav.nodes import messages, topics
from larynx_nav.nodes.base import LarynxNode
from larynx_nav.parameters import RecorderSettings
from larynx_nav.recording.session import Session

AS_JPEG = {"raw": False, "jpeg": True}
MOST_RAW_BYTES = 1_000_000  # 640x480; at 30 Hz, more would outrun a Jetson's SD card
JPEG_QUALITY = 95
RECORDED = (
    *(topics.CAMERA_INFO, topics.IMAGE, topics.TARGET, topics.JOY, topics.DECISION),
    *(topics.REQUEST, topics.COMMAND, topics.GATE, topics.JOINTS, topics.JOURNAL),
    *(topics.AGA_RESULT, topics.VESSELS_RESULT),
)


class RecorderNode(LarynxNode[RecorderSettings]):
    def __init__(self) -> None:
        super().__init__("recorder", RecorderSettings)
        names = {topic: self.resolve_topic_name(topic.name) for topic in RECORDED}
        self._image_name, self._as_jpeg = names[topics.IMAGE], AS_JPEG.get(self.settings.pictures)
        types = {
            name: f"{topic.type.__module__.partition('.')[0]}/msg/{topic.type.__name__}"
            for topic, name in names.items()
        }
        types[f"{self._image_name}/compressed"] = IMAGE_TYPES[1]
        setup = json.loads(self.settings.setup or "{}")
        self._session = Session(Path(self.settings.folder), types, setup)
        # Best effort but for the journal, so that no publisher resends a picture for the disk.
        for topic, name in names.items():
            add = self._on_image if topic is topics.IMAGE else partial(self._session.add, name)
            self.listen(topic._replace(depth=max(topic.depth, 30)), add, raw=True)
        self.every(0.5, self._watch)
        self.get_logger().info(f"Recording to {self._session.folder}.")

    def _on_image(self, raw: bytes) -> None:
        if self._as_jpeg is None:  # Decided once, so that the pictures are all on one topic.
            self._as_jpeg = len(raw) > MOST_RAW_BYTES
        if not self._as_jpeg:
            self._session.add(self._image_name, raw)
            return
        jpeg = messages.compressed(deserialize_message(raw, topics.IMAGE.type), JPEG_QUALITY)
        self._session.add(f"{self._image_name}/compressed", serialize_message(jpeg))

    def _watch(self) -> None:
        session = self._session
        if session.trouble or session.dropped > self.counts.get("dropped", 0):
            self.complain(session.trouble or "The disk is too slow, so the recording has gaps.")
        self.counts["dropped"] = session.dropped

    def close(self) -> None:
        self._session.close()
