"""Pictures made from real frames."""

import math

import cv2
import numpy as np

from larynx_nav.arrays import Array
from larynx_nav.datasets.frame import LabelledFrame
from larynx_nav.sim.canvas import Canvas, blur, bump, coloured, paint, paler, spread, step
from larynx_nav.sim.larynx import Outline, draw_lumen, fill_opening, midline_of, opening_of
from larynx_nav.sim.picture import Picture
from larynx_nav.sim.scenes import surrounded


def tinted(canvas: Canvas, grey: Array, colour: Array) -> Array:
    """A grey frame in flesh tones, with its bright parts paler, as folds are."""
    sample = grey[::4, ::4]
    bright = float(np.percentile(sample[sample >= 0.1 * sample.max()], 80))
    grey = grey * (canvas.between(0.6, 1) / (bright + 0.02))
    pale = np.clip((grey - canvas.between(0.4, 0.9)) * canvas.between(0, 1.6), -0.3, 1)
    flush = 1 + coloured(0.05 * canvas.noise(6), np.array([1.5, 1.5, 0]))
    return (coloured(grey * (1 - pale), colour) + spread(grey * pale)) * flush


def _backdrop(canvas: Canvas, colour: Array) -> Array:
    grey = canvas.photograph(0.4, 0.9)[..., 1] if canvas.tissue else 1 + 0.2 * canvas.noise(5)
    return tinted(canvas, grey, colour)


def posed(canvas: Canvas, frame: LabelledFrame, pixels: Array, classes: tuple[str, ...]) -> Picture:
    """A frame at any roll and scale, squeezed into a square as the detector does it."""
    pick, size_px = canvas.between, canvas.size_px
    height, width = pixels.shape[:2]
    labelled = frame.midline_px or frame.shut_box_px or set(classes) & set(frame.shapes)
    zoom = canvas.scale(0.8, 1.5) if canvas.chance(0.7) else canvas.scale(0.35, 2)
    zoom = zoom if labelled else canvas.scale(0.35, 2)
    squeeze = (width / height) ** (pick(0, 0.5) if canvas.chance(0.5) else 0.5)
    stretch = canvas.scale(0.85, 1.18) if labelled else canvas.scale(0.7, 1.4)
    scales = np.array([stretch / squeeze, squeeze / stretch]) * zoom / math.sqrt(width * height)
    roll_deg = pick(0, 360) if canvas.chance(0.6) else pick(-20, 20)
    turn = cv2.getRotationMatrix2D((0, 0), roll_deg, size_px)[:, :2] * scales
    centre_px = size_px * (0.5 + canvas.rng.uniform(-0.15, 0.15, 2))
    if labelled and canvas.chance(0.08):  # Beside the glottis: real clefts and hollows to refuse.
        turn *= 1.7
        centre_px = size_px * (0.5 + canvas.rng.uniform(-0.8, 0.8, 2))
    warp = np.column_stack([turn, centre_px - turn @ (width / 2, height / 2)])
    faded = zoom < 1 and canvas.chance(0.4)
    return warped(canvas, frame, pixels, classes, warp, faded)


