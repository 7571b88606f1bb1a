"""Words on pictures."""

import textwrap

import cv2

from larynx_nav.arrays import Array

WHITE, GREY, BLACK = (255, 255, 255), (170, 170, 170), (0, 0, 0)
FONT = cv2.FONT_HERSHEY_DUPLEX
LINE_PX, LETTER_PX, SMALL = 21, 10, 0.52

Colour = tuple[int, int, int]


def text(
    canvas: Array, words: str, x: int, y: int, scale: float, colour: Colour, align: float = 0
) -> None:
    """`align` is 0 for text that starts at x, 0.5 for centred, and 1 for text that ends there."""
    thickness = max(1, round(1.6 * scale))
    width = cv2.getTextSize(words, FONT, scale, thickness)[0][0] if align else 0
    origin = (round(x - align * width), y)
    cv2.putText(canvas, words, origin, FONT, scale, colour, thickness, cv2.LINE_AA)


def paragraph(canvas: Array, words: str, y: int, lines: int) -> None:
    letters = max(canvas.shape[1] // LETTER_PX - 1, 8)
    for row, line in enumerate(textwrap.wrap(words, letters, max_lines=lines)):
        text(canvas, line, 14, y + LINE_PX * row, SMALL, WHITE)


def captioned(picture: Array, words: str) -> Array:
    canvas = cv2.copyMakeBorder(picture, 0, 2 * LINE_PX + 8, 0, 0, cv2.BORDER_CONSTANT)
    paragraph(canvas, words, len(picture) + LINE_PX - 2, 2)
    return canvas
