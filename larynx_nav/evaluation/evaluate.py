"""Runs the detector over a data set."""

import heapq
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any

import cv2
import numpy as np
from tqdm import tqdm

from larynx_nav.arrays import Array
from larynx_nav.datasets.loading import DataSet, read_pixels
from larynx_nav.evaluation import stress
from larynx_nav.evaluation.coco import ClassScores
from larynx_nav.evaluation.scoring import FrameScore, score_frame, summarise
from larynx_nav.frames.scope import View
from larynx_nav.glottis.detection import Detection
from larynx_nav.glottis.detector import GlottisDetector

TILE_PX, SHEET_COLUMNS, SHEET_ROWS = 256, 6, 4


def _tile(pixels: Array, mask: Array, detection: Detection, captions: Sequence[str]) -> Array:
    """The label in green, and the network's best guess in yellow, accepted or not."""
    scale = TILE_PX / max(pixels.shape)
    small = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    tile = np.zeros((TILE_PX + 36, TILE_PX, 3), np.uint8)
    tile[: len(small), : small.shape[1]] = small
    for shape, colour in ((mask, (0, 255, 0)), (detection.candidate.mask(), (0, 255, 255))):
        contours = cv2.findContours(shape, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        cv2.polylines(tile, [(c * scale).astype(np.int32) for c in contours], True, colour)
    x0, y0, x1, y1 = (round(edge * scale) for edge in detection.candidate.box_px)
    cv2.rectangle(tile, (x0, y0), (x1, y1), (0, 255, 255))
    for row, caption in enumerate(captions):
        cv2.putText(
            tile, caption, (2, TILE_PX + 13 + 16 * row), 0, 0.42, (255, 255, 255), 1, cv2.LINE_AA
        )
    return tile


def _sheet(tiles: list[Array]) -> Array:
    tiles += [np.zeros_like(tiles[0])] * (-len(tiles) % SHEET_COLUMNS)
    return np.vstack(
        [np.hstack(tiles[n : n + SHEET_COLUMNS]) for n in range(0, len(tiles), SHEET_COLUMNS)]
    )


def _in_view(view: View, layer: Array) -> Array:
    flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(layer, view.to_frame[:2], view.optics.size_px, flags=flags)


def evaluate(
    detector: GlottisDetector, data: DataSet, stressed: bool
) -> tuple[dict[str, Any], Array]:
    """The figures, and a sheet of the worst frames."""
    info = detector.info
    by_class = {name: ClassScores(name, info.threshold) for name in info.classes}
    scores: list[FrameScore] = []
    by_case: dict[str, list[FrameScore]] = defaultdict(list)
    worst: list[tuple[float, int, partial[Array]]] = []
    for number, frame in enumerate(tqdm(data.frames, str(data.path), disable=None, leave=False)):
        pixels, mask, extent = read_pixels(frame), frame.mask(), frame.extent()
        view = detector.view(pixels)
        detection = detector.look(view)
        scores.append(score := score_frame(detection, mask, extent, frame.shut_somewhere))
        for tally, candidate in zip(by_class.values(), detector.candidates(view), strict=True):
            tally.add(frame, candidate)
        captions = (
            frame.path.name[-34:],
            f"{score.outcome}, score {score.score:.2f}, Dice {score.dice:.2f}",
        )
        tile = partial(_tile, pixels, mask, detection, captions)
        heapq.heappush(worst, (score.badness, number, tile))
        if len(worst) > SHEET_COLUMNS * SHEET_ROWS:
            heapq.heappop(worst)
        if stressed:
            cases = stress.cases(view.pixels, _in_view(view, mask), _in_view(view, extent), number)
            for name, changed, labels in cases:
                new_mask, new_extent = (labels > 127).astype(np.uint8).transpose(2, 0, 1).copy()
                score = score_frame(detector(changed), new_mask, new_extent, frame.shut_somewhere)
                by_case[name].append(score)
    result = summarise(scores)
    result["classes"] = {name: s for name, tally in by_class.items() if (s := tally.summary())}
    if stressed:
        result["stress"] = {name: summarise(case) for name, case in by_case.items()}
    return result, _sheet([draw() for *_, draw in sorted(worst, reverse=True)])
