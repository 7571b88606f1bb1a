"""Writes rosbag2's sqlite3 format as Humble does, and keeps it readable at every moment."""

import sqlite3
from collections.abc import Iterable, Mapping
from pathlib import Path

import yaml

from larynx_nav.files import write_bytes

_SCHEMA = """
CREATE TABLE schema(schema_version INTEGER PRIMARY KEY, ros_distro TEXT NOT NULL);
INSERT INTO schema VALUES (3, 'humble');
CREATE TABLE metadata(id INTEGER PRIMARY KEY, metadata_version INTEGER NOT NULL,
    metadata TEXT NOT NULL);
CREATE TABLE topics(id INTEGER PRIMARY KEY, name TEXT NOT NULL, type TEXT NOT NULL,
    serialization_format TEXT NOT NULL, offered_qos_profiles TEXT NOT NULL);
CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id INTEGER NOT NULL,
    timestamp INTEGER NOT NULL, data BLOB NOT NULL);
CREATE INDEX timestamp_idx ON messages (timestamp ASC);
"""

Message = tuple[str, int, bytes]  # topic, time in nanoseconds, serialised message


class BagWriter:
    def __init__(self, folder: Path, types: Mapping[str, str]) -> None:
        """`types` gives each topic's message type. The folder must be new."""
        folder.mkdir(parents=True)
        self._folder, self._types = folder, types
        self._ids = {topic: number for number, topic in enumerate(types, 1)}
        self._counts = dict.fromkeys(types, 0)
        self._first_ns = self._last_ns = 0
        self._file = f"{folder.name}_0.db3"
        self._database = sqlite3.connect(folder / self._file, check_same_thread=False)
        with self._database:  # One transaction, since each waits for the disk and the camera waits.
            self._database.executescript("PRAGMA page_size = 65536; BEGIN;" + _SCHEMA)
            rows = [(self._ids[topic], topic, kind) for topic, kind in types.items()]
            self._database.executemany("INSERT INTO topics VALUES (?, ?, ?, 'cdr', '')", rows)
        self._write_metadata()

    def write(self, messages: Iterable[Message]) -> None:
        """One transaction: after a kill, either all of these are in the bag or none."""
        messages = list(messages)
        with self._database:
            rows = ((self._ids[topic], time_ns, data) for topic, time_ns, data in messages)
            self._database.executemany("INSERT INTO messages VALUES (NULL, ?, ?, ?)", rows)
        for topic, time_ns, _ in messages:
            self._counts[topic] += 1
            self._first_ns, self._last_ns = self._first_ns or time_ns, time_ns
        self._write_metadata()

    def _write_metadata(self) -> None:
        def span() -> dict[str, object]:
            return {
                "starting_time": {"nanoseconds_since_epoch": self._first_ns},
                "duration": {"nanoseconds": self._last_ns - self._first_ns},
                "message_count": sum(self._counts.values()),
            }

        common = {"serialization_format": "cdr", "offered_qos_profiles": ""}
        information = {
            "version": 5,
            "storage_identifier": "sqlite3",
            **span(),
            "topics_with_message_count": [
                {
                    "topic_metadata": {"name": topic, "type": self._types[topic], **common},
                    "message_count": count,
                }
                for topic, count in self._counts.items()
            ],
            "compression_format": "",
            "compression_mode": "",
            "relative_file_paths": [self._file],
            "files": [{"path": self._file, **span()}],
        }
        text = yaml.safe_dump({"rosbag2_bagfile_information": information}, sort_keys=False)
        write_bytes(self._folder / "metadata.yaml", text.encode())

    def close(self) -> None:
        self._database.close()
