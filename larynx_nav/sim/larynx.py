"""Draws a larynx, for the simulator and for training.

Larynx coordinates are in glottis lengths: v runs from 0 at the anterior commissure to 1 at the
back, and u across, from 0 on the midline.
"""

import math
from dataclasses import dataclass

import numpy as np

from larynx_nav.arrays import Array
from larynx_nav.sim.canvas import Canvas, blur, bump, coloured, paint, paler, spread, step, swell


@dataclass(frozen=True)
class Outline:
    """The opening between the folds: a V, closed by a rounded or flat back wall."""

    half_width: float
    bow: float = 0.7  # below 1 the folds are concave
    back_length: float = 0.2
    back_squareness: float = 3.0
    blunt: float = 0.05
    touching: float = 0.0  # the share of their length, from the front, over which the folds meet

    @classmethod
    def random(cls, canvas: Canvas, half_width: float) -> "Outline":
        pick = canvas.between
        back_length = pick(0.05, 0.4) if canvas.chance(0.85) else pick(0.4, 0.6)
        touching = pick(0.05, 0.4) if canvas.chance(canvas.touching_share) else 0.0
        blunt = pick(0, 0.4) ** 2
        return cls(half_width, pick(0.55, 1.3), back_length, pick(2, 4.5), blunt, touching)

    def half_width_at(self, v: Array) -> Array:
        samples = np.linspace(0, 1, 256, dtype=np.float32)
        into_back = np.maximum(samples - 1 + self.back_length, 0) / self.back_length
        parted = np.maximum(samples - self.touching, 0)
        profile = parted**self.bow + self.blunt * np.minimum(parted * 20, 1)
        profile *= np.sqrt(np.maximum(1 - into_back**self.back_squareness, 0))
        profile[-1] = 0
        profile *= self.half_width / profile.max()
        return profile.take(np.clip(v * 255 + 0.5, 0, 255).astype(np.intp))


def opening_of(across: Array, half_width: Array, pixel: float) -> Array:
    """How much of each pixel lies between the folds."""
    return np.clip(np.minimum(half_width - across + pixel / 2, 2 * half_width) / pixel, 0, 1)


def midline_of(u: Array, v: Array, pixel: float) -> Array:
    return ((np.abs(u) < max(0.04, pixel)) & (np.abs(v - 0.5) < 0.5)).astype(np.float32)


def draw_lumen(canvas: Canvas, u: Array, v: Array, colour: Array) -> Array:
    """The windpipe beyond the folds, relative to their brightness. Often it is well lit."""
    pick = canvas.between
    lit = pick(0.5, 1.05) if canvas.chance(0.7) else pick(0.03, 0.5)
    tint = paler(colour, pick(-0.25, 0.55)) * np.array([pick(0.75, 1.05), 1, 1], np.float32)
    if canvas.tissue and canvas.chance(0.3):
        photo = canvas.photograph(0.4, 1)[..., 1] + 0.02
        photo /= blur(photo, pick(5, 30)) + 0.02  # Its ridges stay, and its own lumen goes.
        return coloured(np.minimum(photo, 1.4) * (pick(0.7, 0.9) * lit), paler(tint, pick(0, 0.4)))
    radius = np.hypot((u - pick(-0.15, 0.15)) * pick(0.6, 1.5), v - pick(0.55, 1.15))
    core = pick(0.02, 0.85)
    if canvas.chance(0.3):  # Only the front wall shows: mucosa like the rest, a little darker.
        lit, core = pick(0.62, 0.95), pick(0.6, 1)
        tint = paler(colour, pick(-0.05, 0.3))
    shade = core + (1 - core) * step(radius - pick(0.08, 0.45), pick(0.06, 0.7))
    rings = np.sin(np.log(radius + 0.08) * pick(8, 30) + 0.7 * canvas.noise(5))
    shade *= 1 + pick(0, 0.5) ** 2 * rings
    shade *= 1 + 0.08 * canvas.noise(8) + pick(0, 0.09) * canvas.noise(pick(14, 50))
    if canvas.chance(0.4):  # Seen from above the front wall, the airway is a dark crescent.
        behind = v + pick(-1.5, 1.5) * u * u - pick(0.6, 0.92)
        shade *= 1 - pick(0.3, 0.95) * step(behind, pick(0.02, 0.2))
        shade *= 1 + pick(0, 0.35) * bump(behind + 0.07, 0.04)
    return coloured(shade * lit, tint) * canvas.grain(0.8)


