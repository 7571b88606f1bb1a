"""One recording: a new bag, what it was made with, and the thread that keeps the disk waiting."""

import hashlib
import json
import queue
import shutil
import sqlite3
import threading
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from larynx_nav import __version__
from larynx_nav.files import unused, write_bytes
from larynx_nav.frames.profile import load_profile
from larynx_nav.recording.writer import BagWriter, Message
from larynx_nav.shipped import GLOTTIS_MODEL

COMMIT_S = 0.25
MOST_WAITING_BYTES = 512 << 20
LEAST_FREE_BYTES = 200 << 20  # left for logs, and for the bag's own metadata


def _store_setup(folder: Path, parameters: dict[str, Any]) -> None:
    camera = parameters.get("camera", {})
    if "://" in camera.get("source", ""):  # A camera's URL often holds its password.
        camera["source"] = urlsplit(camera["source"]).hostname
    model = Path(parameters.get("glottis", {}).get("model") or GLOTTIS_MODEL)
    setup = {"version": 1, "larynx_nav": __version__, "parameters": parameters}
    setup["model_sha256"] = hashlib.sha256(model.read_bytes()).hexdigest()
    write_bytes(folder / "setup.json", json.dumps(setup, indent=2).encode())
    files = {
        "robot.yaml": parameters.get("controller", {}).get("robot"),
        "scope.yaml": camera.get("scope"),
        "camera_info.yaml": load_profile(camera.get("scope")).camera_info,
    }
    for name, source in files.items():
        if source:
            write_bytes(folder / name, Path(source).read_bytes())


class Session:
    def __init__(self, parent: Path, types: Mapping[str, str], parameters: dict[str, Any]) -> None:
        (self.folder,) = unused(parent / time.strftime("%Y-%m-%d_%H-%M-%S"))
        self._writer = BagWriter(self.folder, types)
        _store_setup(self.folder, parameters)
        self._waiting: queue.SimpleQueue[Message] = queue.SimpleQueue()
        self._added_bytes = self._written_bytes = self.dropped = 0
        self._offset_ns = time.time_ns() - time.monotonic_ns()  # A clock change must not reorder.
        self.trouble: str | None = None
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._write)
        self._thread.start()

    def add(self, topic: str, data: bytes) -> None:
        if self.trouble or self._added_bytes - self._written_bytes > MOST_WAITING_BYTES:
            self.dropped += 1
            return
        self._added_bytes += len(data)
        self._waiting.put((topic, time.monotonic_ns() + self._offset_ns, data))

    def _write(self) -> None:
        last = False
        while not (last or self.trouble):
            last = self._closing.wait(COMMIT_S)
            messages = [self._waiting.get() for _ in range(self._waiting.qsize())]
            try:
                if shutil.disk_usage(self.folder).free < LEAST_FREE_BYTES:
                    raise OSError("the disk is full")
                self._writer.write(messages)
            except (OSError, sqlite3.Error) as error:
                self.trouble = f"Recording to {self.folder} has stopped ({error}); free some space."
            self._written_bytes += sum(len(data) for *_, data in messages)

    def close(self) -> None:
        self._closing.set()
        self._thread.join()
        self._writer.close()
