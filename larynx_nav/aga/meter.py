"""The anterior glottic angle in one picture.

The detector says where the larynx is. A first look at a crop round it finds which way up it lies,
and the measuring looks are upright and at one size, so that roll and distance hardly matter.
"""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from larynx_nav.aga.angle import LANDMARKS, MIRRORED, angle_rad, axis_of, fold_bearings_rad, moved
from larynx_nav.aga.heatmaps import read_peaks
from larynx_nav.arrays import Array
from larynx_nav.frames.quality import SHOWN_PX, fitted, shrink
from larynx_nav.frames.scope import View
from larynx_nav.glottis.detection import Detection
from larynx_nav.glottis.detector import KEEP_SCORE, GlottisDetector
from larynx_nav.inference.backends import open_model
from larynx_nav.shipped import AGA_MODEL

FIRST_CROP = 1.9  # times the box's longer side
MEASURING_LENGTH = 0.5  # of the crop, from the commissure to the folds' ends
SHORTEST_PX = 10
AGREEMENT = 0.15  # of the folds' length: how far apart two looks may put the commissure
MIRROR_AGREEMENT_RAD = math.radians(15)
BOX_MARGIN = 0.5  # of the box's longer side
EDGE, STUMP = 0.005, 1.25  # of the picture; a box's reach from that edge, over its width along it
Point = tuple[float, float]


@dataclass(frozen=True)
class Angle:
    view: View = field(repr=False)
    points: Array | None = field(default=None, repr=False)  # the landmarks, in the view's pixels
    reason: str | None = None  # why there is no angle

    @property
    def found(self) -> bool:
        return self.points is not None

    def _in_frame(self, number: int) -> Point | None:
        if self.points is None:
            return None
        x, y, _ = (self.view.to_frame @ (*self.points[number], 1)).tolist()
        return x, y

    anterior = property(lambda self: self._in_frame(0))
    left = property(lambda self: self._in_frame(1))
    right = property(lambda self: self._in_frame(2))

    @property
    def undistorted(self) -> Array:
        assert self.points is not None
        rays = np.array([self.view.optics.ray(x, y) for x, y in self.points.tolist()])
        return rays[:, :2] / rays[:, 2:]

    @property
    def angle_deg(self) -> float | None:
        return max(math.degrees(angle_rad(self.undistorted)), 0.0) if self.found else None

    @property
    def bearings_deg(self) -> Array:
        """The left and right fold's, clockwise from straight down."""
        return np.degrees(fold_bearings_rad(self.undistorted))

    @property
    def summary(self) -> str:
        return f"angle: {self.angle_deg:.1f} deg" if self.found else f"angle: {self.reason}"

    def picture(self) -> Array:
        canvas = fitted(self.view.pixels)
        scale = SHOWN_PX / max(self.view.pixels.shape[:2])
        if self.points is not None:
            corners = np.rint((self.points + 0.5) * scale - 0.5).astype(np.int32)
            for colour, thickness in (((0, 0, 0), 4), ((255, 230, 60), 2)):
                cv2.polylines(canvas, [corners[[1, 0, 2]]], False, colour, thickness, cv2.LINE_AA)
                sideways = np.array([-1, 1]) * axis_of(self.points)[::-1]
                sideways *= 16 / np.linalg.norm(sideways)
                for letter, place in (("L", corners[1] + sideways), ("R", corners[2] - sideways)):
                    origin = (int(place[0]) - 6, int(place[1]) + 6)
                    cv2.putText(canvas, letter, origin, 0, 0.6, colour, thickness, cv2.LINE_AA)
        return canvas

    def to_dict(self) -> dict[str, Any]:
        points = {name: getattr(self, name) for name in LANDMARKS}
        return {
            "found": self.found,
            **{name: point and [round(v, 2) for v in point] for name, point in points.items()},
            "angle_deg": self.angle_deg and round(self.angle_deg, 2),
            "reason": self.reason,
        }


def _is_stump(box: Array, size_px: Array) -> bool:
    """Cut off by the picture's edge, a glottis's rear end looks like its front."""
    cut, sides_px = (box[0] < EDGE * size_px) != (box[1] > (1 - EDGE) * size_px), box[1] - box[0]
    return bool((cut & (sides_px < STUMP * sides_px[::-1])).any())


