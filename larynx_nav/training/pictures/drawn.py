"""Pictures drawn from nothing: larynxes, and the things that get mistaken for one."""

import math
from functools import lru_cache

import cv2
import numpy as np

from larynx_nav.arrays import Array
from larynx_nav.geometry import bearing_rad, rotation, turned_towards
from larynx_nav.sim.airway import Airway
from larynx_nav.sim.canvas import Canvas, blur, bump, coloured, paint, paler, spread, step, swell
from larynx_nav.sim.larynx import (
    Drawing,
    Outline,
    draw_larynx,
    draw_lumen,
    fill_opening,
    midline_of,
    opening_of,
)
from larynx_nav.sim.picture import Picture
from larynx_nav.sim.render import Renderer, camera_rays

SIMULATED_AIRWAYS = 300


def _graft(canvas: Canvas, pixels: Array, core: Array) -> Array:
    """Sets a drawing's core into a photograph, in the photograph's own colour and detail.

    Every real frame from a flexible colour scope in the public sets is one without a glottis.
    Without grafts, the network learns that looking real is a reason to refuse.
    """
    photo = canvas.photograph(0.5, 1) + 0.02
    weight = (core + 1e-3)[::4, ::4, None]

    def mean_in_core(picture: Array) -> Array:
        return (picture[::4, ::4] * weight).sum((0, 1)) / weight.sum()

    pixels = np.maximum(pixels, 0) + 0.02
    shading = (pixels / mean_in_core(pixels)) ** canvas.between(0.8, 1.1)
    detail = np.clip(photo / blur(photo, canvas.between(3, 10)), 0.6, 1.5)
    colour = (mean_in_core(photo) + photo[::4, ::4].mean((0, 1))) * canvas.between(0.42, 0.55)
    return paint(photo, shading * detail * colour, core)


def _sink(canvas: Canvas, drawing: Drawing, length: float) -> None:
    """Swollen, wrinkled folds at the foot of a funnel: no bright band marks the opening's edge."""
    pick = canvas.between
    away_px = cv2.distanceTransform((drawing.opening < 0.5).astype(np.uint8), cv2.DIST_L2, 3)
    away = np.minimum(away_px, canvas.size_px) / (canvas.size_px * length)
    # Light scatters under real mucosa, which softens every shadow.
    soft = blur(drawing.picture, pick(2, 8))
    picture = paint(drawing.picture, soft * canvas.grain(0.7), np.full_like(away, pick(0.3, 0.9)))
    funnel = np.exp(-away / pick(0.05, 0.3))
    dusk = coloured(picture[..., 2] * pick(0.55, 0.9), paler(drawing.colour, pick(0.1, 0.6)))
    picture = paint(picture, dusk, funnel * pick(0.3, 1))
    ridges = bump(np.sin(away * pick(25, 70) + canvas.noise(pick(5, 14)) * pick(0.5, 2)), 0.4)
    ridges *= bump(away, pick(0.08, 0.25)) * np.clip(canvas.noise(pick(6, 16)), -1, 1)
    drawing.picture = picture * spread(1 + pick(0.1, 0.45) * ridges)
    drawing.fold_brightness = float(
        (drawing.picture[..., 2] * funnel).sum() / (funnel.sum() + 1e-6)
    )


def larynx(canvas: Canvas) -> Picture:
    pick = canvas.between
    u, v, length = canvas.place(0.16, 1.15) if canvas.chance(0.77) else canvas.place(0.06, 0.2)
    narrow = canvas.chance(0.18) and length > 0.12
    outline = Outline.random(canvas, max(pick(-0.06, 0.08), 0) if narrow else pick(0.1, 0.5))
    drawing = draw_larynx(canvas, u, v, length, outline)
    if length > 0.2 and not narrow and canvas.chance(0.5):
        _sink(canvas, drawing, length)
    lumen = draw_lumen(canvas, u, v, drawing.colour) * drawing.fold_brightness
    contrast = 0.5 if narrow or length < 0.1 else 1  # No light comes back through a small gap.
    pixels = fill_opening(canvas, drawing.picture, drawing.opening, lumen * contrast)
    pixels = canvas.expose(pixels)
    if canvas.tissue and length > 0.25 and not narrow and canvas.chance(0.45):
        reach = np.hypot(u / (outline.half_width + 0.3), (v - 0.5) / 0.7)
        pixels = _graft(canvas, pixels, step(canvas.scale(1.15, 2.3) - reach, pick(0.3, 0.7)))
    midline = midline_of(u, v, 1 / (canvas.size_px * length)) * (1 - drawing.hidden)
    return Picture.of_glottis(pixels, drawing.opening, midline)


