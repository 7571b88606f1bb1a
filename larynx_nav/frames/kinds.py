"""What sort of thing a source names. Imports nothing heavy, because launch files use it."""

import enum
from collections.abc import Iterable, Iterator
from pathlib import Path

BAG_SUFFIXES = {".db3", ".mcap"}


class Kind(enum.Enum):
    SIM = enum.auto()
    TOPIC = enum.auto()
    DEVICE = enum.auto()
    STREAM = enum.auto()
    RECORDED = enum.auto()


def kind_of(source: str) -> Kind:
    if source in ("sim", "topic"):
        return Kind[source.upper()]
    if "://" in source and not source.startswith("file://"):
        return Kind.STREAM
    if source.isdecimal() or source.startswith("/dev/v") or Path(source).is_char_device():
        return Kind.DEVICE
    return Kind.RECORDED


def is_bag(path: Path) -> bool:
    files = path.iterdir() if path.is_dir() else [path]
    return any(f.suffix.lower() in BAG_SUFFIXES or f.name == "metadata.yaml" for f in files)


def bags_in(paths: Iterable[Path]) -> Iterator[Path]:
    """Each path itself, or the bags inside a folder that `record:=` filled."""
    for path in paths:
        inside = [] if not path.is_dir() or is_bag(path) else sorted(path.iterdir())
        yield from [each for each in inside if each.is_dir() and is_bag(each)] or [path]
