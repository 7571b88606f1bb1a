"""Sends each picture twice: at once as a small copy for steering, and soon after whole."""

from typing import Any

from larynx_nav.frames.optics import Optics
from larynx_nav.frames.scope import Cutter
from larynx_nav.nodes import messages, topics
from larynx_nav.nodes.base import LarynxNode
from larynx_nav.nodes.later import Later

WHOLE_PICTURE_S = 0.008  # Those who take it then wake after steering has had its turn.


class Outlet:
    def __init__(self, node: LarynxNode[Any]) -> None:
        self.whole, self._small = node.advertise(topics.IMAGE), node.advertise(topics.SMALL_IMAGE)
        self._info = node.advertise(topics.CAMERA_INFO)
        self._optics: Optics | None = None
        self._later = Later(node, WHOLE_PICTURE_S)

    def publish(self, cut: Cutter, stamp: Any) -> None:
        view = cut(squeezed=True)
        if changed := view.optics != self._optics:
            self._later.flush()
            self._optics, self._info_message = view.optics, messages.camera_info(view.optics, stamp)
            self._info.publish(self._info_message)
        self._small.publish(messages.image(view.pixels, stamp))
        self._later(lambda: self._publish_whole(cut, stamp, owes_info=not changed))

    def _publish_whole(self, cut: Cutter, stamp: Any, owes_info: bool) -> None:
        if owes_info:
            self._info_message.header = stamp
            self._info.publish(self._info_message)
        if self.whole.get_subscription_count():
            self.whole.publish(messages.image(cut().pixels, stamp))