def moulded(canvas: Canvas) -> Picture:
    """A manikin: smooth plastic, a cut-out glottis, and painted cords. Or its nose or gullet."""
    pick = canvas.between
    u, v, length = canvas.place(0.1, 1.5)
    pixel = 1.2 / (canvas.size_px * length)
    half_width = Outline.random(canvas, pick(0.08, 0.38)).half_width_at(v)
    opening = opening_of(np.abs(u), half_width, pixel)
    away_px = cv2.distanceTransform((opening < 0.5).astype(np.uint8), cv2.DIST_L2, 3)
    away = np.minimum(away_px, canvas.size_px) / (canvas.size_px * length)
    cords = step(pick(0.04, 0.15) - away, max(pixel, pick(0.01, 0.08)))
    cords *= step(pick(0.75, 1.3) - v, 0.15) * step(v + pick(0, 0.25), 0.05)
    is_glottis = canvas.chance(0.7)
    if not is_glottis:
        bent = u + pick(-1.2, 1.2) * np.square(v - 0.5) + canvas.noise(4) * pick(0, 0.1)
        opening = step(1 - np.hypot(bent / pick(0.08, 0.5), 2 * v - 1), pick(0.1, 0.8))
        cords *= 0
    colour = paler(canvas.flesh(), pick(-0.3, 0.1))
    paint_colour = paler(colour, pick(0.3, 1)) * np.array([pick(0.7, 1), 1, 1], np.float32)
    albedo = paint(coloured(np.ones_like(u), colour), paint_colour * pick(0.7, 1.2), cords)
    recess = np.hypot(u - pick(-0.5, 0.5), v - pick(0, 0.8))
    depth = canvas.noise(pick(3, 5)) * pick(0.03, 0.3)
    depth += pick(0, 1.5) * step(pick(0.8, 2) - recess, pick(0.2, 1.5))
    hidden = np.zeros_like(u)
    for _ in range(canvas.rng.integers(0, 3)):
        shifted = (u - pick(-1, 1), v - 0.5 - canvas.side() * pick(0.8, 1.6))
        depth, front = swell(depth, *shifted, (pick(0.3, 2), pick(0.15, 0.5)), pick(-1, -0.3))
        albedo, hidden = paint(albedo, colour, front), np.maximum(hidden, front)
    opening *= 1 - hidden
    pixels = canvas.light(depth, albedo, length)
    lumen = coloured(pixels[..., 2] * pick(0.05, 0.65), paler(colour, pick(0, 0.6)))
    pixels = fill_opening(canvas, pixels, opening, lumen)
    label = opening * is_glottis
    return Picture.of_glottis(canvas.expose(pixels), label, label)


