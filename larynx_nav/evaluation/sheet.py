"""A contact sheet of the worst frames."""

import heapq
from collections.abc import Callable, Sequence

import cv2
import numpy as np

from larynx_nav.arrays import Array

TILE_PX, CAPTION_PX, COLUMNS, ROWS = 256, 36, 6, 4


def tile(pixels: Array, captions: Sequence[str]) -> Array:
    scale = TILE_PX / max(pixels.shape)
    small = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    canvas = np.zeros((TILE_PX + CAPTION_PX, TILE_PX, 3), np.uint8)
    canvas[: len(small), : small.shape[1]] = small
    for row, caption in enumerate(captions):
        origin = (2, TILE_PX + 13 + 16 * row)
        cv2.putText(canvas, caption, origin, 0, 0.42, (255, 255, 255), 1, cv2.LINE_AA)
    return canvas


class Sheet:
    """Only the tiles that stay among the worst are ever drawn."""

    def __init__(self) -> None:
        self._worst: list[tuple[float, int, Callable[[], Array]]] = []
        self._count = 0

    def add(self, badness: float, draw: Callable[[], Array]) -> None:
        self._count += 1
        heapq.heappush(self._worst, (badness, self._count, draw))
        if len(self._worst) > COLUMNS * ROWS:
            heapq.heappop(self._worst)

    def picture(self) -> Array:
        tiles = [draw() for *_, draw in sorted(self._worst, reverse=True)]
        blank = np.zeros((TILE_PX + CAPTION_PX, TILE_PX, 3), np.uint8)
        tiles += [blank] * (-len(tiles) % COLUMNS if tiles else COLUMNS)
        return np.vstack([np.hstack(tiles[n : n + COLUMNS]) for n in range(0, len(tiles), COLUMNS)])
