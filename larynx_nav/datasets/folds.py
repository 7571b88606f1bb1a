"""Folds by patient."""

from collections.abc import Sequence
from dataclasses import replace
from hashlib import sha256

from larynx_nav.datasets.loading import DataSet
from larynx_nav.errors import LarynxNavError

FOLDS = 5


def split(sets: Sequence[DataSet], fold: int, held_out: bool) -> list[DataSet]:
    """The frames of one fold's groups, or of all the others. `fold` counts from 1."""
    frames = [frame for data in sets for frame in data.frames]
    if nameless := next((frame for frame in frames if frame.group is None), None):
        raise LarynxNavError(f"{nameless.path} has no 'group'; name each image's patient to fold.")
    groups = sorted({str(f.group) for f in frames}, key=lambda name: sha256(name.encode()).digest())
    if len(groups) < FOLDS:
        raise LarynxNavError(f"{FOLDS} folds need {FOLDS} patients; the data has {len(groups)}.")
    chosen = set(groups[fold - 1 :: FOLDS])
    parts = (
        replace(data, frames=tuple(f for f in data.frames if (f.group in chosen) == held_out))
        for data in sets
    )
    return [data for data in parts if data.frames]