class AngleMeter:
    """Call it with a BGR `uint8` array. Use one per thread."""

    def __init__(
        self,
        backend: str = "auto",
        threads: int | None = None,
        model: Path | str | None = None,
        scope: Path | str | None = None,
        glottis_model: Path | str | None = None,
    ) -> None:
        # Beside the landmarks' four looks, INT8 would save little.
        self.detector = GlottisDetector(backend, threads, glottis_model, scope, int8=False)
        # The landmarks are a second opinion, so the detector need not be as sure as for steering.
        self.detector.threshold = min(self.detector.threshold, KEEP_SCORE)
        self.profile = self.detector.profile
        path = Path(model or AGA_MODEL)
        self._backend, self.info, self.backend, _ = open_model(path, "aga", backend, threads)

    def __call__(self, image: Array) -> Angle:
        return self.look(self.detector.view(image))

    def _glance(self, pixels: Array, middle: Array, down: Array, mirrored: bool = False) -> Array:
        """Rows of (x, y, peak). `down` runs from the crop's top edge to its bottom edge."""
        side_px = self.info.input_px
        across = np.array([down[1], -down[0]]) * (-1 if mirrored else 1)
        axes = np.column_stack([across, down]) / side_px
        to_view = np.column_stack([axes, middle - axes.sum(1) * (side_px - 1) / 2])
        # A large larynx is sampled at twice the size and averaged, or its edges would alias.
        fine = 2 if np.linalg.norm(down) > 1.5 * side_px else 1
        finer = np.column_stack([axes / fine, to_view[:, 2] - axes.sum(1) * (1 - 1 / fine) / 2])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        crop = cv2.warpAffine(pixels, finer, (fine * side_px,) * 2, flags=flags)
        heatmaps = self._backend.run(shrink(crop, (side_px, side_px))[None])["heatmaps"]
        points, peaks = read_peaks(heatmaps, side_px)
        return np.column_stack([moved(points, to_view), peaks[MIRRORED] if mirrored else peaks])

    def _upright(self, pixels: Array, points: Array, mirrored: bool) -> Array:
        axis = axis_of(points)
        return self._glance(pixels, points[0] + axis / 2, axis / MEASURING_LENGTH, mirrored)

    def look(self, view: View) -> Angle:
        return self.measure(self.detector.look(view))

    def measure(self, detection: Detection) -> Angle:
        view = detection.candidate.view
        if not detection.found:
            return Angle(view, reason=detection.reason)
        box = np.reshape(detection.candidate.box, (2, 2)) * view.optics.size_px - 0.5
        side_px = max(float(np.ptp(box, axis=0).max()), SHORTEST_PX)
        if _is_stump(box, np.array(view.optics.size_px)):
            return Angle(view, reason="most of the glottis is outside the picture")
        first = self._glance(view.pixels, box.mean(0), np.array([0, FIRST_CROP * side_px]))
        looks = [first]
        for mirrored in (True, False, True):
            if np.linalg.norm(axis_of(looks[-1][:, :2])) < SHORTEST_PX:
                return Angle(view, reason="the folds are too far away")
            # The last two share one crop, so that their mean is the same in a mirror.
            basis = looks[min(len(looks) - 1, 1)]
            looks.append(self._upright(view.pixels, basis[:, :2], mirrored))
        reason = self._doubt(looks, box, side_px)
        return Angle(view, None if reason else np.mean(looks[2:], 0)[:, :2], reason)

    def _doubt(self, looks: list[Array], box: Array, side_px: float) -> str | None:
        mean = np.mean(looks[2:], 0)
        points, (front, *ends) = mean[:, :2], mean[:, 2]
        if min(ends) < self.info.threshold:
            return "the folds' ends cannot be made out"
        if front < self.info.threshold:
            return "the anterior commissure is hidden"
        length_px, margin_px = np.linalg.norm(axis_of(points)), BOX_MARGIN * side_px
        if (points < box[0] - margin_px).any() or (points > box[1] + margin_px).any():
            return "the landmarks disagree with the glottis detector"
        apart_px = max(np.linalg.norm(look[0, :2] - points[0]) for look in looks[2:])
        apart_rad = abs(angle_rad(looks[2][:, :2]) - angle_rad(looks[3][:, :2]))
        if apart_px > AGREEMENT * length_px or apart_rad > MIRROR_AGREEMENT_RAD:
            return "the landmarks are unsteady"
        return None
