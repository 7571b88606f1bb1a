"""One frame of a source."""

from typing import NamedTuple

from larynx_nav.arrays import Array
from larynx_nav.frames.optics import Optics


class Frame(NamedTuple):
    pixels: Array  # BGR bytes
    time_s: float  # on the source's own clock
    optics: Optics | None = None  # where the source carries a calibration
