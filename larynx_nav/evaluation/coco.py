"""The paper's metrics for every class: pooled Dice and IoU, and COCO AP."""

import contextlib
import io
from typing import Any

import cv2
import numpy as np
from pycocotools import mask as rle
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from larynx_nav.datasets.frame import LabelledFrame
from larynx_nav.glottis.detection import Candidate

_STATISTICS = ("ap", "ap50", "ap75", "ap_small", "ap_medium", "ap_large")


class ClassScores:
    """One class, over the frames of one data set."""

    def __init__(self, name: str, threshold: float) -> None:
        self._name, self._threshold = name, threshold
        self._images: list[dict[str, int]] = []
        self._truths: dict[str, list[Any]] = {"bbox": [], "segm": []}
        self._guesses: dict[str, list[Any]] = {"bbox": [], "segm": []}
        self._shared_px = self._total_px = 0

    def add(self, frame: LabelledFrame, candidate: Candidate) -> None:
        image_id = len(self._images) + 1
        self._images.append({"id": image_id, "width": frame.width_px, "height": frame.height_px})
        common = {"id": image_id, "image_id": image_id, "category_id": 1, "iscrowd": 0}
        truth, guess = frame.mask(self._name), candidate.mask()
        if (box := cv2.boundingRect(frame.extent(self._name)))[2]:
            self._truths["bbox"].append({**common, "bbox": list(box), "area": box[2] * box[3]})
        if area := cv2.countNonZero(truth):
            self._truths["segm"].append(
                {**common, "segmentation": frame.shapes[self._name], "area": area}
            )
        x0, y0, x1, y1 = candidate.box_px
        common_guess = {**common, "score": candidate.score}
        self._guesses["bbox"].append(
            {**common_guess, "bbox": [x0, y0, x1 - x0, y1 - y0], "area": (x1 - x0) * (y1 - y0)}
        )
        if guessed_px := cv2.countNonZero(guess):
            shape = rle.encode(np.asfortranarray(guess > 0, np.uint8))
            self._guesses["segm"].append(
                {**common_guess, "segmentation": shape, "area": guessed_px}
            )
        accepted = candidate.score >= self._threshold
        self._shared_px += int(np.count_nonzero(guess & truth)) * accepted
        self._total_px += area + guessed_px * accepted

    def _indexed(self, annotations: list[Any]) -> Any:
        coco = COCO()
        coco.dataset = {
            "images": self._images,
            "categories": [{"id": 1}],
            "annotations": annotations,
        }
        coco.createIndex()
        return coco

    def _average_precision(self, kind: str) -> list[float | None]:
        with contextlib.redirect_stdout(io.StringIO()):
            judge = COCOeval(
                self._indexed(self._truths[kind]), self._indexed(self._guesses[kind]), kind
            )
            judge.evaluate()
            judge.accumulate()
            judge.summarize()
        return [float(value) if value >= 0 else None for value in judge.stats]

    def summary(self) -> dict[str, Any] | None:
        if not self._truths["segm"]:
            return None
        shared_px, total_px = self._shared_px, self._total_px
        result: dict[str, Any] = {
            "dice": 2 * shared_px / total_px,
            "iou": shared_px / (total_px - shared_px),
        }
        for label, kind in (("box", "bbox"), ("mask", "segm")):
            values = self._average_precision(kind)
            result |= {f"{label}_{name}": v for name, v in zip(_STATISTICS, values, strict=False)}
        return result
