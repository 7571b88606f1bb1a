"""Images, folders, videos and bags behind one interface."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from larynx_nav.errors import LarynxNavError
from larynx_nav.frames import stills, video
from larynx_nav.frames.bags import read_bag
from larynx_nav.frames.frame import Frame
from larynx_nav.frames.kinds import is_bag


@dataclass(frozen=True)
class Recording:
    """A still image, a video or a bag."""

    path: Path
    topic: str = ""

    @cached_property
    def is_still(self) -> bool:
        return self.path.suffix.lower() in stills.SUFFIXES and not self.path.is_dir()

    def frames(self) -> Iterator[Frame]:
        if self.is_still:
            return iter([Frame(stills.read_image(self.path), 0.0)])
        return read_bag(self.path, self.topic) if is_bag(self.path) else video.read_video(self.path)


def recordings_in(path: Path, topic: str = "") -> list[Recording]:
    """The path itself, or a folder's images and videos in natural order."""
    if not path.exists():
        raise LarynxNavError(f"{path} does not exist; check the path.")
    if not path.is_dir() or is_bag(path):
        return [Recording(path, topic)]
    files = [
        file
        for file in path.iterdir()
        if file.suffix.lower() in stills.SUFFIXES | video.SUFFIXES and not file.name.startswith(".")
    ]
    if not files:
        raise LarynxNavError(f"{path} holds no images or videos; name the folder that does.")
    return [Recording(file) for file in sorted(files, key=stills.natural_order)]
