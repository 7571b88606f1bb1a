"""A training picture with its labels."""

from dataclasses import dataclass

import numpy as np

from larynx_nav.arrays import Array


@dataclass
class Picture:
    pixels: Array  # float32 BGR, nominally 0 to 1
    masks: Array  # class, height, width; 0 to 1
    extents: Array  # like masks, and also covering shut folds; the box is drawn round it

    @classmethod
    def empty(cls, pixels: Array) -> "Picture":
        nothing = np.zeros((1, *pixels.shape[:2]), np.float32)
        return cls(pixels, nothing, nothing)

    @classmethod
    def of_glottis(cls, pixels: Array, opening: Array, midline: Array) -> "Picture":
        return cls(pixels, opening[None], np.maximum(opening, midline)[None])

    def hide(self, alpha: Array) -> None:
        """Takes the labels off whatever has been covered."""
        self.masks, self.extents = self.masks * (1 - alpha), self.extents * (1 - alpha)
