"""One frame's result, in the pixels of the frame that came in."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from larynx_nav.arrays import Array
from larynx_nav.frames.scope import View
from larynx_nav.glottis.opening import Box, Opening, gated
from larynx_nav.target import REASONS, Sight, Target


@dataclass(frozen=True)
class Candidate:
    """The network's best guess at one class, however poor, in shares of the picture."""

    view: View = field(repr=False)
    score: float
    box: Box
    logits: Array = field(repr=False)

    @property
    def is_finite(self) -> bool:
        return math.isfinite(self.score + sum(self.box) + float(self.logits.sum()))

    def to_frame_px(self, x: float, y: float) -> tuple[float, float]:
        width, height = self.view.optics.size_px
        x, y = float(x * width - 0.5), float(y * height - 0.5)
        (a, b, c), (d, e, f), _ = self.view.to_frame.tolist()
        return a * x + b * y + c, d * x + e * y + f

    @property
    def box_px(self) -> Box:
        """On pixel edges, as in COCO."""
        (x0, y0), (x1, y1) = self.to_frame_px(*self.box[:2]), self.to_frame_px(*self.box[2:])
        return min(x0, x1) + 0.5, min(y0, y1) + 0.5, max(x0, x1) + 0.5, max(y0, y1) + 0.5

    def mask(self) -> Array:
        """0 or 255, at the frame's size. Only the part round the box is ever computed."""
        part, left, top = gated(self.logits, self.box)
        side = len(self.logits)
        cells = np.array([(0, 0), (1, 0), (0, 1)], np.float32)
        corners = [
            self.to_frame_px((left + x + 0.5) / side, (top + y + 0.5) / side) for x, y in cells
        ]
        whole = (left / side, top / side, (left + part.shape[1]) / side, (top + len(part)) / side)
        x0, y0, x1, y1 = (max(round(edge), 0) for edge in replace(self, box=whole).box_px)
        mask = np.zeros(self.view.frame_size_px[::-1], np.uint8)
        if x1 > x0 and y1 > y0:
            warp = cv2.getAffineTransform(cells, np.subtract(corners, (x0, y0)).astype(np.float32))
            logits = cv2.warpAffine(part, warp, (x1 - x0, y1 - y0), borderMode=cv2.BORDER_REPLICATE)
            mask[y0:y1, x0:x1] = (logits > 0) * np.uint8(255)
        return mask


@dataclass(frozen=True)
class Detection:
    target: Target
    candidate: Candidate = field(repr=False)
    opening: Opening | None = field(default=None, repr=False)
    candidates: tuple[Candidate, ...] = field(default=(), repr=False)  # one per class of the model

    @property
    def found(self) -> bool:
        return self.target.box is not None

    @property
    def score(self) -> float:
        return self.target.score

    @property
    def reason(self) -> str | None:
        """Why nothing was found."""
        return REASONS.get(self.target.sight)

    @property
    def box(self) -> Box | None:
        return self.candidate.box_px if self.found else None

    @property
    def centroid(self) -> tuple[float, float] | None:
        return self.candidate.to_frame_px(*self.opening[:2]) if self.opening else None

    @property
    def heading_deg(self) -> tuple[float, float] | None:
        """The box's centre, to the right of the optical axis and above it."""
        if self.target.box is None:
            return None
        x, y, z = self.target.box
        return math.degrees(math.atan2(x, z)), math.degrees(math.atan2(-y, z))

    @cached_property
    def mask(self) -> Array:
        if self.opening:
            return self.candidate.mask()
        return np.zeros(self.candidate.view.frame_size_px[::-1], np.uint8)

    def unconfirmed(self) -> "Detection":
        return Detection(Target(Sight.UNCONFIRMED, self.score), self.candidate)

    def to_dict(self) -> dict[str, Any]:
        points = {"box": self.box, "centroid": self.centroid, "heading_deg": self.heading_deg}
        rounded = {
            name: values and [round(v, 2) for v in values] for name, values in points.items()
        }
        return {
            "found": self.found,
            "score": round(self.score, 4),
            **rounded,
            "reason": self.reason,
        }
