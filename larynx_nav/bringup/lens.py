"""A standard camera_info from views of a chessboard."""

from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
import yaml

from larynx_nav.arrays import Array
from larynx_nav.errors import LarynxNavError
from larynx_nav.files import write_bytes
from larynx_nav.frames.optics import Optics

FEWEST_VIEWS, MOST_VIEWS = 10, 40
NEW_VIEW_SHARE = 0.03  # of the frame's width: how far the corners must have moved
WORST_ERROR_SHARE = 0.003
LEAST_TILT_SPREAD = 0.1  # Boards that all face the same way fit any focal length.


def _views(frames: Iterable[Array], board: tuple[int, int]) -> tuple[list[Array], tuple[int, int]]:
    views: list[Array] = []
    size_px = None
    for pixels in frames:
        if size_px not in (None, size_px := (pixels.shape[1], pixels.shape[0])):
            raise LarynxNavError("The frames differ in size; calibrate at one capture size.")
        found, corners = cv2.findChessboardCornersSB(
            cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY), board
        )
        if found and all(
            np.abs(corners - view).mean() > NEW_VIEW_SHARE * size_px[0] / 2 for view in views
        ):
            views.append(corners)
        if len(views) == MOST_VIEWS:
            break
    if size_px is None or len(views) < FEWEST_VIEWS:
        raise LarynxNavError(
            f"Only {len(views)} different views of a board with {board[0]}x{board[1]} inner "
            f"corners were found; check --board, and show it in at least {FEWEST_VIEWS} poses."
        )
    return views, size_px


def calibrate_lens(frames: Iterable[Array], board: tuple[int, int]) -> tuple[Optics, float]:
    """The optics, and the reprojection error in pixels."""
    views, size_px = _views(frames, board)
    grid = np.array([(x, y, 0) for y in range(board[1]) for x in range(board[0])], np.float32)
    error_px, matrix, distortion, turns, _ = cv2.calibrateCamera(
        [grid] * len(views), views, size_px, None, None
    )  # type: ignore[call-overload]
    normals = np.array([cv2.Rodrigues(turn)[0][:2, 2] for turn in turns])
    if error_px > WORST_ERROR_SHARE * size_px[0] or normals.std(0).max() < LEAST_TILT_SPREAD:
        raise LarynxNavError(
            f"The fit is poor ({error_px:.1f} px); keep the board flat and sharp, and tilt it more."
        )
    return Optics.from_matrix(size_px, matrix, "plumb_bob", distortion), float(error_px)


def save_camera_info(optics: Optics, path: Path) -> None:
    def block(values: Array) -> dict[str, object]:
        return {"rows": len(values), "cols": values.shape[1], "data": values.ravel().tolist()}

    info = {
        "image_width": optics.size_px[0],
        "image_height": optics.size_px[1],
        "camera_name": "scope",
        "camera_matrix": block(optics.matrix),
        "distortion_model": optics.model,
        "distortion_coefficients": block(np.array([optics.distortion])),
        "rectification_matrix": block(np.eye(3)),
        "projection_matrix": block(np.column_stack([optics.matrix, np.zeros(3)])),
    }
    write_bytes(path, yaml.safe_dump(info, sort_keys=False, default_flow_style=None).encode())