def decoy(canvas: Canvas) -> Picture:
    """The larynx's tissue and light round a windpipe, nasal cleft, gullet, or just lumps."""
    pick = canvas.between
    u, v, length = canvas.place(0.15, 1.1)
    v -= 0.5
    colour, kind = canvas.flesh(), canvas.rng.random()
    depth = canvas.noise(pick(3, 7)) * pick(0.05, 0.4)
    radius = np.hypot(u * pick(0.7, 1.4), v) + 0.03
    if kind < 0.22:
        rings = np.sin(np.log(radius) * pick(6, 22) + canvas.noise(4))
        depth = 0.3 * depth - pick(0.6, 2) * np.log(radius + 0.1) + pick(0, 0.07) * rings
    elif kind < 0.62:
        cleft = u + pick(-0.9, 0.9) * v * v + canvas.noise(4) * pick(0, 0.15)
        depth += pick(0.8, 3.5) * bump(cleft, pick(0.04, 0.5)) * bump(v, pick(0.4, 1.5))
    elif kind < 0.75:
        creases = np.sin(np.arctan2(v, u) * canvas.rng.integers(3, 9) + canvas.noise(5))
        depth += pick(1, 3) * bump(radius * (1 + pick(0.1, 0.4) * creases), pick(0.1, 0.4))
    albedo = coloured(1 + 0.06 * canvas.noise(7), colour)
    for _ in range(canvas.rng.integers(0, 5)):
        radii = (pick(0.12, 0.6), pick(0.2, 1.2))
        shifted = (u - pick(-0.8, 0.8), v - pick(-0.8, 0.8))
        depth, front = swell(depth, *shifted, radii, pick(-0.8, 0.5), pick(-0.6, 0.6))
        if canvas.chance(0.3):
            albedo = paint(albedo, paler(colour, pick(0, 0.7)), front)
    grain = canvas.grain(0.2 if canvas.chance(0.2) else 1)
    pixels = canvas.expose(canvas.light(depth, albedo * grain, length))
    if canvas.chance(0.15):  # The drawn lumen alone must not give a glottis away.
        hole = step(pick(0.25, 0.6) - radius + 0.015 * canvas.noise(5), pick(0.02, 0.2))
        pixels = fill_opening(canvas, pixels, hole, 0.6 * draw_lumen(canvas, u, v + 0.7, colour))
    if canvas.tissue and canvas.chance(0.3):
        pixels = _graft(canvas, pixels, step(pick(0.6, 1.5) - radius, 0.4))
    return Picture.empty(pixels)


def punched(canvas: Canvas) -> Picture:
    """One hole in mucosa: round as a gullet's, or a V between two folds. Nothing else differs."""
    pick = canvas.between
    is_glottis = canvas.chance(0.3)
    u, v, length = canvas.place(0.22 if is_glottis else 0.08, 0.8)
    pixel, colour = 1.2 / (canvas.size_px * length), canvas.flesh()
    if canvas.tissue and (is_glottis or canvas.chance(0.55)):
        pixels = canvas.photograph(0.25, 0.7) + 0.03
        pixels *= spread((float(pixels.mean()) / blur(pixels.mean(2), 12)) ** pick(0.4, 1))
    else:
        depth = canvas.noise(pick(3, 7)) * pick(0.03, 0.3)
        pixels = canvas.light(depth, coloured(np.ones_like(u), colour) * canvas.grain(), length)
    if is_glottis:
        outline = Outline(pick(0.16, 0.36), pick(0.75, 1.2), pick(0.05, 0.25), pick(2, 4.5), 0.02)
        opening = opening_of(np.abs(u), outline.half_width_at(v), pixel)
        beyond = np.abs(u) - outline.half_width * np.clip(v * 1.15, 0, 1) - pick(0.07, 0.16)
        alongside = step(v + 0.06, 0.06) * step(pick(0.7, 0.9) - v, 0.2)
        fold = coloured(blur(pixels[..., 2], 2) * pick(0.95, 1.25), paler(colour, pick(0.2, 0.9)))
        pixels = paint(pixels, fold, step(-beyond, 2 * pixel) * alongside * pick(0.5, 0.95))
        pixels *= spread(1 - pick(0.15, 0.5) * bump(beyond, max(0.025, pixel)) * alongside)
    else:
        around = np.arctan2(u, v - 0.5)
        radius = np.hypot(u / pick(0.3, 0.5), 2 * v - 1) + 1e-3
        for lobes in (2, 3, 5, 8):
            radius *= 1 + pick(0, 0.55) ** 2 / lobes * np.sin(lobes * around + pick(0, math.tau))
        opening = step(1 - radius, max(2 * pixel, pick(0, 0.5) ** 2))
        for _ in range(canvas.rng.integers(0, 4)):  # The wall's rings, each nearer and brighter.
            ring = np.hypot(u - pick(-0.3, 0.3), v - pick(0.2, 0.8)) + 0.04 * canvas.noise(5)
            pixels *= spread(1 - pick(0.1, 0.4) * step(pick(0.55, 1.5) - ring, pick(0.03, 0.6)))
        pixels *= spread(1 + pick(-0.4, 0.3) * bump(radius - 1, pick(0.2, 0.9)))
    beside = blur(opening, 4) * (1 - opening) + 1e-9
    tint = (pixels * spread(beside)).sum((0, 1)) / float(beside.sum()) + 0.01
    dimming = pick(0.02, 0.3) if canvas.chance(0.2 if is_glottis else 0.6) else pick(0.5, 0.9)
    lumen = draw_lumen(canvas, u, v, tint / tint.max()) * (float(tint.max()) * dimming)
    pixels = canvas.expose(fill_opening(canvas, pixels, opening, lumen))
    return Picture.of_glottis(pixels, opening * is_glottis, opening * is_glottis)