@dataclass
class Drawing:
    picture: Array
    opening: Array
    hidden: Array  # 1 where something lies in front of the glottis
    colour: Array
    fold_brightness: float


def draw_larynx(
    canvas: Canvas, u: Array, v: Array, length: float, outline: Outline, unobstructed: bool = False
) -> Drawing:
    """The tissue round the opening. What lies beyond the opening is left to the caller."""
    pick, pixel = canvas.between, 1.2 / (canvas.size_px * length)
    colour, plastic = canvas.flesh(), canvas.chance(0.12)
    across = np.abs(u)
    if not (unobstructed or plastic):
        across = across + canvas.noise(pick(4, 12) / length) * pick(0, 0.14) ** 2
    half_width = outline.half_width_at(v)
    opening = opening_of(across, half_width, pixel)

    # Distances outwards from each fold's free edge, and from the glottis as a whole.
    edge = np.maximum(half_width, 0.85 * outline.half_width * np.clip(v, 0, 1) * (v > 0.7))
    outwards = across - edge
    beyond_ends = np.maximum(np.abs(v - 0.5) - 0.5, 0)
    away = np.hypot(np.maximum(outwards, 0), beyond_ends)
    fold_width = pick(0.06, 0.2) * (1 + pick(-0.45, 0.45) * np.clip(u * 10, -1, 1))
    fold_width *= 0.55 + 0.45 * np.sin(np.clip(v, 0, 1) * 2.6)
    alongside = step(v + pick(0.02, 0.1), 0.06) * step(pick(0.72, 1) - v, 0.25)
    fold = step(fold_width - outwards, pixel * pick(1, 4)) * alongside
    ventricle = bump(outwards - fold_width, max(pick(0.012, 0.04), pixel / 2)) * alongside
    seam = bump(outwards, max(0.012, pixel * 0.6)) * step(0.5 - np.abs(v - 0.5), 0.05)

    rim = np.hypot(u / (outline.half_width + pick(0.35, 0.7)), (v - 0.42) / pick(0.75, 1.15))
    depth = pick(0.2, 0.6) * (np.exp(-np.maximum(away - fold_width, 0) / pick(0.1, 0.4)) - 1)
    depth += pick(0, 0.12) * ventricle + 0.06 * seam
    depth -= pick(0, 0.3) * bump(rim - 1, pick(0.1, 0.25))  # aryepiglottic folds
    hollows = bump(rim - 1.5, pick(0.15, 0.35)) * step(v - 0.2 + 0.4 * canvas.noise(4), 0.8)
    depth += pick(0.1, 1) * hollows - pick(0, 0.5) * np.clip(rim - 1.8, 0, 2)
    depth += canvas.noise(3 / length + 2) * pick(0.005, 0.06) + canvas.noise(4) * pick(0, 0.25)
    near_glottis = bump(away, 0.15) + 1e-9
    glottis_depth = float((depth * near_glottis).sum() / near_glottis.sum())

    flush = coloured(0.06 * canvas.noise(7), np.array([1.5, 1.5, 0.5]))
    albedo = coloured(1 - pick(0, 0.35) * ventricle - pick(0.1, 0.5) * seam, colour) * (1 + flush)
    # Less light bounces round the inner larynx, so it looks greyer than what surrounds it.
    albedo = paint(albedo, paler(colour, 0.5) * 0.8, bump(away, pick(0.2, 0.6)) * pick(0, 0.7))
    dull = canvas.chance(0.5) and not (plastic or unobstructed) and outline.half_width > 0.04
    fold_colour = paler(colour, pick(-0.15, 0.3) if dull else pick(0.3, 1))
    fold_colour[0] *= pick(0.8, 1.05)
    fold_colour *= pick(0.8, 1.15) if dull else pick(0.95, 1.35)
    streaks = np.sin(outwards * pick(50, 110) + canvas.noise(8)) * pick(0, 0.06)
    albedo = paint(albedo, coloured(1 + streaks - 0.4 * seam, fold_colour), fold * (1 - ventricle))

    hidden = np.zeros_like(opening)
    if canvas.chance(0.85) or unobstructed:  # arytenoids
        for side in (-1, 1):
            for index in range(canvas.rng.integers(1, 3)):
                radius = pick(0.12, 0.3)
                centre_u = side * (outline.half_width * pick(0.4, 1) + 0.7 * radius + 0.22 * index)
                centre_v = (1.05 + radius if unobstructed else pick(1.05, 1.3)) - 0.2 * index
                depth, front = swell(
                    depth,
                    u - centre_u,
                    v - centre_v,
                    (radius * pick(1, 1.5), radius),
                    glottis_depth - pick(0.5, 0.8),
                    pick(-1, 1),
                )
                hidden = np.maximum(hidden, front)
    if canvas.chance(0.7) or unobstructed:  # epiglottis
        curl = v - pick(-0.8, -0.45 if unobstructed else 0.1) - pick(0.1, 1.2) * u * u
        radii = (pick(0.7, 1.5), pick(0.08, 0.28))
        depth, front = swell(depth, u, curl, radii, glottis_depth - 1)
        albedo = paint(albedo, paler(colour, pick(0, 0.45)), front)
        hidden = np.maximum(hidden, front)
    while canvas.chance(0.36) and not (unobstructed or plastic):  # polyps, plaques, secretions
        along, radius = pick(0.1, 0.75), pick(0.03, 0.15)
        centre_u = canvas.side() * (outline.half_width * along + radius * pick(0.2, 1.2))
        ragged = u - centre_u + canvas.noise(pick(12, 40)) * pick(0.005, 0.035)
        radii = (radius, radius * pick(1, 2.5))
        depth, front = swell(depth, ragged, v - along, radii, glottis_depth - pick(0.1, 0.3))
        crust = 1 + canvas.noise(pick(20, 70)) * pick(0, 0.2)
        albedo = paint(albedo, coloured(crust, paler(colour, pick(-0.4, 0.9))), front)
        hidden = np.maximum(hidden, front)
    if canvas.chance(0.4) or unobstructed:  # the gullet's mouth, behind the larynx
        mouth = np.hypot(u / pick(0.25, 0.6), (v - pick(1.7, 2) + 0.3 * u * u) / pick(0.08, 0.25))
        depth += pick(1.5, 4) * bump(mouth, 1)

    hidden = blur(hidden, 0.7)
    picture = canvas.light(depth, albedo * canvas.grain(0.2 if plastic else 1), length)
    fold_brightness = float((picture[..., 2] * near_glottis).sum() / near_glottis.sum())
    return Drawing(picture, opening * (1 - hidden), hidden, colour, fold_brightness)


def fill_opening(canvas: Canvas, picture: Array, opening: Array, lumen: Array) -> Array:
    """Shows the lumen through the opening, shadowed along the folds' edges."""
    shadow = np.clip(2 - 2 * blur(opening, canvas.between(1, 3)), 0, 1) * canvas.between(0, 0.5)
    softness_px = math.sqrt(float(opening.sum())) * canvas.between(0, 0.04) + 0.4
    return paint(picture, lumen * spread(1 - shadow), blur(opening, softness_px))
