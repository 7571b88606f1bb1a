"""The scope profile: how one scope's picture sits in the frames that carry it."""

from dataclasses import dataclass, replace
from pathlib import Path

from larynx_nav.settings import load, setting


@dataclass(frozen=True)
class ScopeProfile:
    version: int = setting(1, "The file's format.", choices=(1,))
    crop: tuple[int, ...] = setting(
        (), "Left, top, width and height of the picture, in pixels. Empty: found.", (0, 20_000)
    )
    mask: str = setting(
        "auto", "What is kept of the crop.", choices=("auto", "rectangle", "round", "octagon")
    )
    deinterlace: bool = setting(False, "Keep one field of interlaced video.")
    rotation_deg: int = setting(0, "Turn the picture clockwise.", choices=(0, 90, 180, 270))
    mirror: bool = setting(False, "Swap left and right, after turning.")
    fov_deg: float = setting(100.0, "Field of view along the picture's longer side.", (10, 160))
    camera_info: str = setting(
        "", "A camera_info YAML of the whole frame, relative to this file. Replaces fov_deg."
    )

    def __post_init__(self) -> None:
        if self.crop and (len(self.crop) != 4 or min(self.crop[2:]) < 16):
            raise ValueError("crop must be [left, top, width, height], at least 16 pixels a side.")


def load_profile(path: Path | str | None) -> ScopeProfile:
    if not path:
        return ScopeProfile()
    profile = load(ScopeProfile, Path(path))
    if profile.camera_info:
        return replace(profile, camera_info=str(Path(path).parent / profile.camera_info))
    return profile
