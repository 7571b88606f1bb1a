"""GlottisNet on one picture."""

import math
from pathlib import Path

import numpy as np

from larynx_nav.arrays import Array
from larynx_nav.errors import LarynxNavError
from larynx_nav.frames.limits import check_size
from larynx_nav.frames.profile import load_profile
from larynx_nav.frames.quality import is_blurred, is_dark, shrink
from larynx_nav.frames.scope import Scope, View
from larynx_nav.geometry import Ray, angle_between_rad
from larynx_nav.glottis.detection import Candidate, Detection
from larynx_nav.glottis.opening import find_opening
from larynx_nav.inference.backends import open_model
from larynx_nav.shipped import GLOTTIS_MODEL
from larynx_nav.target import Sight, Target

KEEP_SCORE = 0.5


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
        self._backend, self.info, self.backend = open_model(path, backend, threads)
        if self.info.task != "glottis" or "glottis" not in self.info.classes:
            raise LarynxNavError(f"{path} has no class 'glottis'; give a glottis model.")
        self._class = self.info.classes.index("glottis")
        self.profile = load_profile(scope)
        self._scope = Scope(self.profile)
        # The first run is the slowest, so it is not left to a real frame.
        self._backend.run(np.zeros((1, self.info.input_px, self.info.input_px, 3), np.uint8))

    def __call__(self, image: Array) -> Detection:
        return self.look(self.view(image))

    def view(self, image: Array) -> View:
        if getattr(image, "dtype", None) != np.uint8 or image.ndim != 3 or image.shape[2] != 3:
            given = f"{image.dtype} {image.shape}" if isinstance(image, np.ndarray) else type(image)
            raise LarynxNavError(f"The image is {given}; give BGR uint8, (height, width, 3).")
        check_size(image.shape[1], image.shape[0], "The image")
        return self._scope.view(image)

    def candidates(self, view: View) -> list[Candidate]:
        """One per class of the model, in the order of `info.classes`."""
        return self._candidates(view, shrink(view.pixels, (self.info.input_px,) * 2))

    def _candidates(self, view: View, small: Array) -> list[Candidate]:
        outputs = self._backend.run(small[None])
        scores, boxes = outputs["scores"].tolist(), outputs["boxes"].tolist()
        return [
            Candidate(view, score, tuple(box), logits)
            for score, box, logits in zip(scores, boxes, outputs["masks"], strict=True)
        ]

    def look(self, view: View, following: bool = False) -> Detection:
        """Keeping a target that has been confirmed takes less certainty than finding one."""
        small = shrink(view.pixels, (self.info.input_px,) * 2)
        best = self._candidates(view, small)[self._class]
        if not math.isfinite(best.score + sum(best.box) + float(best.logits.sum())):
            return Detection(Target(Sight.INVALID), best)
        if is_dark(small):
            return Detection(Target(Sight.DARK, best.score), best)
        if is_blurred(small):
            return Detection(Target(Sight.BLURRED, best.score), best)
        if best.score < min(self.info.threshold, KEEP_SCORE if following else 1):
            return Detection(Target(Sight.NOTHING, best.score), best)

        width, height = view.optics.size_px

        def ray(x: float, y: float) -> Ray:
            return view.optics.ray(x * width - 0.5, y * height - 0.5)

        x0, y0, x1, y1 = best.box
        x, y = (x0 + x1) / 2, (y0 + y1) / 2
        box = ray(x, y)
        size_rad = max(
            angle_between_rad(ray(x0, y), ray(x1, y)), angle_between_rad(ray(x, y0), ray(x, y1))
        )
        opening = find_opening(best.logits, best.box)
        if opening is None:
            return Detection(Target(Sight.SHUT, best.score, None, box, 0.0, size_rad), best)
        x, y, reach = opening
        opening_rad = min(
            angle_between_rad(ray(x - reach, y), ray(x + reach, y)),
            angle_between_rad(ray(x, y - reach), ray(x, y + reach)),
        )
        target = Target(Sight.OPEN, best.score, ray(x, y), box, opening_rad, size_rad)
        return Detection(target, best, opening)
