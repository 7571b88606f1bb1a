"""Reads COCO and BAGLS data sets."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
from pycocotools import mask as rle

from larynx_nav.arrays import Array
from larynx_nav.datasets.frame import GLOTTIS, LabelledFrame, Point
from larynx_nav.datasets.landmarks import read_keypoints
from larynx_nav.errors import LarynxNavError
from larynx_nav.frames.scope import Scope
from larynx_nav.frames.stills import natural_order, read_image

# UAAL calls the opening a slit.
GLOTTIS_NAMES = {GLOTTIS, "glottic slit"}


@dataclass(frozen=True)
class DataSet:
    path: Path
    classes: tuple[str, ...]
    frames: tuple[LabelledFrame, ...]


def class_name(label: str) -> str:
    name = label.strip().lower()
    return GLOTTIS if name in GLOTTIS_NAMES else name


def load(path: Path, split: str) -> DataSet:
    """A COCO file, a folder with `<split>.json` or one COCO file, or a folder in BAGLS's layout."""
    if not path.exists():
        raise LarynxNavError(f"{path} does not exist; give a COCO file or a data set's folder.")
    if path.is_file():
        return _load_coco(path)
    if any(path.glob("*_seg.png")):
        return DataSet(path, (GLOTTIS,), tuple(_bagls_frames(path)))
    files = sorted([*path.glob("*.json"), *path.glob("annotations/*.json")])
    named = [file for file in files if split in file.stem.lower()]
    # A file meant for another split is never picked by default: that is how a test set leaks.
    files = named or [f for f in files if not re.search("train|val|test", f.stem.lower())]
    if len(files) != 1:
        raise LarynxNavError(f"{path} has no single COCO file for '{split}'; name the file to use.")
    return _load_coco(files[0])


def _bagls_frames(folder: Path) -> Iterator[LabelledFrame]:
    for mask_path in sorted(folder.glob("*_seg.png"), key=natural_order):
        path = mask_path.with_name(mask_path.name.replace("_seg", ""))
        mask = np.asfortranarray(read_image(mask_path)[..., 0] > 127, np.uint8)
        meta = path.with_suffix(".meta")
        video = _read_json(meta).get("Video Id") if meta.exists() else None
        group = None if video is None else f"video{video}"
        shapes = {GLOTTIS: rle.encode(mask)} if mask.any() else {}
        yield LabelledFrame(
            path, mask.shape[1], mask.shape[0], group, shapes, shut_somewhere=not shapes
        )


def _read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise LarynxNavError(f"{path} is not valid JSON ({error}); export it again.") from error


def _load_coco(path: Path) -> DataSet:
    coco = _read_json(path)
    try:
        names = {category["id"]: class_name(category["name"]) for category in coco["categories"]}
        # Label Studio files every keypoint under one category, which is no class of outline.
        keypoints = {c["id"]: c["keypoints"] for c in coco["categories"] if c.get("keypoints")}
        annotations = defaultdict(list)
        for annotation in coco.get("annotations", []):
            annotations[annotation["image_id"]].append(annotation)
        frames = tuple(
            _coco_frame(path, image, annotations.pop(image["id"], []), names, keypoints)
            for image in coco["images"]
        )
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise LarynxNavError(
            f"{path} is not a usable COCO file ({error!r}); export it as COCO."
        ) from error
    if annotations:
        raise LarynxNavError(
            f"{path} labels image {next(iter(annotations))!r} but lacks it; export it again."
        )
    if any(f.shut_box_px for f in frames) and not any(f.shapes or f.keypoints_px for f in frames):
        raise LarynxNavError(f"{path} has boxes but no outlines; export it with its segmentation.")
    if not frames:
        raise LarynxNavError(f"{path} lists no images; export it again with its images.")
    classes = (name for key, name in names.items() if key not in keypoints or name == GLOTTIS)
    return DataSet(path, tuple(dict.fromkeys(classes)), frames)


def _image_path(coco_path: Path, file_name: str) -> Path:
    """Looks where plain COCO, CVAT and Label Studio exports keep their images."""
    relative = Path(file_name.replace("\\", "/"))
    subset = coco_path.stem.removeprefix("instances_")
    places = [
        root / folder / name
        for name in (relative, relative.name, unquote(relative.name))
        for root in (coco_path.parent, coco_path.parent.parent)
        for folder in ("", f"images/{subset}", subset, "images")
    ]
    found = next((place for place in places if place.is_file()), None)
    if found is None:
        raise LarynxNavError(f"{coco_path} lists {file_name}, which is missing; restore the image.")
    return found


def _coco_frame(
    path: Path,
    image: dict[str, Any],
    annotations: list[Any],
    names: dict[int, str],
    keypoint_names: dict[int, list[str]],
) -> LabelledFrame:
    size, file_name = [int(image["height"]), int(image["width"])], image["file_name"]
    parts, shut_box_px = defaultdict(list), None
    points: dict[int, Point] = {}
    for annotation in annotations:
        category, shape = annotation["category_id"], annotation.get("segmentation")
        if category not in names:
            raise LarynxNavError(
                f"{path} gives {file_name} the unknown class {category!r}; add it to 'categories'."
            )
        if values := annotation.get("keypoints"):
            # Older Label Studio gives each point an annotation, named by its category.
            points |= read_keypoints(values, keypoint_names.get(category, [names[category]]))
            if not shape:
                continue
        if not shape and names[category] == GLOTTIS and annotation.get("bbox"):
            shut_box_px = tuple(round(number) for number in annotation["bbox"])
            continue
        if not shape or (isinstance(shape, list) and max(map(len, shape)) < 6):
            raise LarynxNavError(f"{path} has a label without an outline on {file_name}; draw one.")
        if isinstance(shape, list):
            shape = rle.merge(rle.frPyObjects([p for p in shape if len(p) >= 6], *size))
        elif list(shape["size"]) != size:
            raise LarynxNavError(
                f"{path} has a mask of size {shape['size']} for {file_name}, which is {size}; "
                "export labels and images at one size."
            )
        elif isinstance(shape["counts"], list):
            shape = rle.frPyObjects(shape, *size)
        parts[names[category]].append(shape)
    ends = image.get("anterior_point"), image.get("posterior_point")
    return LabelledFrame(
        _image_path(path, file_name),
        size[1],
        size[0],
        str(image["group"]) if "group" in image else None,
        {name: rle.merge(shapes) for name, shapes in parts.items()},
        (tuple(ends[0]), tuple(ends[1])) if ends[0] and ends[1] else None,
        shut_box_px,
        anterior_px=tuple(ends[0]) if ends[0] and not ends[1] else None,
        keypoints_px=tuple(map(points.get, range(3))) if points else (),
    )


def read_pixels(frame: LabelledFrame) -> Array:
    pixels = read_image(frame.path)
    if frame.cut_by:
        return Scope(frame.cut_by).view(pixels).pixels
    if pixels.shape[:2] != (frame.height_px, frame.width_px):
        raise LarynxNavError(
            f"{frame.path} is {pixels.shape[1]}x{pixels.shape[0]} but its labels are "
            f"{frame.width_px}x{frame.height_px}; export labels and images at one size."
        )
    return pixels
