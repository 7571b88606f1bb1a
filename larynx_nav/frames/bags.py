"""Frames from a rosbag2 recording, without ROS."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from larynx_nav.errors import LarynxNavError
from larynx_nav.frames.encodings import to_bgr
from larynx_nav.frames.frame import Frame
from larynx_nav.frames.optics import info_topic_of, optics_of_message

IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
EARLY_FRAMES = 3
INFO_TYPE = "sensor_msgs/msg/CameraInfo"


def choose_topic(path: Path, topics: list[str], wanted: str) -> str:
    if not topics:
        raise LarynxNavError(f"{path} holds no images; record the camera's topic as well.")
    if wanted:
        matching = [topic for topic in topics if topic.lstrip("/") == wanted.lstrip("/")]
    else:
        matching = topics
    if len(matching) != 1:
        raise LarynxNavError(
            f"{path} has the image topics {', '.join(topics)}; choose one with --topic NAME "
            "(in the graph, topic:=NAME)."
        )
    return matching[0]


def _recover(path: Path) -> None:
    """Has SQLite undo a killed recorder's last transaction, which rosbags would not."""
    for database in path.glob("*.db3") if path.is_dir() else [path]:
        if Path(f"{database}-journal").exists():
            with closing(sqlite3.connect(database)) as connection:
                connection.execute("SELECT count(*) FROM topics")


class Bag:
    def __init__(self, reader: Any) -> None:
        from rosbags.typesys import Stores, get_typestore

        self._reader = reader
        self._store = get_typestore(Stores.ROS2_HUMBLE)  # Ours are the same in every distribution.
        self.types: dict[str, str] = {c.topic: c.msgtype for c in reader.connections if c.msgcount}

    def ending(self, name: str) -> list[str]:
        """The topics of this relative name, in any namespace."""
        return [topic for topic in self.types if topic.endswith(f"/{name}")]

    def messages(
        self, topics: Sequence[str], start_ns: int | None = None, stop_ns: int | None = None
    ) -> Iterator[tuple[str, int, Any]]:
        wanted = [c for c in self._reader.connections if c.topic in topics]
        for connection, time_ns, raw in self._reader.messages(wanted, start_ns, stop_ns):
            yield connection.topic, time_ns, self._store.deserialize_cdr(raw, connection.msgtype)


@contextmanager
def open_bag(path: Path) -> Iterator[Bag]:
    from rosbags.rosbag2 import Reader

    try:
        _recover(path)
        with Reader(path) as reader:
            yield Bag(reader)
    except LarynxNavError:
        raise
    except Exception as error:  # Each storage and codec under rosbags has errors of its own.
        cause = " ".join(str(error).split()).rstrip(".")
        raise LarynxNavError(
            f"Cannot read the bag {path} ({cause}); copy it again or run 'ros2 bag reindex' on it."
        ) from error


def read_bag(path: Path, topic: str = "") -> Iterator[Frame]:
    with open_bag(path) as bag:
        images = sorted(name for name, kind in bag.types.items() if kind in IMAGE_TYPES)
        topics = [topic := choose_topic(path, images, topic)]
        topics += [info_topic_of(topic)] * (bag.types.get(info_topic_of(topic)) == INFO_TYPE)
        optics, misfits = None, 0
        for name, time_ns, message in bag.messages(topics):
            if name != topic:
                optics = optics_of_message(message)
                continue
            pixels = to_bgr(message)
            # When the size changes, the first frames may be stored before their camera_info.
            misfits = misfits + 1 if optics and optics.size_px != pixels.shape[1::-1] else 0
            yield Frame(pixels, time_ns / 1e9, None if 0 < misfits <= EARLY_FRAMES else optics)
