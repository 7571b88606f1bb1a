"""One labelled frame, whatever layout it came from."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from pycocotools import mask as rle

from larynx_nav.arrays import Array
from larynx_nav.frames.profile import ScopeProfile

GLOTTIS = "glottis"
SHUT_BOX_SHARE = 0.08  # the width given to shut folds, in glottis lengths

Point = tuple[float, float]


@dataclass(frozen=True)
class LabelledFrame:
    path: Path
    width_px: int
    height_px: int
    group: str | None = None  # patient or video
    shapes: dict[str, Any] = field(default_factory=dict)  # class name to run-length mask
    midline_px: tuple[Point, Point] | None = None  # anterior, posterior
    shut_box_px: tuple[int, ...] | None = None  # left, top, width, height
    shut_somewhere: bool = False  # The folds are shut, and the label does not say where.
    anterior_px: Point | None = None  # where the posterior point is not labelled
    keypoints_px: tuple[Point | None, ...] = ()  # the angle's three landmarks; None where hidden
    cut_by: ScopeProfile | None = None  # set once the labels are in the picture's own pixels

    @property
    def is_empty(self) -> bool:
        shut = self.shut_box_px or self.shut_somewhere
        return not (self.shapes or self.midline_px or self.keypoints_px or shut)

    @property
    def is_slit(self) -> bool:
        """Narrow, and large enough to be pushed open."""
        return self.length_px > 45 and self.slit_half_width < 0.08

    def mask(self, name: str = GLOTTIS) -> Array:
        if name not in self.shapes:
            return np.zeros((self.height_px, self.width_px), np.uint8)
        return np.ascontiguousarray(rle.decode(self.shapes[name]))

    def extent(self, name: str = GLOTTIS) -> Array:
        """What the box must hold: the mask, and the whole length of folds that touch."""
        extent = self.mask(name)
        if name == GLOTTIS and self.midline_px:
            front, back = ((round(x), round(y)) for x, y in self.midline_px)
            cv2.line(extent, front, back, (1,), max(2, round(self.length_px * SHUT_BOX_SHARE)))
        if name == GLOTTIS and self.shut_box_px:
            cv2.rectangle(extent, self.shut_box_px, (1,), cv2.FILLED)
        return extent

    @property
    def length_px(self) -> float:
        return math.dist(*self.midline_px) if self.midline_px else 0.0

    @cached_property
    def slit_half_width(self) -> float:
        """Half the opening's greatest width, in glottis lengths, taking it for a lens shape."""
        area_px = float(rle.area(self.shapes[GLOTTIS])) if GLOTTIS in self.shapes else 0.0
        return 0.8 * area_px / max(self.length_px, 1) ** 2
