"""Picks the frames of a recording that are most worth labelling, and labels them with the model."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from larynx_nav.arrays import Array
from larynx_nav.errors import LarynxNavError
from larynx_nav.files import write_bytes
from larynx_nav.frames.reading import read_views
from larynx_nav.frames.recorded import Recording
from larynx_nav.frames.scope import View
from larynx_nav.frames.stills import write_image
from larynx_nav.glottis.detection import Detection
from larynx_nav.glottis.detector import GlottisDetector
from larynx_nav.target import Sight

THUMBNAIL_PX = 24
DISTINCT = 0.03  # the least mean difference between thumbnails, relative to their brightness


@dataclass(frozen=True)
class _Option:
    key: tuple[Recording, int]
    thumbnail: Array
    doubt: float


def _thumbnail(view: View) -> Array:
    small = cv2.resize(view.pixels, (THUMBNAIL_PX,) * 2, interpolation=cv2.INTER_AREA)
    return small.astype(np.float32) / (float(small.mean()) + 10)


def _distinct(option: Array, others: Sequence[_Option]) -> bool:
    return all(cv2.norm(option, o.thumbnail, cv2.NORM_L1) > DISTINCT * option.size for o in others)


def _choose(
    detector: GlottisDetector, recordings: Sequence[Recording], count: int
) -> list[_Option]:
    options: list[_Option] = []
    for recording, number, _, view in read_views(recordings, detector.profile):
        thumbnail = _thumbnail(view)
        if _distinct(thumbnail, options[-1:]):
            detection = detector.look(view)
            if detection.target.sight is not Sight.DARK:
                doubt = -abs(detection.score - detector.info.threshold)
                options.append(_Option((recording, number), thumbnail, doubt))
    chosen: list[_Option] = []
    for option in sorted(options, key=lambda option: -option.doubt):
        if len(chosen) < count and _distinct(option.thumbnail, chosen):
            chosen.append(option)
    return chosen


def _annotation(detection: Detection, image_id: int) -> dict[str, Any]:
    """Polygons, which every labelling tool can edit. Shut folds get a box alone."""
    assert detection.box is not None
    contours = cv2.findContours(detection.mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    polygons = [cv2.approxPolyDP(contour, 0.7, True) + 0.5 for contour in contours]
    x0, y0, x1, y1 = (round(edge, 1) for edge in detection.box)
    return {
        "id": image_id,
        "image_id": image_id,
        "category_id": 1,
        "iscrowd": 0,
        "bbox": [x0, y0, round(x1 - x0, 1), round(y1 - y0, 1)],
        "area": cv2.countNonZero(detection.mask),
        "segmentation": [polygon.ravel().tolist() for polygon in polygons if len(polygon) >= 3],
        "attributes": {"model_labelled": True},
    }


def prelabel(
    detector: GlottisDetector, recordings: Sequence[Recording], folder: Path, count: int
) -> int:
    """Returns how many frames were written. Reads twice, so that no frame is kept in memory."""
    if folder.exists() and any(folder.iterdir()):
        raise LarynxNavError(
            f"{folder} is not empty, and may hold corrections; choose a new --out."
        )
    ranks = {
        option.key: rank for rank, option in enumerate(_choose(detector, recordings, count), 1)
    }
    if not ranks:
        raise LarynxNavError("Every frame is dark, so there is nothing to label; check the input.")
    images, annotations = {}, {}
    for recording, number, _, view in read_views(recordings, detector.profile):
        if rank := ranks.get((recording, number)):
            detection = detector.look(View.of_picture(view.pixels, view.optics))
            name = f"images/{rank:05d}_{recording.path.stem}_{number:06d}.png"
            write_image(folder / name, view.pixels)
            width_px, height_px = view.optics.size_px
            group = (
                recording.path.resolve().parent.name if recording.is_still else recording.path.stem
            )
            images[rank] = {"id": rank, "file_name": name, "width": width_px, "height": height_px}
            images[rank] |= {"group": group, "frame": number, "score": round(detection.score, 3)}
            if detection.found:
                annotations[rank] = _annotation(detection, rank)
    coco = {
        "info": {
            "description": "Model-labelled by larynx_nav; correct before training.",
            "version": 1,
        },
        "categories": [{"id": 1, "name": "glottis"}],
        "images": [images[rank] for rank in sorted(images)],
        "annotations": [annotations[rank] for rank in sorted(annotations)],
    }
    write_bytes(folder / "annotations.json", json.dumps(coco).encode())
    return len(images)
