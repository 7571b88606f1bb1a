"""Runs the detector over a data set."""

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
from larynx_nav.evaluation.sheet import TILE_PX, Sheet, tile
from larynx_nav.glottis.detection import Detection
from larynx_nav.glottis.detector import GlottisDetector


def _tile(pixels: Array, mask: Array, detection: Detection, captions: Sequence[str]) -> Array:
    """The label in green, and the network's best guess in yellow, accepted or not."""
    canvas, scale = tile(pixels, captions), TILE_PX / max(pixels.shape)
    for shape, colour in ((mask, (0, 255, 0)), (detection.candidate.mask(), (0, 255, 255))):
        contours = cv2.findContours(shape, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        cv2.polylines(canvas, [(c * scale).astype(np.int32) for c in contours], True, colour)
    x0, y0, x1, y1 = (round(edge * scale) for edge in detection.candidate.box_px)
    return cv2.rectangle(canvas, (x0, y0), (x1, y1), (0, 255, 255))


def evaluate(
    detector: GlottisDetector, data: DataSet, stressed: bool
) -> tuple[dict[str, Any], Array]:
    """The figures, and a sheet of the worst frames."""
    info = detector.info
    by_class = {name: ClassScores(name, info.threshold) for name in info.classes}
    scores: list[FrameScore] = []
    by_case: dict[str, list[FrameScore]] = defaultdict(list)
    sheet = Sheet()
    for number, frame in enumerate(tqdm(data.frames, str(data.path), disable=None, leave=False)):
        pixels, mask, extent = read_pixels(frame), frame.mask(), frame.extent()
        view = detector.view(pixels)
        detection = detector.look(view)
        scores.append(score := score_frame(detection, mask, extent, frame.shut_somewhere))
        for tally, candidate in zip(by_class.values(), detection.candidates, strict=True):
            tally.add(frame, candidate)
        captions = (
            frame.path.name[-34:],
            f"{score.outcome}, score {score.score:.2f}, Dice {score.dice:.2f}",
        )
        sheet.add(score.badness, partial(_tile, pixels, mask, detection, captions))
        if stressed:
            cases = stress.cases(view.pixels, view.cut(mask), view.cut(extent), number)
            for name, changed, labels in cases:
                new_mask, new_extent = (labels > 127).astype(np.uint8).transpose(2, 0, 1).copy()
                score = score_frame(detector(changed), new_mask, new_extent, frame.shut_somewhere)
                by_case[name].append(score)
    result = summarise(scores)
    result["classes"] = {name: s for name, tally in by_class.items() if (s := tally.summary())}
    if stressed:
        result["stress"] = {name: summarise(case) for name, case in by_case.items()}
    return result, sheet.picture()
