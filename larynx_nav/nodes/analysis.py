"""What the two analyses share: they take no frames, and load nothing, until they are asked."""

import json
import math
import os
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import cv2
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from std_srvs.srv import SetBool, Trigger

from larynx_nav.errors import LarynxNavError
from larynx_nav.nodes import messages, topics
from larynx_nav.nodes.base import LarynxNode
from larynx_nav.nodes.pictures import Pictures
from larynx_nav.overlay.lettering import captioned
from larynx_nav.parameters import AgaSettings, VesselsSettings

Settings = TypeVar("Settings", bound=AgaSettings | VesselsSettings)
FRAME_WAIT_S = 3.0
LINGER_S = 1.0  # Calls often come in runs, and subscribing anew costs a frame or two.
EARLY_FRAMES = 2  # These may come before their camera_info.


class AnalysisNode(LarynxNode[Settings]):
    def __init__(
        self, name: str, kind: type[Settings], result: topics.Topic, picture: topics.Topic
    ) -> None:
        super().__init__(name, kind)
        cv2.setNumThreads(0)
        self._result, self._picture = self.advertise(result), self.advertise(picture)
        self._analyser: Any = None
        # The work gets only idle time. DDS must not: a starved thread could hold a lock that
        # steering needs.
        idle = (0, os.SCHED_IDLE, os.sched_param(0))
        self._worker = ThreadPoolExecutor(1, initializer=os.sched_setscheduler, initargs=idle)
        self._pictures: Pictures | None = None
        self._listeners: list[Any] = []
        self._waiting: list[Future] = []
        self._streaming, self._frames = False, 0
        self._asked_s = self._due_s = -math.inf
        self.counts = {"frames": 0}
        # Reentrant, so that frames arrive while a call waits for one.
        group = ReentrantCallbackGroup()
        self.create_service(Trigger, f"{name}/analyse", self._on_analyse, callback_group=group)
        self.create_service(SetBool, f"{name}/stream", self._on_stream)
        self.every(1.0, self._tidy)

    def open_analyser(self) -> Any:
        """Something with `look(view)`, whose result has `summary`, `to_dict` and `picture`."""
        raise NotImplementedError

    def _wake(self) -> None:
        self._analyser = self._analyser or self._worker.submit(self.open_analyser).result()
        if self._pictures is None:
            self._pictures, self._frames = Pictures(self), 0
            self._listeners = [self._pictures.listener, self.listen(topics.IMAGE, self._on_image)]
        self._asked_s = time.monotonic()

    async def _on_analyse(self, request: Any, response: Any) -> Any:
        try:
            self._wake()
        except LarynxNavError as error:
            response.message = str(error)
            return response
        self._waiting.append(answer := Future(executor=self.executor))
        response.success, response.message = await answer
        return response

    def _on_stream(self, request: Any, response: Any) -> Any:
        try:
            if request.data:
                self._wake()
            self._streaming, response.success = request.data, True
        except LarynxNavError as error:
            response.message = str(error)
        return response

    def _answer(self, success: bool, text: str) -> None:
        while self._waiting:
            self._waiting.pop().set_result((success, text))

    def _tidy(self) -> None:
        idle_s = time.monotonic() - self._asked_s
        if idle_s > FRAME_WAIT_S:
            self._answer(False, f"No frame came for {FRAME_WAIT_S:g} s; check the camera node.")
        if idle_s > LINGER_S and not (self._waiting or self._streaming):
            while self._listeners:
                self.destroy_subscription(self._listeners.pop())
            self._pictures = None

    def _on_image(self, image: Any) -> None:
        self._frames, now_s = self._frames + 1, time.monotonic()
        if self._pictures is None or not (self._pictures.optics or self._frames > EARLY_FRAMES):
            return
        if not (self._waiting or (self._streaming and now_s >= self._due_s)):
            return
        period_s = 1 / self.settings.rate_hz
        self._due_s = max(self._due_s, now_s - period_s / 2) + period_s
        result = self._worker.submit(self._analyser.look, self._pictures.view(image)).result()
        values, header = result.to_dict(), image.header
        texts = {key: json.dumps(value) for key, value in values.items()}
        self._result.publish(
            messages.diagnostic(self.get_name(), DiagnosticStatus.OK, result.summary, texts, header)
        )
        if self._picture.get_subscription_count():
            drawing = self._worker.submit(lambda: captioned(result.picture(), result.summary))
            self._picture.publish(messages.image(drawing.result(), header))
        stamp = {"sec": header.stamp.sec, "nanosec": header.stamp.nanosec}
        self._answer(True, json.dumps({"stamp": stamp, **values}))
        self.counts["frames"] += 1