def warped(
    canvas: Canvas,
    frame: LabelledFrame,
    pixels: Array,
    classes: tuple[str, ...],
    warp: Array,
    faded: bool = False,
) -> Picture:
    """`faded` fills the rest of the square as if it were out of focus."""
    size_px, (height, width) = canvas.size_px, pixels.shape[:2]

    def moved(layer: Array, full: int) -> Array:
        # Twice the size and then averaged, so that a slit thinner than a pixel keeps its weight.
        doubled = warp * 2 + np.array([[0, 0, 0.5], [0, 0, 0.5]])
        large = cv2.warpAffine(layer * np.uint8(255 // full), doubled, (2 * size_px, 2 * size_px))
        small = cv2.resize(large, (size_px, size_px), interpolation=cv2.INTER_AREA)
        return small.astype(np.float32) / 255

    picture = Picture(
        moved(pixels, 255),
        np.stack([moved(frame.mask(name), 1) for name in classes]),
        np.stack([moved(frame.extent(name), 1) for name in classes]),
    )
    if faded:
        picture.pixels = _faded(picture.pixels)
    colour = canvas.flesh()
    is_grey = float(np.abs(picture.pixels[::8, ::8, 0] - picture.pixels[::8, ::8, 2]).mean()) < 0.01
    if canvas.chance(0.5 if is_grey else 0.25):
        picture.pixels = tinted(canvas, cv2.cvtColor(picture.pixels, cv2.COLOR_BGR2GRAY), colour)
        if canvas.chance(0.5):
            inside = np.clip(2 * blur(moved(np.ones((height, width), np.uint8), 1), 4) - 1, 0, 1)
            inside = np.maximum(inside, blur(picture.extents.max(0), 2))
            picture.pixels = paint(_backdrop(canvas, colour), picture.pixels, inside)
    if len(classes) == 1 and picture.masks.mean() > 0.012 and canvas.chance(0.4):
        _relight_lumen(canvas, picture, moved(frame.mask("tube"), 1))
    return picture


def distant(canvas: Canvas, picture: Picture) -> Picture:
    """A drawing made small, as real frames are, or a small sharp patch would mean "refuse"."""
    size_px, zoom = canvas.size_px, canvas.scale(0.25, 0.8)
    side_px = round(size_px * zoom)
    left, top = (int(n) for n in canvas.rng.integers(0, size_px - side_px + 1, 2))
    margins = (top, size_px - side_px - top, left, size_px - side_px - left)

    def moved(layer: Array) -> Array:
        small = cv2.resize(layer, (side_px, side_px), interpolation=cv2.INTER_AREA)
        return cv2.copyMakeBorder(small, *margins, cv2.BORDER_CONSTANT)

    pixels = moved(np.clip(picture.pixels, 0, 1))
    if canvas.chance(0.8):
        pixels = _faded(pixels)
    return Picture(pixels, moved(picture.masks[0])[None], moved(picture.extents[0])[None])


def _faded(pixels: Array) -> Array:
    return surrounded(cv2.convertScaleAbs(pixels, alpha=255), 0).astype(np.float32) / 255


def _relight_lumen(canvas: Canvas, picture: Picture, tube: Array) -> None:
    """Real folds round a lit windpipe, which the public sets lack: theirs are black or tubed."""
    opening = np.minimum(picture.masks[0] + tube, 1)
    opening = cv2.morphologyEx(opening, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    beside = blur(opening, 4) * (1 - opening)
    colour = (picture.pixels * spread(beside)).sum((0, 1)) / float(beside.sum()) + 0.01
    weight = opening / float(opening.sum())
    length = 1.8 * math.sqrt(float(opening.mean()))
    u, v = ((axis - float((axis * weight).sum())) / length for axis in (canvas.x, canvas.y))
    lumen = draw_lumen(canvas, u, v * canvas.side() + 0.6, colour / colour.max())
    picture.pixels = fill_opening(canvas, picture.pixels, opening, lumen * float(colour.max()))
    picture.masks, picture.extents = opening[None], np.maximum(picture.extents, opening)


def opened(canvas: Canvas, frame: LabelledFrame, pixels: Array) -> Picture:
    """A frame of phonation, with its slit pushed as wide as in breathing."""
    assert frame.midline_px is not None
    pick = canvas.between
    front, back = frame.midline_px
    axis_x, axis_y = (float(n) for n in np.subtract(back, front))
    u, v, length = canvas.place(0.12, 0.9)
    pixel = 1.2 / (canvas.size_px * length)
    half_width = Outline.random(canvas, pick(0.07, 0.46)).half_width_at(v)
    across = np.abs(u)
    push = np.maximum(half_width, blur(half_width, max(1.0, 0.08 * canvas.size_px * length)))
    source = across - push * np.exp(-np.maximum(across - push, 0) / pick(0.6, 2))
    source = np.maximum(source, 0)
    # The frame's own gap is stepped over, or it would line the new opening in black.
    gap = frame.slit_half_width * np.sin(np.clip(v, 0, 1) * math.pi) * np.exp(-3 * source)
    source, along = np.copysign(source + gap, u), v * pick(0.9, 1.15)
    map_x = front[0] + along * axis_x - source * axis_y
    map_y = front[1] + along * axis_y + source * axis_x
    grey = cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)
    inside = cv2.remap(np.ones_like(grey), map_x, map_y, cv2.INTER_NEAREST).astype(np.float32)
    grey = cv2.remap(grey, map_x, map_y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    colour = canvas.flesh()
    tissue = tinted(canvas, (grey.astype(np.float32) / 255) ** pick(0.5, 1), colour)
    fold = step(half_width + pick(0.07, 0.16) - across, 0.04) * step(v, 0.08) * step(0.85 - v, 0.2)
    tissue = paint(tissue, coloured(tissue[..., 2], paler(colour, pick(0, 0.8))), fold)
    backdrop = _backdrop(canvas, colour) * float(canvas.chance(0.85))
    tissue = paint(backdrop, tissue * canvas.grain(), np.clip(2 * blur(inside, 5) - 1, 0, 1))
    opening = opening_of(across, half_width, pixel)
    beside = bump(across - half_width - 0.06, 0.06) * bump(v - 0.5, 0.4) + 1e-9
    brightness = float((tissue[..., 2] * beside).sum() / beside.sum())
    tissue = fill_opening(canvas, tissue, opening, draw_lumen(canvas, u, v, colour) * brightness)
    return Picture.of_glottis(tissue, opening, midline_of(u, v, pixel))
