"""Image files."""

import re
from pathlib import Path
from typing import IO

import cv2
import numpy as np
from PIL import Image, ImageOps

from larynx_nav.arrays import Array
from larynx_nav.errors import LarynxNavError
from larynx_nav.files import write_bytes
from larynx_nav.frames.limits import check_size

SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp", ".pgm", ".ppm"}
FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "WEBP", "PPM")


def natural_order(path: Path) -> list[int | str]:
    """Sorts frame2 before frame10."""
    parts = re.split(r"(\d+)", path.name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def read_image(file: Path | IO[bytes], name: str = "") -> Array:
    """BGR bytes, upright. Pillow reads the size before the pixels, and refuses half a file."""
    name = name or str(file)
    try:
        with Image.open(file, formats=FORMATS) as opened:
            check_size(*opened.size, name)
            image = (ImageOps.exif_transpose(opened) if opened.getexif() else None) or opened
            if image.mode.startswith("I"):
                return _from_deep_grey(np.asarray(image))
            rgb = image if image.mode == "RGB" else image.convert("RGB")
            return cv2.cvtColor(np.asarray(rgb), cv2.COLOR_RGB2BGR)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise LarynxNavError(
            f"Cannot read {name} ({error}); give a whole PNG, JPEG, BMP, TIFF or WebP image."
        ) from error


def _from_deep_grey(values: Array) -> Array:
    # Cameras store 10 or 12 bits in a 16-bit file without scaling them.
    bits = max(8, int(values.max()).bit_length())
    return cv2.cvtColor((values >> (bits + bits % 2 - 8)).astype(np.uint8), cv2.COLOR_GRAY2BGR)


def write_image(path: Path, pixels: Array) -> None:
    write_bytes(path, cv2.imencode(path.suffix, pixels)[1].tobytes())
