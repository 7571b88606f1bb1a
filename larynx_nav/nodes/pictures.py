"""Pairs the camera node's pictures with their optics."""

from typing import Any

from larynx_nav.frames.encodings import to_bgr
from larynx_nav.frames.optics import Optics, optics_of_message
from larynx_nav.frames.profile import ScopeProfile
from larynx_nav.frames.scope import View
from larynx_nav.nodes import topics
from larynx_nav.nodes.base import LarynxNode


class Pictures:
    def __init__(self, node: LarynxNode[Any]) -> None:
        self.optics: Optics | None = None
        self.listener = node.listen(topics.CAMERA_INFO, self._on_info)

    def _on_info(self, message: Any) -> None:
        self.optics = optics_of_message(message)

    def view(self, image: Any) -> View:
        size_px, optics = (image.width, image.height), self.optics
        pixels = to_bgr(image)
        if optics is None or optics.size_px != size_px:
            optics = Optics.from_fov(*size_px, ScopeProfile.fov_deg)
        return View.of_picture(pixels, optics)
