"""The operator's view of a recording, without the graph."""

from dataclasses import replace

from larynx_nav.arrays import Array
from larynx_nav.control.guide import Guide
from larynx_nav.frames.reading import Read
from larynx_nav.frames.scope import View
from larynx_nav.glottis.detection import Detection
from larynx_nav.overlay.drawing import Scene, draw
from larynx_nav.parameters import ControllerSettings


class ReplayOverlay:
    _guide: Guide

    def __call__(self, read: Read, detection: Detection) -> Array:
        if read.number == 0:
            self._guide = Guide(ControllerSettings())
        target, candidate = detection.target, detection.candidate
        self._guide.on_target(target, read.time_s)
        view = View.of_picture(candidate.view.pixels, candidate.view.optics)
        mask = replace(candidate, view=view).mask() if target.centroid else None
        decision = self._guide.tick(read.time_s)
        return draw(Scene(view.pixels, view.optics, decision, target, mask, "REPLAY"))
