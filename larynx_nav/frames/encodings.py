"""sensor_msgs images to BGR arrays, without cv_bridge, which cannot share a numpy with pip."""

import io
from typing import Any

import cv2
import numpy as np

from larynx_nav.arrays import Array
from larynx_nav.errors import LarynxNavError
from larynx_nav.frames.limits import check_size
from larynx_nav.frames.stills import read_image

_BY_DEPTH: dict[str, tuple[int, int | None]] = {
    "bgr": (3, None),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgra": (4, cv2.COLOR_BGRA2BGR),
    "rgba": (4, cv2.COLOR_RGBA2BGR),
    "mono": (1, cv2.COLOR_GRAY2BGR),
    # OpenCV names a Bayer pattern by its second row and column.
    "bayer_rggb": (1, cv2.COLOR_BayerBG2BGR),
    "bayer_bggr": (1, cv2.COLOR_BayerRG2BGR),
    "bayer_gbrg": (1, cv2.COLOR_BayerGR2BGR),
    "bayer_grbg": (1, cv2.COLOR_BayerGB2BGR),
}
# encoding: bytes per value, values per pixel, conversion
ENCODINGS: dict[str, tuple[int, int, int | None]] = {
    **{f"{name}{8 * size}": (size, *rest) for name, rest in _BY_DEPTH.items() for size in (1, 2)},
    **dict.fromkeys(("yuv422", "uyvy"), (1, 2, cv2.COLOR_YUV2BGR_UYVY)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), (1, 2, cv2.COLOR_YUV2BGR_YUY2)),
    "8UC1": (1, 1, cv2.COLOR_GRAY2BGR),
    "8UC3": (1, 3, None),
}


def to_bgr(message: Any) -> Array:
    """Takes an Image or CompressedImage, from rclpy or from a bag. bgr8 is not copied."""
    if hasattr(message, "format"):
        return read_image(io.BytesIO(message.data), f"a '{message.format}' frame")
    if message.encoding not in ENCODINGS:
        raise LarynxNavError(
            f"Frames are encoded as '{message.encoding}'; set the camera driver to bgr8, rgb8, "
            "mono8, YUV 4:2:2 or Bayer."
        )
    size, channels, conversion = ENCODINGS[message.encoding]
    width, height, step = message.width, message.height, message.step
    check_size(width, height, "A frame")
    too_small = (channels == 2 and width % 2) or (channels == 1 and min(width, height) < 3)
    if step < width * size * channels or len(message.data) != step * height or too_small:
        raise LarynxNavError(
            f"A {width}x{height} {message.encoding} frame cannot have a step of {step} and "
            f"{len(message.data)} bytes; check the camera driver's pixel format."
        )
    kind = np.dtype(f"{'>' if message.is_bigendian else '<'}u{size}")
    strides = (step, channels * size, size)
    pixels: Array = np.ndarray((height, width, channels), kind, message.data, strides=strides)
    if size == 2:
        pixels = pixels.astype(np.uint16)
    if conversion is not None:
        pixels = cv2.cvtColor(pixels, conversion)
    return cv2.convertScaleAbs(pixels, alpha=255 / 65535) if size == 2 else pixels
