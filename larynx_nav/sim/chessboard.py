"""A chessboard held in front of the simulated scope."""

from collections.abc import Iterator

import cv2
import numpy as np

from larynx_nav.arrays import Array
from larynx_nav.frames.optics import Optics
from larynx_nav.geometry import rotation

SQUARE_PX = 40


def chessboard_views(optics: Optics, board: tuple[int, int], count: int = 20) -> Iterator[Array]:
    """`board` counts inner corners."""
    squares = np.indices((board[1] + 1, board[0] + 1)).sum(0) % 2 * 200 + 25
    pattern = np.kron(squares, np.ones((SQUARE_PX, SQUARE_PX))).astype(np.uint8)
    centred = np.array([[1, 0, -pattern.shape[1] / 2], [0, 1, -len(pattern) / 2], [0, 0, 1]])
    rng, reach = np.random.default_rng(0), pattern.shape[1]
    for _ in range(count):
        pose = rotation(*rng.uniform(-0.5, 0.5, 3))
        pose[:, 2] = np.array([*rng.uniform(-0.2, 0.2, 2), rng.uniform(0.8, 1.1)]) * reach
        view = cv2.warpPerspective(
            pattern, optics.matrix @ pose @ centred, optics.size_px, borderValue=(225,)
        )
        yield cv2.cvtColor(cv2.GaussianBlur(view, (0, 0), 0.7), cv2.COLOR_GRAY2BGR)
