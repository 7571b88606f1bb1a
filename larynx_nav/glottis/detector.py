"""GlottisNet on one picture."""

import math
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
from larynx_nav.shipped import GLOTTIS_MODEL
from larynx_nav.target import Sight, Target

KEEP_SCORE = 0.5


class Glance(NamedTuple):
    small: Array
    candidates: tuple[Candidate, ...]


class GlottisDetector:
    """Call it with a BGR `uint8` array. Each picture is judged alone; use one per thread."""

    def __init__(
        self,
        backend: str = "auto",
        threads: int | None = None,
        model: Path | str | None = None,
        scope: Path | str | None = None,
    ) -> None:
        path = Path(model or GLOTTIS_MODEL)
        self.network, self.info, self.backend = open_model(path, "glottis", backend, threads)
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
        """The first look. Several threads may take it at once."""
        small = shrink(view.pixels, (self.info.input_px,) * 2)
        outputs = self.network.run(small[None])
        scores, boxes = outputs["scores"].tolist(), outputs["boxes"].tolist()
        candidates = tuple(
            Candidate(view, score, tuple(box), logits)
            for score, box, logits in zip(scores, boxes, outputs["masks"], strict=True)
        )
        return Glance(small, candidates)

    def conclude(self, glance: Glance, following: bool) -> Detection:
        """Keeping a target that has been confirmed takes less certainty than finding one."""
        small, candidates = glance
        best = candidates[self._class]
        doubtful = KEEP_SCORE if following else SURE_SCORE
        if HOPELESS_SCORE < best.score < doubtful:
            best = replace(best, score=reconsidered(best, self._upside_down))
            candidates = (*candidates[: self._class], best, *candidates[self._class + 1 :])
        target, opening = self.judge(best, small, following)
        return Detection(target, best, opening, candidates)

    def _upside_down(self, crop: Array) -> tuple[float, Box]:
        outputs = self.network.run(cv2.flip(shrink(crop, (self.info.input_px,) * 2), -1)[None])
        return float(outputs["scores"][self._class]), tuple(outputs["boxes"][self._class])

    def judge(
        self, best: Candidate, small: Array, following: bool = False
    ) -> tuple[Target, Opening | None]:
        if not math.isfinite(best.score + sum(best.box) + float(best.logits.sum())):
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
