"""Frames from a rosbag2 recording, without ROS."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from larynx_nav.errors import LarynxNavError
from larynx_nav.frames.encodings import to_bgr
from larynx_nav.frames.frame import Frame
from larynx_nav.frames.optics import info_topic_of, optics_of_message

IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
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


def read_bag(path: Path, topic: str = "") -> Iterator[Frame]:
    from rosbags.rosbag2 import Reader
    from rosbags.typesys import Stores, get_typestore

    types = get_typestore(Stores.ROS2_HUMBLE)  # These messages are the same in every distribution.
    try:
        with Reader(path) as bag:
            images = [c for c in bag.connections if c.msgtype in IMAGE_TYPES and c.msgcount]
            topic = choose_topic(path, sorted({c.topic for c in images}), topic)
            info_topic = info_topic_of(topic)
            wanted = [c for c in images if c.topic == topic]
            wanted += [
                c for c in bag.connections if (c.topic, c.msgtype) == (info_topic, INFO_TYPE)
            ]
            optics = None
            for connection, time_ns, raw in bag.messages(wanted):
                message: Any = types.deserialize_cdr(raw, connection.msgtype)
                if connection.msgtype == INFO_TYPE:
                    optics = optics_of_message(message)
                else:
                    yield Frame(to_bgr(message), time_ns / 1e9, optics)
    except LarynxNavError:
        raise
    except Exception as error:  # Each storage and codec under rosbags has errors of its own.
        cause = " ".join(str(error).split()).rstrip(".")
        raise LarynxNavError(
            f"Cannot read the bag {path} ({cause}); copy it again or run 'ros2 bag reindex' on it."
        ) from error
