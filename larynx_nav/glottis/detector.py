"""GlottisNet on one picture."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from larynx_nav.arrays import Array
from larynx_nav.errors import LarynxNavError
from larynx_nav.frames.profile import load_profile
from larynx_nav.frames.quality import is_blurred, is_dark, shrink
from larynx_nav.frames.scope import Scope, View
from larynx_nav.geometry import Ray, angle_between_rad
from larynx_nav.glottis.detection import Candidate, Detection
from larynx_nav.glottis.opening import Box, Opening, find_opening
from larynx_nav.glottis.second_look import HOPELESS_SCORE, SURE_SCORE, reconsidered
from larynx_nav.inference.backends import open_model
from larynx_nav.inference.model import Backend
from larynx_nav.shipped import GLOTTIS_MODEL
from larynx_nav.target import Sight, Target

KEEP_SCORE = 0.5
TINY_BOX = 0.1  # of the picture


class Glance(NamedTuple):
    small: Array
    candidates: tuple[Candidate, ...]


def _candidates(network: Backend, view: View, small: Array) -> tuple[Candidate, ...]:
    outputs = network.run(small[None])
    parts = zip(
        outputs["scores"].tolist(), outputs["boxes"].tolist(), outputs["masks"], strict=True
    )
    return tuple(Candidate(view, score, tuple(box), logits) for score, box, logits in parts)


def _is_close_call(best: Candidate) -> bool:
    """Whether INT8's rounding could decide if there is a target, or where."""
    x0, y0, x1, y1 = best.box
    unsure = best.score < SURE_SCORE or max(x1 - x0, y1 - y0) < TINY_BOX
    return unsure and best.score > HOPELESS_SCORE / 2 and best.is_finite


class GlottisDetector:
    """Call it with a BGR `uint8` array. Each picture is judged alone; use one per thread."""

    def __init__(
        self,
        backend: str = "auto",
        threads: int | None = None,
        model: Path | str | None = None,
        scope: Path | str | None = None,
        *,
        int8: bool = True,
    ) -> None:
        path = Path(model or GLOTTIS_MODEL)
        loaded = open_model(path, "glottis", backend, threads, int8)
        self.network, self.info, self.backend, self._exact = loaded
        if "glottis" not in self.info.classes:
            raise LarynxNavError(f"{path} has no class 'glottis'; give a glottis model.")
        self._class = self.info.classes.index("glottis")
        self.threshold = self.info.threshold
        self.profile = load_profile(scope)
        self._scope = Scope(self.profile)
        # The first run is the slowest, so it is not left to a real frame.
        self.network.run(np.zeros((1, self.info.input_px, self.info.input_px, 3), np.uint8))

    def __call__(self, image: Array) -> Detection:
        return self.look(self.view(image))

    def view(self, image: Array) -> View:
        return self._scope.checked_view(image)

    def look(self, view: View, following: bool = False) -> Detection:
        return self.conclude(self.glance(view), following)

    def glance(self, view: View) -> Glance:
        """The first look, which does not depend on earlier frames."""
        small = shrink(view.pixels, (self.info.input_px,) * 2)
        return Glance(small, _candidates(self.network, view, small))

    def conclude(self, glance: Glance, following: bool) -> Detection:
        """Keeping a target that has been confirmed takes less certainty than finding one."""
        small, first = glance
        network, best = self.network, first[self._class]
        if self._exact and not following and _is_close_call(best):
            network, first = self._exact, _candidates(self._exact, best.view, small)
        candidates = self._considered(network, first, following)
        best = candidates[self._class]
        target, opening = self.judge(best, small, following)
        return Detection(target, best, opening, candidates)

    def _considered(
        self, network: Backend, candidates: tuple[Candidate, ...], following: bool
    ) -> tuple[Candidate, ...]:
        index, best = self._class, candidates[self._class]
        if not HOPELESS_SCORE < best.score < (KEEP_SCORE if following else SURE_SCORE):
            return candidates

        def upside_down(crop: Array) -> tuple[float, Box]:
            outputs = network.run(cv2.flip(shrink(crop, (self.info.input_px,) * 2), -1)[None])
            return float(outputs["scores"][index]), tuple(outputs["boxes"][index])

        best = replace(best, score=reconsidered(best, upside_down))
        return (*candidates[:index], best, *candidates[index + 1 :])

    def judge(
        self, best: Candidate, small: Array, following: bool = False
    ) -> tuple[Target, Opening | None]:
        if not best.is_finite:
            return Target(Sight.INVALID), None
        if is_dark(small):
            return Target(Sight.DARK, best.score), None
        if is_blurred(small):
            return Target(Sight.BLURRED, best.score), None
        if best.score < min(self.threshold, KEEP_SCORE if following else 1):
            return Target(Sight.NOTHING, best.score), None

        optics = best.view.optics
        width, height = optics.size_px

        def ray(x: float, y: float) -> Ray:
            return optics.ray(x * width - 0.5, y * height - 0.5)

        x0, y0, x1, y1 = best.box
        x, y = (x0 + x1) / 2, (y0 + y1) / 2
        box = ray(x, y)
        size_rad = max(
            angle_between_rad(ray(x0, y), ray(x1, y)), angle_between_rad(ray(x, y0), ray(x, y1))
        )
        opening = find_opening(best.logits, best.box)
        if opening is None:
            return Target(Sight.SHUT, best.score, None, box, 0.0, size_rad), None
        x, y, reach = opening
        opening_rad = min(
            angle_between_rad(ray(x - reach, y), ray(x + reach, y)),
            angle_between_rad(ray(x, y - reach), ray(x, y + reach)),
        )
        return Target(Sight.OPEN, best.score, ray(x, y), box, opening_rad, size_rad), opening
