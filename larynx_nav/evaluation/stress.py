"""A labelled frame again at each roll and scale, and under each degradation."""

import math
from collections.abc import Callable, Iterator

import cv2
import numpy as np

from larynx_nav.arrays import Array
from larynx_nav.sim import spoil
from larynx_nav.sim.canvas import Canvas, blur, spread
from larynx_nav.sim.picture import Picture
from larynx_nav.sim.scenes import surrounded

SIDE_PX = 400
ROLLS_DEG = range(0, 360, 30)
WIDTHS_PX = (8, 16, 24, 48, 96, 160)

Case = tuple[str, Array, Array]  # name, pixels, labels (mask and extent as two channels)


def rolled(pixels: Array, roll_deg: float) -> Array:
    """On a canvas that grows to hold all of it, so that the glottis stays in view."""
    height, width = pixels.shape[:2]
    turn = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), roll_deg, 1)
    size = np.ceil(np.abs(turn[:, :2]) @ (width, height) - 1e-6).astype(int)
    turn[:, 2] += (size - (width, height)) / 2
    return cv2.warpAffine(pixels, turn, (int(size[0]), int(size[1])))


def _scaled(pixels: Array, labels: Array, width_px: int) -> tuple[Array, Array]:
    """The opening `width_px` across. A shrunken frame is set in a blur of its own colours."""
    centre, sides, _ = cv2.minAreaRect(cv2.findNonZero(labels[..., 0]))
    scale = width_px / max(min(sides), 1)
    shrink = min(scale, 1.0)
    pixels, labels = (
        cv2.resize(layer, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
        for layer in (pixels, labels)
    )
    margin, grow = math.ceil(max(pixels.shape) / 4), scale / shrink
    offset = SIDE_PX / 2 - np.array(centre) * scale
    move = np.column_stack([np.eye(2) * grow, offset])
    labels = cv2.warpAffine(labels, move, (SIDE_PX, SIDE_PX))
    move[:, 2] -= margin * grow
    backdrop = surrounded(pixels, margin)
    return cv2.warpAffine(
        backdrop, move, (SIDE_PX, SIDE_PX), borderMode=cv2.BORDER_REPLICATE
    ), labels


def _repainted(change: Callable[[Array], Array]) -> Callable[[Canvas, Picture], None]:
    def apply(canvas: Canvas, picture: Picture) -> None:
        picture.pixels = change(picture.pixels)

    return apply


def _round(canvas: Canvas, picture: Picture) -> None:
    outside = (np.hypot(canvas.x, canvas.y) > 0.5).astype(np.float32)
    picture.pixels = picture.pixels * spread(1 - outside)
    picture.hide(outside)


DEGRADATIONS = {
    "grey": _repainted(lambda pixels: spread(cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY))),
    "dim": _repainted(lambda pixels: pixels * 0.2),
    "overexposed": _repainted(lambda pixels: pixels * 1.7),
    "blurred": _repainted(lambda pixels: blur(pixels, SIDE_PX / 150)),
    "glare": spoil.glare,
    "bubbles": spoil.bubbles,
    "mucus": spoil.mucus,
    "blood": spoil.blood,
    "tube": spoil.tube,
    "round": _round,
}


def cases(pixels: Array, mask: Array, extent: Array, seed: int) -> Iterator[Case]:
    labels = np.dstack([mask, extent]) * np.uint8(255)
    for roll_deg in ROLLS_DEG:
        yield f"roll {roll_deg}", rolled(pixels, roll_deg), rolled(labels, roll_deg)
    for width_px in WIDTHS_PX if mask.any() else ():
        yield f"{width_px} px wide", *_scaled(pixels, labels, width_px)
    canvas = Canvas(np.random.default_rng(seed), SIDE_PX)
    square, square_labels = (cv2.resize(layer, (SIDE_PX, SIDE_PX)) for layer in (pixels, labels))
    for name, degrade in DEGRADATIONS.items():
        layers = square_labels.transpose(2, 0, 1).astype(np.float32)
        picture = Picture(square.astype(np.float32) / 255, layers[:1], layers[1:])
        degrade(canvas, picture)
        spoilt = cv2.convertScaleAbs(np.maximum(picture.pixels, 0), alpha=255)
        yield name, spoilt, np.dstack([picture.masks[0], picture.extents[0]])
