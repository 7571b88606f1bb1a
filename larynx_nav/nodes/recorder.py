"""Records the cropped picture and everything that was decided from it."""

import json
import os
from functools import partial
from pathlib import Path

from rclpy.qos import QoSProfile, ReliabilityPolicy

from larynx_nav.nodes import topics
from larynx_nav.nodes.base import LarynxNode
from larynx_nav.parameters import RecorderSettings
from larynx_nav.recording.session import Session

RECORDED = (
    *(topics.CAMERA_INFO, topics.IMAGE, topics.TARGET, topics.JOY, topics.DECISION),
    *(topics.REQUEST, topics.COMMAND, topics.GATE, topics.JOINTS),
)


class RecorderNode(LarynxNode[RecorderSettings]):
    def __init__(self) -> None:
        super().__init__("recorder", RecorderSettings)
        os.nice(5)
        names = {topic: self.resolve_topic_name(topic.name) for topic in RECORDED}
        types = {
            name: f"{topic.type.__module__.partition('.')[0]}/msg/{topic.type.__name__}"
            for topic, name in names.items()
        }
        setup = json.loads(self.settings.setup or "{}")
        self._session = Session(Path(self.settings.folder), types, setup)
        # Best effort, so that no publisher ever waits for the disk.
        quality = QoSProfile(depth=30, reliability=ReliabilityPolicy.BEST_EFFORT)
        for topic, name in names.items():
            self.create_subscription(
                topic.type, name, partial(self._session.add, name), quality, raw=True
            )
        self.every(0.5, self._watch)
        self.get_logger().info(f"Recording to {self._session.folder}.")

    def _watch(self) -> None:
        session = self._session
        if session.trouble or session.dropped > self.counts.get("dropped", 0):
            self.complain(session.trouble or "The disk is too slow, so the recording has gaps.")
        self.counts["dropped"] = session.dropped

    def close(self) -> None:
        self._session.close()
