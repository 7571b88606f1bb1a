"""What comes between the anatomy and the network: secretions, a tube, optics and compression."""

import math

import cv2
import numpy as np

from larynx_nav.arrays import Array
from larynx_nav.sim.canvas import Canvas, blur, bump, coloured, paint, spread, step
from larynx_nav.sim.picture import Picture


def bubbles(canvas: Canvas, picture: Picture) -> None:
    size_px = canvas.size_px
    rims = np.zeros((size_px, size_px), np.uint8)
    middle_px, reach_px = canvas.rng.uniform(0, size_px, 2), canvas.between(0.04, 0.25) * size_px
    for _ in range(canvas.rng.integers(5, 60)):
        x, y = (int(n) for n in middle_px + canvas.rng.normal(size=2) * reach_px)
        radius_px = int(canvas.scale(0.006, 0.045) * size_px)
        cv2.circle(rims, (x, y), radius_px, (int(canvas.between(80, 220)),), 1, cv2.LINE_AA)
    picture.pixels = paint(picture.pixels, np.full(3, 0.9), rims.astype(np.float32) / 255)


def _smear(canvas: Canvas, picture: Picture, colour: Array) -> None:
    patches = canvas.noise(canvas.between(4, 12)) + 0.3 * canvas.noise(30)
    alpha = step(patches - canvas.between(0.7, 1.6), canvas.between(0.2, 1))
    film = coloured(blur(picture.pixels[..., 2], 3), colour)
    picture.pixels = paint(picture.pixels, film, alpha * canvas.between(0.4, 0.9))


def mucus(canvas: Canvas, picture: Picture) -> None:
    _smear(canvas, picture, np.array([canvas.between(0.6, 1.1), 1.05, 1.1]))


def blood(canvas: Canvas, picture: Picture) -> None:
    _smear(canvas, picture, np.array([0.1, 0.08, canvas.between(0.5, 0.95)]))


def tube(canvas: Canvas, picture: Picture) -> None:
    """A tube or blade that reaches in from the edge."""
    pick, turn = canvas.between, canvas.between(0, math.tau)
    along = canvas.x * math.cos(turn) + canvas.y * math.sin(turn) - pick(0.0, 0.35)
    across = canvas.y * math.cos(turn) - canvas.x * math.sin(turn) - pick(-0.25, 0.25)
    across /= pick(0.03, 0.09) + pick(0.1, 0.5) * np.maximum(along, 0)
    alpha = step(1 - np.hypot(across, np.minimum(along, 0) * 15), 0.1)
    shade = pick(0.3, 0.9) * (1 - 0.4 * across * across) + pick(0, 0.5) * bump(across - 0.3, 0.12)
    shade *= 0.2 if canvas.chance(0.4) else 1  # A scope's own shaft is black.
    picture.pixels = paint(picture.pixels, coloured(shade, canvas.rng.uniform(0.7, 1, 3)), alpha)
    picture.hide(alpha)


def roughen(canvas: Canvas, picture: Picture) -> None:
    """Frays clean edges and adds crisp detail, or sharpness alone would mark a frame as real."""
    pick, size_px = canvas.between, canvas.size_px
    cells, reach_px = pick(12, 48), pick(0.2, 1.2)
    maps = [
        (axis + 0.5) * size_px - 0.5 + canvas.noise(cells) * reach_px
        for axis in (canvas.x, canvas.y)
    ]

    def moved(layer: Array) -> Array:
        return cv2.remap(layer, maps[0], maps[1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    pixels = moved(picture.pixels)
    picture.masks, picture.extents = (
        np.stack([moved(m) for m in layers]) for layers in (picture.masks, picture.extents)
    )
    if canvas.tissue:
        photo = canvas.photograph(0.7, 1) + 0.05
        crisp = np.clip(photo / blur(photo, pick(1, 2.5)) - 1, -0.4, 0.8)
        pixels = pixels * (1 + crisp * pick(0.4, 1.3))
    picture.pixels = pixels + pick(0, 1.2) * (pixels - blur(pixels, 1.0))


def glare(canvas: Canvas, picture: Picture) -> None:
    pick = canvas.between
    patch = bump(np.hypot(canvas.x - pick(-0.6, 0.6), canvas.y - pick(-0.6, 0.6)), pick(0.1, 0.35))
    picture.pixels = picture.pixels * spread(1 + pick(0.5, 3) * patch)


def _surround(canvas: Canvas, picture: Picture) -> None:
    """The black round a circular or octagonal picture."""
    x, y = np.abs(canvas.x), np.abs(canvas.y) * canvas.scale(0.8, 1.25)
    beyond = np.hypot(x, y) - canvas.between(0.46, 0.66)
    if canvas.chance(0.4):
        beyond = np.maximum(x + y - canvas.between(0.7, 0.9), np.maximum(x, y) - 0.5)
    alpha = step(beyond, 0.01)
    picture.pixels = picture.pixels * spread(1 - alpha)
    picture.hide(alpha)


def _optics(canvas: Canvas, pixels: Array) -> Array:
    pick, chance = canvas.between, canvas.chance
    if chance(0.45):
        off_axis = np.hypot(canvas.x - pick(-0.3, 0.3), canvas.y - pick(-0.3, 0.3))
        pixels = pixels * spread(bump(off_axis, pick(0.55, 1.5)))
    balance = canvas.rng.uniform(0.9, 1.1, 3) if chance(0.9) else canvas.rng.uniform(0.6, 1.4, 3)
    saturation = 0 if chance(0.07) else pick(0.7, 1.2)
    mixing = saturation * np.diag(balance) + (1 - saturation) / 3
    pixels = np.clip(cv2.transform(pixels, mixing * pick(0.75, 1.35)), 1e-4, 1) ** pick(0.7, 1.35)
    if chance(0.3):
        haze = pick(0.1, 0.5)
        pixels = cv2.addWeighted(pixels, 1 - haze, blur(pixels, pick(15, 30)), haze, 0)
    if chance(0.25):
        pixels = pixels + pick(0.3, 1.5) * (pixels - blur(pixels, pick(1, 2.5)))
    if chance(0.3):
        pixels = blur(pixels, canvas.scale(0.4, 2))
    elif chance(0.1):
        streak = np.zeros((9, 9), np.float32)
        dx, dy = (int(n) for n in canvas.rng.integers(-4, 5, 2))
        cv2.line(streak, (4 - dx, 4 - dy), (4 + dx, 4 + dy), (1,))
        pixels = cv2.filter2D(pixels, -1, streak / streak.sum())
    return pixels * canvas.scale(0.15, 0.7) if chance(0.12) else pixels


def through_a_scope(canvas: Canvas, picture: Picture, gently: bool = False) -> Picture:
    """The picture with `uint8` pixels. `gently` keeps the fine edges that real masks teach."""
    if not gently:
        for spoiler in (bubbles, mucus, blood, tube, glare):
            if canvas.chance(0.12 if spoiler is tube else 0.07):
                spoiler(canvas, picture)
        picture.pixels = _optics(canvas, picture.pixels)
        if canvas.chance(0.4):
            _surround(canvas, picture)
    noise = spread(canvas.noise(canvas.size_px) * canvas.between(0, 0.13) ** 2)
    pixels = cv2.convertScaleAbs(np.maximum(picture.pixels + noise, 0), alpha=255)
    if not gently and canvas.chance(0.5):
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(canvas.between(45, 95))]
        pixels = np.asarray(cv2.imdecode(cv2.imencode(".jpg", pixels, quality)[1], 1))
    return Picture(pixels, picture.masks, picture.extents)
