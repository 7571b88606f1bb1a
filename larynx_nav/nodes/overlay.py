"""Draws the operator's view."""

import math
import time
from collections import deque
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from larynx_nav import wire
from larynx_nav.control.status import Decision, Instruction, State
from larynx_nav.frames.optics import Optics
from larynx_nav.frames.video import writing_video
from larynx_nav.nodes import messages, topics
from larynx_nav.nodes.base import MAX_STAMP_OFFSET_S, LarynxNode
from larynx_nav.nodes.pictures import Pictures
from larynx_nav.nodes.scene3d import Scene3D
from larynx_nav.overlay.drawing import Scene, draw
from larynx_nav.overlay.pose import TipPose
from larynx_nav.parameters import OverlaySettings
from larynx_nav.robot import load_robot

STALE_S = 0.25
REFRESH_S = 0.05
SILENT = Decision(State.FAULT, "the controller is silent", Instruction.STOP)
STARTING = Decision(State.HOLDING, "starting")


class OverlayNode(LarynxNode[OverlaySettings]):
    def __init__(self) -> None:
        super().__init__("overlay", OverlaySettings)
        cv2.setNumThreads(0)
        settings, self._cleanup = self.settings, ExitStack()
        self._robot = load_robot(settings.robot) if settings.robot else None
        self._video = (
            self._cleanup.enter_context(writing_video(Path(settings.video)))
            if settings.video
            else None
        )
        blank = np.zeros((400, 400, 3), np.uint8)
        self._scene = Scene(blank, Optics.from_fov(400, 400, 90), STARTING, banner=settings.banner)
        self._stamp = self.now()
        self._decision: Any = None
        self._analyses: dict[str, tuple[str, float]] = {}
        self._pose, self._scene3d = TipPose(self._robot), Scene3D(self)
        self._frame_s = self._decided_s = self._drawn_s = -math.inf
        self._pictures, self._publisher = Pictures(self), self.advertise(topics.OVERLAY)
        self._recent: dict[topics.Topic, deque[Any]] = {}
        for topic in (topics.IMAGE, topics.TARGET, topics.MASK):
            self._recent[topic] = deque(maxlen=4)
            self.listen(topic, lambda message, topic=topic: self._on_part(topic, message))  # type: ignore[misc]
        self.listen(topics.DECISION._replace(depth=1), self._on_decision)
        self.listen(topics.JOINTS, self._on_joints)
        for topic in (topics.AGA_RESULT, topics.VESSELS_RESULT):
            self.listen(topic, self._on_analysis)
        self.every(REFRESH_S, self._refresh)

    def _on_analysis(self, message: Any) -> None:
        for status in message.status:
            self._analyses[status.name] = status.message, time.monotonic()

    def _on_decision(self, message: Any) -> None:
        self._decision, self._decided_s = wire.read_decision(message), time.monotonic()

    def _on_joints(self, message: Any) -> None:
        positions = wire.read_positions(message, self._robot.names) if self._robot else ()
        if self._robot and positions and all(map(math.isfinite, positions)):
            self._pose.follow(positions)
            pairs = zip(self._robot.joints, positions, strict=True)
            travel = {j.name: p / (j.max_rad if p > 0 else -j.min_rad) for j, p in pairs}
            self._scene = replace(self._scene, travel=travel)

    def _on_part(self, topic: topics.Topic, message: Any) -> None:
        """An outline is only ever drawn on the frame that it was found in."""
        self._recent[topic].append(message)
        stamp = message.header.stamp
        parts = [
            next((m for m in kept if m.header.stamp == stamp), None)
            for kept in self._recent.values()
        ]
        image, target, mask = parts
        if image is None or target is None or mask is None or mask.width != image.width:
            return
        view = self._pictures.view(image)
        replayed = abs(time.time() - wire.stamp_s(image)) > MAX_STAMP_OFFSET_S
        self._scene = replace(
            self._scene,
            pixels=view.pixels,
            optics=view.optics,
            target=wire.read_target(target),
            mask=np.frombuffer(mask.data, np.uint8).reshape(mask.height, mask.width),
            banner=self.settings.banner or ("REPLAY" if replayed else ""),
        )
        self._stamp, self._frame_s = image.header, time.monotonic()
        self._draw()

    def _refresh(self) -> None:
        target, live = self._scene.target, time.monotonic() - self._frame_s < STALE_S
        self._scene3d.publish(self._pose, target.aim if live and not target.frozen else None)
        if time.monotonic() - self._drawn_s > 1.5 * REFRESH_S:
            self._draw()

    def _draw(self, last: Decision | None = None) -> None:
        self._drawn_s = now_s = time.monotonic()
        if not (self._video or self._publisher.get_subscription_count()):
            return
        decision = self._decision or STARTING
        if self._decision and now_s - self._decided_s > STALE_S:
            decision = SILENT
        stale = last is not None or now_s - self._frame_s > STALE_S
        notes = tuple(
            (text, now_s - then_s) for _, (text, then_s) in sorted(self._analyses.items())
        )
        canvas = draw(replace(self._scene, decision=last or decision, stale=stale, notes=notes))
        self._publisher.publish(messages.image(canvas, self._stamp))
        if self._video and self._frame_s > -math.inf and not last:
            self._video.write(canvas)

    def close(self) -> None:
        # A viewer keeps its last picture for ever, and that must not say "advance".
        self._draw(Decision(State.FAULT, "the graph has stopped", Instruction.STOP))
        self._cleanup.close()
