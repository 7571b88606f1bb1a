"""Records the cropped picture and everything that was decided from it."""

import json
from functools import partial
from pathlib import Path

from larynx_nav.nodes import topics
from larynx_nav.nodes.base import LarynxNode, quality_of
from larynx_nav.parameters import RecorderSettings
from larynx_nav.recording.session import Session

RECORDED = (
    *(topics.CAMERA_INFO, topics.IMAGE, topics.TARGET, topics.JOY, topics.DECISION),
    *(topics.REQUEST, topics.COMMAND, topics.GATE, topics.JOINTS, topics.JOURNAL),
    *(topics.AGA_RESULT, topics.VESSELS_RESULT),
)


class RecorderNode(LarynxNode[RecorderSettings]):
    def __init__(self) -> None:
        super().__init__("recorder", RecorderSettings)
        names = {topic: self.resolve_topic_name(topic.name) for topic in RECORDED}
        types = {
            name: f"{topic.type.__module__.partition('.')[0]}/msg/{topic.type.__name__}"
            for topic, name in names.items()
        }
        setup = json.loads(self.settings.setup or "{}")
        self._session = Session(Path(self.settings.folder), types, setup)
        # Best effort but for the journal, so that no publisher resends a picture for the disk.
        for topic, name in names.items():
            quality = quality_of(topic._replace(depth=max(topic.depth, 30)), reliable=False)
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
