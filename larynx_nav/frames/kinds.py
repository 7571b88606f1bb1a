"""What sort of thing a source names. Imports nothing heavy, because launch files use it."""

import enum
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
