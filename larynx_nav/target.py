"""What the glottis node tells the controller about one frame."""

import enum
import math
from dataclasses import dataclass
from typing import NamedTuple

from larynx_nav.geometry import Ray

OVERFLOWS_RAD = math.radians(70)  # A glottis this large is cut off by the picture's edge.


class Sight(enum.IntEnum):
    NOTHING = 0
    OPEN = 1  # confirmed, with a mask
    SHUT = 2  # confirmed, with a box only
    UNCONFIRMED = 3
    DARK = 4
    BLURRED = 5
    INVALID = 6  # the network's output was not finite


REASONS = {
    Sight.NOTHING: "no glottis in view",
    Sight.UNCONFIRMED: "confirming the target",
    Sight.DARK: "the picture is dark",
    Sight.BLURRED: "the picture is blurred",
    Sight.INVALID: "the network's output is not finite",
}


@dataclass(frozen=True)
class Target:
    sight: Sight = Sight.NOTHING
    score: float = 0.0
    centroid: Ray | None = None  # only when OPEN
    box: Ray | None = None  # when OPEN or SHUT
    opening_rad: float = 0.0  # the width of the largest circle round the centroid that is open
    size_rad: float = 0.0  # the box's longer side
    frozen: bool = False

    @property
    def openness(self) -> float:
        """The opening's width over the glottis's length."""
        return self.opening_rad / max(self.size_rad, 1e-6)

    @property
    def aim(self) -> Ray | None:
        return self.centroid or self.box


class Sighting(NamedTuple):
    """What to steer towards."""

    aim: Ray
    size_rad: float
    seen_s: float
    by_box: bool
