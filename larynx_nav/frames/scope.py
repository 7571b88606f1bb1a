"""Cuts the scope's picture out of a frame, and remembers the way back."""

from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from larynx_nav.arrays import Array
from larynx_nav.errors import LarynxNavError
from larynx_nav.frames.finder import PictureFinder, Region, find_in_still
from larynx_nav.frames.limits import check_size
from larynx_nav.frames.optics import Optics, load_camera_info
from larynx_nav.frames.profile import ScopeProfile
from larynx_nav.frames.quality import STEERING_PX, half_shrink
from larynx_nav.frames.stencil import Stencil

_TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}


@dataclass(frozen=True)
class View:
    pixels: Array  # of `optics.size_px`, except for the squeezed copy that steering gets
    optics: Optics
    frame_size_px: tuple[int, int]
    to_frame: Array = field(default_factory=lambda: np.eye(3))  # acts on pixel positions

    @classmethod
    def of_picture(cls, pixels: Array, optics: Optics) -> "View":
        """For a picture that has been cut out already."""
        return cls(pixels, optics, optics.size_px)

    def cut(self, layer: Array) -> Array:
        """A mask of the whole frame, in the picture's own pixels."""
        flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(layer, self.to_frame[:2], self.optics.size_px, flags=flags)


@dataclass(frozen=True)
class Cutter:
    """A picture that has been found. Blanking and turning it cost time, so they wait for a call."""

    _raw: View
    _stencil: Stencil
    _profile: ScopeProfile

    def __call__(self, squeezed: bool = False) -> View:
        raw, profile = self._raw.pixels, self._profile
        pixels = self._stencil(half_shrink(raw, (STEERING_PX,) * 2) if squeezed else raw)
        if profile.rotation_deg:
            pixels = cv2.rotate(pixels, _TURNS[profile.rotation_deg])
        return replace(self._raw, pixels=cv2.flip(pixels, 1) if profile.mirror else pixels)


class Scope:
    """Applies a profile. With `stream`, the picture's place is carried from frame to frame."""

    def __init__(self, profile: ScopeProfile | None = None, stream: bool = False) -> None:
        self._profile = profile = profile or ScopeProfile()
        self._find = PictureFinder() if stream else find_in_still
        self._lens = load_camera_info(Path(profile.camera_info)) if profile.camera_info else None
        self._fixed = Region(*profile.crop[:4]) if profile.crop else None  # type: ignore[arg-type]
        self._stencil: Stencil | None = None

    def checked_view(self, image: Array) -> View:
        """For an array that a user handed in."""
        if getattr(image, "dtype", None) != np.uint8 or image.ndim != 3 or image.shape[2] != 3:
            given = f"{image.dtype} {image.shape}" if isinstance(image, np.ndarray) else type(image)
            raise LarynxNavError(f"The image is {given}; give BGR uint8, (height, width, 3).")
        check_size(image.shape[1], image.shape[0], "The image")
        return self.view(image)

    def view(self, frame: Array, driver_optics: Optics | None = None) -> View:
        return self.locate(frame, driver_optics)()

    def locate(self, frame: Array, driver_optics: Optics | None = None) -> Cutter:
        """`driver_optics` is the camera driver's calibration, used if the profile has none."""
        profile, (height, width) = self._profile, frame.shape[:2]
        region = self._fixed or self._find(frame)
        if region.left + region.width > width or region.top + region.height > height:
            raise LarynxNavError(
                f"The scope profile's crop {list(profile.crop)} does not fit a {width}x{height} "
                "frame; correct the profile or the capture size."
            )
        lens = self._lens or driver_optics
        if lens and lens.size_px != (width, height):
            raise LarynxNavError(
                f"The camera is calibrated at {lens.size_px[0]}x{lens.size_px[1]} but frames are "
                f"{width}x{height}; capture at that size, or calibrate again."
            )
        pixels = frame[region.top :, region.left :][: region.height, : region.width]
        if profile.deinterlace:
            pixels = cv2.resize(pixels[::2], (region.width, region.height))
        if self._stencil is None or self._stencil.region is not region:
            self._stencil = Stencil(region, profile.mask)
        place = (region.left, region.top, region.width, region.height)
        optics, to_frame = _geometry(place, profile, lens)
        return Cutter(View(pixels, optics, (width, height), to_frame), self._stencil, profile)


@lru_cache(maxsize=64)
def _geometry(
    place: tuple[int, ...], profile: ScopeProfile, lens: Optics | None
) -> tuple[Optics, Array]:
    """The picture's optics, and the map from its pixels back to the frame's."""
    left, top, width, height = place
    to_view = np.array([[1.0, 0, -left], [0, 1, -top], [0, 0, 1]])
    for _ in range(profile.rotation_deg // 90):
        to_view = np.array([[0, -1, height - 1], [1, 0, 0], [0, 0, 1]]) @ to_view
        width, height = height, width
    if profile.mirror:
        to_view = np.array([[-1, 0, width - 1], [0, 1, 0], [0, 0, 1]]) @ to_view
    size_px = (width, height)
    optics = lens.moved(to_view, size_px) if lens else Optics.from_fov(*size_px, profile.fov_deg)
    return optics, np.linalg.inv(to_view)
