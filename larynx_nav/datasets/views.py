"""Labelled frames cut down to the scope's picture, as the detector will get them."""

from dataclasses import replace

import cv2
import numpy as np
from pycocotools import mask as rle

from larynx_nav.datasets.frame import LabelledFrame, Point
from larynx_nav.datasets.loading import read_pixels
from larynx_nav.errors import LarynxNavError
from larynx_nav.frames.profile import ScopeProfile
from larynx_nav.frames.scope import Scope


def in_view(frame: LabelledFrame, profile: ScopeProfile) -> LabelledFrame:
    pixels = read_pixels(frame)
    try:
        view = Scope(profile).view(pixels)
    except LarynxNavError as error:
        raise LarynxNavError(f"{frame.path}: {error}") from error
    if view.pixels.shape == pixels.shape and np.shares_memory(view.pixels, pixels):
        return frame
    to_view = np.linalg.inv(view.to_frame)

    def place(point: Point) -> Point:
        x, y, _ = (to_view @ (*point, 1)).tolist()
        return x, y

    masks = {name: view.cut(frame.mask(name)) for name in frame.shapes}
    box = frame.shut_box_px and cv2.boundingRect(view.cut(frame.extent()))
    return replace(
        frame,
        width_px=view.optics.size_px[0],
        height_px=view.optics.size_px[1],
        shapes={name: rle.encode(np.asfortranarray(m)) for name, m in masks.items() if m.any()},
        midline_px=frame.midline_px and (place(frame.midline_px[0]), place(frame.midline_px[1])),
        shut_box_px=tuple(box) if box and box[2] else None,
        anterior_px=frame.anterior_px and place(frame.anterior_px),
        keypoints_px=tuple(point and place(point) for point in frame.keypoints_px),
        cut_by=profile,
    )
