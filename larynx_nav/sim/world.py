"""The outside world: a scope in a scene. The robot sees it only as frames and servo bytes."""

import math
from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from larynx_nav.arrays import Array
from larynx_nav.control.kinematics import Linkage, mount, orientation
from larynx_nav.geometry import bearing_rad, rotation, turned_towards
from larynx_nav.sim.mechanics import PIVOT_MM, TENDON_LAG_S, TIP_RADIUS_MM, Mechanics
from larynx_nav.sim.render import camera_rays
from larynx_nav.sim.scenes import AirwayScene, Scene
from larynx_nav.sim.servos import ServoChain

RENDER_PX = 256  # Larger frames are enlarged from this.
NOISE_FRAMES = 7


@dataclass(frozen=True)
class Start:
    range_mm: float
    off_rad: float  # between the tip's axis and the glottis
    off_towards_rad: float = 0.0
    shaft_roll_rad: float = 0.0
    sideways_mm: tuple[float, float] = (0.0, 0.0)

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Start":
        range_mm = rng.uniform(40, 80)
        x_mm, y_mm = rng.uniform(-0.15, 0.15, 2) * range_mm
        towards_rad, roll_rad = rng.uniform(0, math.tau, 2)
        return cls(range_mm, math.radians(rng.uniform(15, 35)), towards_rad, roll_rad, (x_mm, y_mm))


class World:
    def __init__(
        self, scene: Scene, mechanics: Mechanics, start: Start, size_px: tuple[int, int]
    ) -> None:
        self.scene, self.mechanics, self._size_px = scene, mechanics, size_px
        self.chain = ServoChain(range(1, len(mechanics.truth.tendons) + 1))
        self.linkages = [Linkage(tendon) for tendon in mechanics.truth.tendons]
        self.mount = mount(mechanics.truth)
        self._tip_rad = np.zeros(len(self.linkages))
        self.time_s, self.touching = 0.0, False

        scale = min(1.0, RENDER_PX / max(size_px))
        width_px, height_px = (round(side * scale) for side in size_px)
        focal_share = (
            math.tan(math.radians(mechanics.fov_deg) / 2) * width_px / max(width_px, height_px)
        )
        self._rays = camera_rays(width_px, height_px, 2 * math.atan(focal_share))
        self._noise = np.random.default_rng(0).integers(
            0, 4, (size_px[1] + NOISE_FRAMES, size_px[0], 3), np.uint8
        )
        self._frames = 0

        x_mm, y_mm = start.sideways_mm
        position_mm = np.array([x_mm, y_mm, -math.sqrt(start.range_mm**2 - x_mm**2 - y_mm**2)])
        target_mm = np.array([0, 0, 1.0]) if scene.target_mm is None else scene.target_mm
        off_rad = start.off_rad * np.array(
            [math.cos(start.off_towards_rad), math.sin(start.off_towards_rad)]
        )
        self._shaft = turned_towards(*bearing_rad(target_mm - position_mm)) @ turned_towards(
            *off_rad
        )
        self._shaft = self._shaft @ rotation(0, 0, start.shaft_roll_rad)
        self.tip = self._shaft
        self._pivot_mm = position_mm - PIVOT_MM * self.tip[:, 2]
        self._past = deque([(self.time_s, self.position_mm, self.tip)])

    @property
    def position_mm(self) -> Array:
        return self._pivot_mm + PIVOT_MM * self.tip[:, 2]

    def advance(self, elapsed_s: float, feed_mm_s: float = 0.0, roll_rad_s: float = 0.0) -> None:
        """The operator's hand feeds and rolls. The servos are advanced by whoever owns them."""
        self.time_s += elapsed_s
        before_mm = self.position_mm
        pulled = [
            link.follow(s.position_rad)
            for link, s in zip(self.linkages, self.chain.servos, strict=True)
        ]
        self._tip_rad += (pulled - self._tip_rad) * -math.expm1(-elapsed_s / TENDON_LAG_S)
        if roll_rad_s:
            self._shaft = self._shaft @ rotation(0, 0, roll_rad_s * elapsed_s)
        self.tip = self._shaft @ orientation(self.mechanics.kinematics, self._tip_rad.tolist())
        self._pivot_mm = self._pivot_mm + self.tip[:, 2] * feed_mm_s * elapsed_s
        if before_mm[2] < 0 <= self.position_mm[2] and self._meets_tissue():
            self.touching = True
            self._pivot_mm[2] -= self.position_mm[2] + 0.01
        self._past.append((self.time_s, self.position_mm, self.tip))
        while (
            len(self._past) > 2 and self._past[1][0] <= self.time_s - self.mechanics.truth.delay_s
        ):
            self._past.popleft()

    def _meets_tissue(self) -> bool:
        if not isinstance(self.scene, AirwayScene):
            return False
        return self.scene.airway.clearance_mm(self.position_mm, self.time_s) < TIP_RADIUS_MM

    def frame(self) -> Array:
        """What the camera delivers now: the scene of a delay ago."""
        time_s, position_mm, tip = self._past[0]
        pixels = self.scene.picture(position_mm, tip @ self.mount, self._rays, time_s)
        if pixels.shape[1::-1] != self._size_px:
            pixels = cv2.resize(pixels, self._size_px)
        self._frames += 1
        return cv2.add(pixels, self._noise[self._frames % NOISE_FRAMES :][: len(pixels)])
