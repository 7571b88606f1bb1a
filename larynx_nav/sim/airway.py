"""The simulated airway's shape, in millimetres.

The folds lie in the plane z = 0, with x across and y towards the back. The pharynx is a tube at
z < 0 and the trachea a narrower one at z > 0.
"""

import math
from dataclasses import dataclass

import numpy as np

from larynx_nav.arrays import Array
from larynx_nav.sim.larynx import Outline

PHARYNX_RADIUS_MM = 34.0
TRACHEA_RADIUS_MM = 12.0
ORIGIN_V = 0.6  # where along the glottis the axis passes
CLOSING_S = 0.3


@dataclass(frozen=True)
class Airway:
    look_seed: int = 0
    length_mm: float = 21.0
    opening_mm: float = 12.0
    bow: float = 0.6
    breath_s: float = 4.0
    breath_depth: float = 0.1  # the share by which the folds part further on breathing in
    shut_from_s: float = math.inf
    shut_for_s: float = 0.0

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Airway":
        return cls(
            look_seed=int(rng.integers(2**31)),
            length_mm=rng.uniform(17, 24),
            opening_mm=rng.uniform(8, 14),
            bow=rng.uniform(0.5, 0.8),
            breath_s=rng.uniform(3, 5),
            breath_depth=rng.uniform(0.05, 0.2),
            shut_from_s=rng.uniform(0.5, 5) if rng.random() < 0.3 else math.inf,
            shut_for_s=rng.uniform(0.5, 2),
        )

    def outline(self, opening_mm: float) -> Outline:
        return Outline(opening_mm / 2 / self.length_mm, self.bow, back_length=0.25)

    def opening_at_mm(self, time_s: float) -> float:
        breath = 1 + self.breath_depth * (1 + math.sin(math.tau * time_s / self.breath_s)) / 2
        since_s = time_s - self.shut_from_s
        parted = max(-since_s, since_s - self.shut_for_s) / CLOSING_S
        return self.opening_mm * breath * min(max(parted, 0), 1)

    def edge_mm(self, opening_mm: float) -> tuple[Array, Array]:
        """Points (x >= 0, y) along one fold's edge."""
        v = np.linspace(0, 1, 256)
        half_width = self.outline(opening_mm).half_width_at(v)
        return half_width * self.length_mm, (v - ORIGIN_V) * self.length_mm

    @property
    def target_mm(self) -> Array:
        """The opening's centre of area."""
        x_mm, y_mm = self.edge_mm(self.opening_mm)
        return np.array([0, np.average(y_mm, weights=x_mm), 0])

    def clearance_mm(self, point_mm: Array, time_s: float) -> float:
        """From a point in the plane of the folds to their edge; negative on tissue."""
        x_mm, y_mm = self.edge_mm(self.opening_at_mm(time_s))
        distance_mm = float(np.hypot(x_mm - abs(point_mm[0]), y_mm - point_mm[1]).min())
        inside = abs(point_mm[0]) < np.interp(point_mm[1], y_mm, x_mm)
        return distance_mm if inside else -distance_mm
