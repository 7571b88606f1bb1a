"""Sends each picture twice: at once as a small copy for steering, and soon after whole."""

from typing import Any

from larynx_nav.frames.optics import Optics
from larynx_nav.frames.scope import Cutter
from larynx_nav.nodes import messages, topics
from larynx_nav.nodes.base import LarynxNode

WHOLE_PICTURE_S = 0.008  # Those who take it then wake after steering has had its turn.


class Outlet:
    def __init__(self, node: LarynxNode[Any]) -> None:
        self.whole, self._small = node.advertise(topics.IMAGE), node.advertise(topics.SMALL_IMAGE)
        self._info = node.advertise(topics.CAMERA_INFO)
        self._optics: Optics | None = None
        self._held: tuple[Cutter, Any, bool] | None = None
        self._later = node.every(WHOLE_PICTURE_S, self._publish_whole)

    def publish(self, cut: Cutter, stamp: Any) -> None:
        view = cut(squeezed=True)
        if changed := view.optics != self._optics:
            self._publish_whole()
            self._optics, self._info_message = view.optics, messages.camera_info(view.optics, stamp)
            self._info.publish(self._info_message)
        self._small.publish(messages.image(view.pixels, stamp))
        self._publish_whole()  # the frame before, if frames come faster than its timer
        self._held = cut, stamp, not changed
        self._later.reset()

    def _publish_whole(self) -> None:
        self._later.cancel()
        if self._held:
            (cut, stamp, owes_info), self._held = self._held, None
            if owes_info:
                self._info_message.header = stamp
                self._info.publish(self._info_message)
            if self.whole.get_subscription_count():
                self.whole.publish(messages.image(cut().pixels, stamp))
