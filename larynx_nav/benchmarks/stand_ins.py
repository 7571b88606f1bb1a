"""Processes for the graph benchmark: a capture card, and the baseline's two nodes.

The baseline is what a lab would write in an afternoon: whole frames, reliably, over Fast DDS's
default segment, into YOLO11n-seg. Run as `python -m ... NODE FILE RATE_HZ BASELINE --ros-args ...`.
"""

import sys
import time
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from larynx_nav.arrays import Array
from larynx_nav.frames.encodings import to_bgr
from larynx_nav.frames.live import LiveSource
from larynx_nav.frames.optics import Optics
from larynx_nav.frames.profile import ScopeProfile
from larynx_nav.inference.onnx_runtime import OnnxRuntime
from larynx_nav.nodes import camera, messages, topics
from larynx_nav.nodes.base import LarynxNode
from larynx_nav.nodes.main import run
from larynx_nav.parameters import GlottisSettings
from larynx_nav.target import Sight, Target

DEFAULT_SEGMENT_MIB = 0.5
HELD_S = 0.5
NAME, FILE, RATE_HZ, BASELINE = sys.argv[1:5]


class Card:
    """Stands where cv2.VideoCapture does. The pictures stay on disk, out of the memory figure."""

    def __init__(self) -> None:
        self._files, self._number = sorted(Path(FILE).iterdir()), -1
        self._due_s = self._begun_s = time.monotonic()

    def read(self) -> tuple[bool, Array]:
        if (number := int((self._due_s - self._begun_s) / HELD_S)) != self._number:
            self._number, self._pixels = number, np.load(self._files[number % len(self._files)])
        self._pixels[:, self._pixels.shape[1] // 2 :][:, :16] ^= 3  # or it would count as frozen
        self._due_s = max(self._due_s + 1 / float(RATE_HZ), time.monotonic() - 0.1)
        time.sleep(max(self._due_s - time.monotonic(), 0))
        return True, self._pixels

    def release(self) -> None:
        """There is no device to close."""


class CardSource(LiveSource):
    def _open(self) -> Any:
        return Card()


class CameraNode(camera.CameraNode):
    source_kind = CardSource

    def _publish(self, pixels: Array, optics: Optics | None, stamp: Any) -> None:
        if BASELINE == "True":
            self._outlet.whole.publish(messages.image(pixels, stamp))
            self._frame_s = time.monotonic()
        else:
            super()._publish(pixels, optics, stamp)


class GlottisNode(LarynxNode[GlottisSettings]):
    def __init__(self) -> None:
        super().__init__("glottis", GlottisSettings)
        cv2.setNumThreads(0)
        self._session = OnnxRuntime(Path(FILE), threads=1)
        self._target = self.advertise(topics.TARGET)
        self.listen(topics.IMAGE, self._on_image, reliable=True)

    def _on_image(self, image: Any) -> None:
        size_px = tuple(self._session.input.shape[:1:-1])
        blob = cv2.dnn.blobFromImage(to_bgr(image), 1 / 255, size_px, swapRB=True)
        (rows,), (prototypes,) = self._session.run(blob).values()
        best = rows[:, rows[4].argmax()]
        moments = cv2.moments(
            (np.tensordot(best[-len(prototypes) :], prototypes, 1) > 0).astype(np.uint8)
        )
        target = Target(score=float(best[4]))
        if best[4] > 0.5 and moments["m00"]:
            optics = Optics.from_fov(prototypes.shape[2], prototypes.shape[1], ScopeProfile.fov_deg)
            ray = optics.ray(moments["m10"] / moments["m00"], moments["m01"] / moments["m00"])
            target = Target(Sight.OPEN, target.score, ray, ray)
        self._target.publish(messages.target(target, image.header))


if __name__ == "__main__":
    run(NAME, sys.argv[5:], __name__, DEFAULT_SEGMENT_MIB if BASELINE == "True" else None)
