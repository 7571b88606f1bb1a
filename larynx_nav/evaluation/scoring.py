"""Scores the detector on labelled frames."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from larynx_nav.arrays import Array
from larynx_nav.geometry import angle_between_rad
from larynx_nav.glottis.detection import Detection

ON_TARGET, WRONG_PLACE, MISSED = "on target", "wrong place", "missed"
BOXED, FALSE_LOCK, REFUSED = "boxed", "false lock", "refused"
SLACK_SHARE = 0.005  # of the frame's longer side: a slit may be thinner than a label is exact


@dataclass(frozen=True)
class FrameScore:
    truth: str  # "open", "shut" or "absent"
    outcome: str
    score: float
    shared_px: int
    total_px: int  # labelled plus predicted
    error_deg: float | None = None

    @property
    def dice(self) -> float:
        return 2 * self.shared_px / self.total_px if self.total_px else 1.0

    @property
    def badness(self) -> float:
        """A confident wrong answer is worse than none."""
        closeness = self.score / 2 if self.outcome == REFUSED else 1 - self.dice
        return {WRONG_PLACE: 3, FALSE_LOCK: 3, MISSED: 2}.get(self.outcome, 0) + closeness


def _touches(labelled: Array, point_px: tuple[float, float]) -> bool:
    slack, (x, y) = round(SLACK_SHARE * max(labelled.shape)), map(round, point_px)
    return bool(
        labelled[max(y - slack, 0) : y + slack + 1, max(x - slack, 0) : x + slack + 1].any()
    )


def _in_box(extent: Array, box_px: Sequence[float]) -> bool:
    x, y, width, height = cv2.boundingRect(extent)
    off_x = abs(box_px[0] + box_px[2] - 2 * x - width) / 2
    off_y = abs(box_px[1] + box_px[3] - 2 * y - height) / 2
    return max(off_x - width / 2, off_y - height / 2) <= 0.1 * max(width, height)


def _error_deg(detection: Detection, mask: Array) -> float | None:
    """Between the ray that would be steered along and the ray through the label's centroid."""
    if detection.target.aim is None:
        return None
    moments, view = cv2.moments(mask, binaryImage=True), detection.candidate.view
    centroid_px = (moments["m10"] / moments["m00"], moments["m01"] / moments["m00"], 1)
    x_px, y_px, _ = np.linalg.solve(view.to_frame, centroid_px)
    return math.degrees(angle_between_rad(detection.target.aim, view.optics.ray(x_px, y_px)))


def score_frame(
    detection: Detection, mask: Array, extent: Array, shut_somewhere: bool = False
) -> FrameScore:
    shared_px = int(np.count_nonzero(detection.mask[mask > 0]))
    total_px = int(np.count_nonzero(mask) + np.count_nonzero(detection.mask))
    truth = "open" if mask.any() else "shut" if extent.any() or shut_somewhere else "absent"
    if detection.box is None:
        outcome = REFUSED if truth == "absent" else MISSED
    elif truth == "absent":
        outcome = FALSE_LOCK
    elif truth == "open" and detection.centroid:
        outcome = ON_TARGET if _touches(mask, detection.centroid) else WRONG_PLACE
    else:
        outcome = BOXED if shut_somewhere or _in_box(extent, detection.box) else WRONG_PLACE
    error_deg = _error_deg(detection, mask) if truth == "open" else None
    return FrameScore(truth, outcome, detection.score, shared_px, total_px, error_deg)


def summarise(scores: Sequence[FrameScore]) -> dict[str, Any]:
    def count(truth: str | None = None, outcome: str | None = None) -> int:
        return sum(truth in (None, s.truth) and outcome in (None, s.outcome) for s in scores)

    shared_px, total_px = sum(s.shared_px for s in scores), sum(s.total_px for s in scores)
    errors_deg = [s.error_deg for s in scores if s.error_deg is not None]
    labelled = count("open") > 0
    return {
        "frames": len(scores),
        "open": count("open"),
        "on_target": count(outcome=ON_TARGET),
        "wrong_place": count(outcome=WRONG_PLACE),
        "shut": count("shut"),
        "shut_boxed": count("shut", BOXED),
        "absent": count("absent"),
        "false_locks": count(outcome=FALSE_LOCK),
        "dice": 2 * shared_px / total_px if labelled else None,
        "iou": shared_px / (total_px - shared_px) if labelled else None,
        "error_deg_median": float(np.median(errors_deg)) if errors_deg else None,
        "error_deg_p95": float(np.percentile(errors_deg, 95)) if errors_deg else None,
    }
