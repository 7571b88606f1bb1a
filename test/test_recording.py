import os
import shutil
import sqlite3
from types import SimpleNamespace

import pytest
import yaml
from rosbags.rosbag2 import Reader

from larynx_nav.frames.bags import _recover
from larynx_nav.recording.session import Session
from larynx_nav.recording.writer import BagWriter

TYPES = {"/joy": "sensor_msgs/msg/Joy"}


def contents(folder):
    with Reader(folder) as bag:
        return [data for *_, data in bag.messages()]


def test_a_bag_caught_in_the_middle_of_a_write_keeps_what_came_before(tmp_path):
    writer = BagWriter(tmp_path / "bag", TYPES)
    writer.write([("/joy", 1, b"kept")])
    database = sqlite3.connect(next((tmp_path / "bag").glob("*.db3")))
    database.execute("PRAGMA cache_size = 1")  # so that half a transaction reaches the file
    database.executemany("INSERT INTO messages VALUES (NULL, 1, 2, ?)", [(os.urandom(10**6),)] * 9)
    shutil.copytree(tmp_path / "bag", tmp_path / "killed")
    database.close()
    writer.close()
    _recover(tmp_path / "killed")
    assert contents(tmp_path / "killed") == [b"kept"]
    metadata = yaml.safe_load((tmp_path / "killed" / "metadata.yaml").read_text())
    assert metadata["rosbag2_bagfile_information"]["version"] == 5  # the newest that Humble writes


def test_recordings_never_share_a_folder_or_store_a_password(tmp_path):
    sessions = [
        Session(tmp_path, TYPES, {"camera": {"source": "rtsp://me:secret@localhost/a"}})
        for _ in range(3)
    ]
    for number, session in enumerate(sessions):
        session.add("/joy", bytes([number]))
        session.close()
    assert [contents(session.folder) for session in sessions] == [[b"\0"], [b"\1"], [b"\2"]]
    assert "secret" not in (sessions[0].folder / "setup.json").read_text()


def test_a_full_disk_is_reported_and_the_bag_still_opens(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    session = Session(tmp_path, TYPES, {})
    session.add("/joy", b"late")
    session.close()
    assert "the disk is full" in session.trouble
    assert contents(session.folder) == []


def test_an_existing_folder_is_never_written_into(tmp_path):
    with pytest.raises(FileExistsError):
        BagWriter(tmp_path, TYPES)
