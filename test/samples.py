"""Inputs that tests make for themselves."""

import json
import sys

import cv2
import numpy as np
from pycocotools import mask as rle

from larynx_nav.frames.video import writing_video
from larynx_nav.geometry import turned_towards
from larynx_nav.sim.airway import Airway
from larynx_nav.sim.render import Renderer, camera_rays

COMMAND = [sys.executable, "-m", "larynx_nav"]
RENDERER = Renderer(Airway(look_seed=1))


def larynx(turn=(0.2, -0.1), range_mm=30.0, size_px=(400, 400), opening_mm=12.0):
    """A picture and its true mask."""
    rays = camera_rays(*size_px, np.radians(100))
    view = RENDERER.view(np.array([0, 0, -range_mm]), turned_towards(*turn), rays, opening_mm)
    return cv2.convertScaleAbs(view.picture, alpha=255), (view.opening > 0.5).astype(np.uint8)


def approach(count=12, size_px=(320, 240)):
    return [larynx((0.3 - 0.02 * n, 0.1), 40 - n, size_px) for n in range(count)]


def write_video(path, pictures):
    with writing_video(path) as video:
        for picture in pictures:
            video.write(picture)
    return path


def on_monitor(picture, shape="round"):
    """As a capture card delivers it: 900 px wide at (700, 90), beside a patient's name."""
    frame = np.full((1080, 1920, 3), 16, np.uint8)
    y, x = np.abs(np.mgrid[:900, :900] - 449.5)
    inside = {"round": np.hypot(x, y) < 450, "octagon": x + y < 720, "square": x < 450}[shape]
    frame[90:990, 700:1600][inside] = cv2.resize(picture, (900, 900))[inside]
    for row, text in enumerate(("DOE, JANE 1970-01-01", "12:34:56")):
        cv2.putText(frame, text, (40, 120 + 70 * row), 0, 1.4, (235, 235, 235), 3)
    return frame


def write_coco(path, samples, classes=("glottis",), group="a"):
    """`samples` are (picture, mask) pairs. Further classes get the mask moved sideways."""
    images, annotations = [], []
    for number, (picture, mask) in enumerate(samples, 1):
        name = f"{path.stem}_{number}.png"
        cv2.imwrite(str(path.parent / name), picture)
        height, width = mask.shape
        images.append({"id": number, "file_name": name, "width": width, "height": height})
        images[-1]["group"] = group
        for index in range(len(classes) if mask.any() else 0):
            shape = rle.encode(np.asfortranarray(np.roll(mask, 30 * index, 1)))
            shape["counts"] = shape["counts"].decode()
            annotations.append({"image_id": number, "category_id": index, "segmentation": shape})
    categories = [{"id": index, "name": name} for index, name in enumerate(classes)]
    path.write_text(
        json.dumps({"images": images, "annotations": annotations, "categories": categories})
    )
    return path


def centroid_of(mask):
    rows, columns = np.nonzero(mask)
    return columns.mean(), rows.mean()


def lines(output):
    return [json.loads(line) for line in output.splitlines()]


def drawn_vessels(pattern, roll_deg=0.0, seed=0, size_px=(1280, 1008)):
    """Dark parallel, wavy or looped lines on grainy mucosa."""
    rng, t = np.random.default_rng(seed), np.linspace(-1, 1, 1500)
    turn, lines_px = np.exp(1j * np.radians(roll_deg)), []
    for offset in np.arange(-800, 800, 70.0):
        line = 900 * t + 1j * (offset + rng.uniform(-10, 10) + rng.uniform(-15, 15) * t)
        phase = rng.uniform(35, 50) * t + rng.uniform(0, 6)
        line += {"parallel": 0, "wavy": 14j * np.sin(phase), "looped": 30 * np.exp(1.4j * phase)}[
            pattern
        ]
        line = line * turn + 640 + 504j
        lines_px.append(np.rint(16 * np.column_stack([line.real, line.imag])).astype(np.int32))
    dark = cv2.polylines(np.zeros((1008, 1280), np.uint8), lines_px, False, 255, 7, cv2.LINE_AA, 4)
    dark = cv2.GaussianBlur(dark, (0, 0), 2)[..., None] / 255
    picture = (130, 150, 200) * (1 - dark * (0.4, 0.45, 0.2)) + rng.normal(0, 2, dark.shape)
    return cv2.resize(cv2.convertScaleAbs(picture), size_px, interpolation=cv2.INTER_AREA)
