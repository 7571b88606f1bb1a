"""Writing files without ever leaving half of one."""

import csv
import itertools
import math
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a name to write to, which becomes `path` only if the block completes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.stem}.{os.getpid()}.partial{path.suffix}")
    try:
        yield partial
        with partial.open("rb") as written:
            os.fsync(written.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as partial:
        partial.write_bytes(content)


def unused(*paths: Path) -> list[Path]:
    """These names, or if one is taken, all with the same number: a-2.csv and a-2.png."""
    names, number = list(paths), 1
    while any(name.exists() for name in names):
        number += 1
        names = [path.with_name(f"{path.stem}-{number}{path.suffix}") for path in paths]
    return names


def _cell(value: object) -> object:
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"  # or a spreadsheet would run it as a formula
    return None if isinstance(value, float) and math.isnan(value) else value


def write_csv(path: Path, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    with replacing(path) as partial, partial.open("w", -1, "utf-8", "replace", newline="") as file:
        csv.writer(file).writerows(map(_cell, row) for row in itertools.chain([header], rows))
