"""Frames from a rosbag2 recording, without ROS."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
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


def read_bag(path: Path, topic: str = "") -> Iterator[Frame]:
    from rosbags.rosbag2 import Reader
    from rosbags.typesys import Stores, get_typestore

    types = get_typestore(Stores.ROS2_HUMBLE)  # These messages are the same in every distribution.
    try:
        _recover(path)
        with Reader(path) as bag:
            images = [c for c in bag.connections if c.msgtype in IMAGE_TYPES and c.msgcount]
            topic = choose_topic(path, sorted({c.topic for c in images}), topic)
            info_topic = info_topic_of(topic)
            wanted = [c for c in images if c.topic == topic]
            wanted += [
                c for c in bag.connections if (c.topic, c.msgtype) == (info_topic, INFO_TYPE)
            ]
            optics, misfits = None, 0
            for connection, time_ns, raw in bag.messages(wanted):
                message: Any = types.deserialize_cdr(raw, connection.msgtype)
                if connection.msgtype == INFO_TYPE:
                    optics = optics_of_message(message)
                    continue
                pixels = to_bgr(message)
                # When the size changes, the first frames may be stored before their camera_info.
                misfits = misfits + 1 if optics and optics.size_px != pixels.shape[1::-1] else 0
                yield Frame(pixels, time_ns / 1e9, None if 0 < misfits <= EARLY_FRAMES else optics)
    except LarynxNavError:
        raise
    except Exception as error:  # Each storage and codec under rosbags has errors of its own.
        cause = " ".join(str(error).split()).rstrip(".")
        raise LarynxNavError(
            f"Cannot read the bag {path} ({cause}); copy it again or run 'ros2 bag reindex' on it."
        ) from error