def outside(canvas: Canvas) -> Picture:
    """Not an airway: clutter in a room, red-out against tissue, or darkness."""
    pick, size_px = canvas.between, canvas.size_px
    if canvas.chance(0.3):
        glow = pick(0, 1) ** 2 * (1 + 0.2 * canvas.noise(pick(2, 5)))
        return Picture.empty(coloured(glow, paler(canvas.flesh(), pick(-1, 0.5))))
    pixels = np.full((size_px, size_px, 3), pick(0.2, 0.9), np.float32)
    for _ in range(canvas.rng.integers(3, 50)):
        reach_px = size_px * canvas.scale(0.03, 0.5) * np.array([1, canvas.scale(0.1, 1)])
        corners = canvas.rng.normal(size=(canvas.rng.integers(3, 12), 2)) * reach_px
        corners = corners @ rotation(0, 0, pick(0, math.tau))[:2, :2]
        corners += canvas.rng.uniform(0, size_px, 2)
        tint = canvas.rng.uniform(0.3, 1, 3) if canvas.chance(0.4) else np.ones(3)
        hull = cv2.convexHull(corners.astype(np.int32))
        cv2.fillConvexPoly(pixels, hull, (tint * pick(0, 1)).tolist())
    return Picture.empty(pixels * coloured(1 + 0.15 * canvas.noise(4), np.ones(3)))


@lru_cache(maxsize=SIMULATED_AIRWAYS)
def _simulated_airway(number: int) -> tuple[Airway, Renderer]:
    # The pair of numbers keeps these airways apart from those that trials draw from one seed.
    airway = Airway.random(np.random.default_rng([number, SIMULATED_AIRWAYS]))
    return airway, Renderer(airway)


def simulated(canvas: Canvas) -> Picture:
    """The simulator's airway from anywhere in it: perspective, the gullet, and the way through."""
    pick = canvas.between
    airway, renderer = _simulated_airway(int(canvas.rng.integers(SIMULATED_AIRWAYS)))
    range_mm = canvas.scale(4, 40) if canvas.chance(0.55) else pick(35, 90)
    range_mm = range_mm if canvas.chance(0.95) else -pick(0, 20)
    reach_mm = min(15.0, 1 + 0.3 * abs(range_mm))
    position_mm = np.array([pick(-reach_mm, reach_mm), pick(-reach_mm, reach_mm), -range_mm])
    aim_rad = np.array(bearing_rad(-position_mm * np.sign(range_mm)))
    aim_rad += canvas.rng.normal(size=2) * (0.9 if canvas.chance(0.2) else 0.25)
    view = renderer.view(
        position_mm,
        turned_towards(*aim_rad) @ rotation(0, 0, pick(0, math.tau)),
        camera_rays(canvas.size_px, canvas.size_px, math.radians(pick(80, 120))),
        airway.opening_mm * min(max(pick(-0.9, 3), 0), pick(1, 1.2)),
    )
    return Picture.of_glottis(*view)
