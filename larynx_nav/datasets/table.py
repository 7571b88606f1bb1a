"""A CSV of image, patient and label."""

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from larynx_nav.arrays import Array
from larynx_nav.errors import LarynxNavError
from larynx_nav.frames.profile import ScopeProfile
from larynx_nav.frames.scope import Scope
from larynx_nav.frames.stills import read_image

MAX_FILE_BYTES = 50_000_000
LABEL_NAMES = ("label", "lesion")


class Row(NamedTuple):
    path: Path
    patient: str
    label: str


@dataclass(frozen=True)
class Table:
    path: Path
    rows: tuple[Row, ...]
    profile: ScopeProfile

    def pixels(self, path: Path) -> Array:
        return Scope(self.profile).view(read_image(path)).pixels


def _plain(text: str) -> str:
    return " ".join(text.split()).lower()


def _read(path: Path) -> list[list[str]]:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise LarynxNavError(f"{path} is over 50 MB, too large for a list of labels; check it.")
    try:
        text = path.read_text("utf-8-sig")
        delimiter = max(",;\t", key=text.strip().partition("\n")[0].count)
        lines = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        return [[cell.strip() for cell in line] for line in lines]
    except (UnicodeError, csv.Error) as error:
        raise LarynxNavError(f"{path} is not UTF-8 text; save it as 'CSV UTF-8'.") from error


def _csv_in(folder: Path) -> Path:
    files = [file for file in folder.iterdir() if file.suffix.lower() == ".csv"]
    if len(files) != 1:
        raise LarynxNavError(f"{folder} has {len(files)} CSV files; name the one with the labels.")
    return files[0]


def load_table(
    path: Path, patient: str, label: str | None, only: Sequence[str], profile: ScopeProfile
) -> Table:
    path = _csv_in(path) if path.is_dir() else path
    lines = [(number, cells) for number, cells in enumerate(_read(path), 1) if any(cells)]
    header = [_plain(name) for name in lines[0][1]] if lines else []
    named = [name for name in header if name]
    rest = [name for name in named if name not in ("image", _plain(patient))]
    usual = rest if len(rest) == 1 else [name for name in LABEL_NAMES if name in rest]
    wanted = ("image", _plain(patient), _plain(label or (*usual, "label")[0]))
    for name, option in zip(wanted, ("", "--patient", "--label"), strict=True):
        if header.count(name) != 1 or wanted.count(name) > 1:
            raise LarynxNavError(
                f"{path} needs one column each for image, patient and label, but has "
                f"{', '.join(named) or 'none'}; {f'choose with {option}' if option else 'add it'}."
            )
    columns = [header.index(name) for name in wanted]
    rows: dict[Path, Row] = {}
    for number, cells in lines[1:]:
        values = [cells[column] if column < len(cells) else "" for column in columns]
        if not all(values) or any(cells[len(header) :]):
            raise LarynxNavError(f"{path}, line {number}: a cell is empty or extra; correct it.")
        row = Row(path.parent / values[0].replace("\\", "/"), *map(_plain, values[1:]))
        if not row.path.is_file():
            raise LarynxNavError(f"{path}, line {number}: {values[0]} is missing; restore it.")
        if rows.setdefault(row.path, row) != row:
            raise LarynxNavError(f"{path}, line {number}: {values[0]} is labelled twice; keep one.")
    labels = {row.label for row in rows.values()}
    kept = set(map(_plain, only)) or labels
    if len(kept) < 2 or kept - labels:
        raise LarynxNavError(
            f"{path} has the classes {', '.join(sorted(labels)) or 'none'}; use two or more."
        )
    return Table(path, tuple(row for row in rows.values() if row.label in kept), profile)
