"""Refuses a broken data set before hours are spent on it."""

from collections.abc import Sequence
from dataclasses import replace

from tqdm import tqdm

from larynx_nav.datasets.frame import LabelledFrame
from larynx_nav.datasets.loading import DataSet, load
from larynx_nav.datasets.views import in_view
from larynx_nav.errors import LarynxNavError
from larynx_nav.frames.profile import ScopeProfile


def _identity(frame: LabelledFrame) -> str:
    return frame.group or str(frame.path.resolve())


def _refuse_shared_groups(train: DataSet, validation: DataSet) -> None:
    trained = set(map(_identity, train.frames))
    for frame in validation.frames:
        if _identity(frame) in trained:
            raise LarynxNavError(
                f"{_identity(frame)} ({frame.path.name}) is in both {train.path} and "
                f"{validation.path}; keep each patient or video in one split."
            )


def ready_for_training(
    sets: Sequence[DataSet], validation: Sequence[DataSet], profile: ScopeProfile
) -> list[DataSet]:
    """Reads every frame, and returns the sets cut down to the scope's picture."""
    for data in sets:
        beside = data.path.with_name(data.path.name.replace("train", "val"))
        own = [load(beside, "val")] if beside != data.path and beside.exists() else []
        for other in (*validation, *own):
            _refuse_shared_groups(data, other)
    ready = []
    for data in sets:
        frames = tqdm(data.frames, "check", disable=None, leave=False)
        ready.append(replace(data, frames=tuple(in_view(frame, profile) for frame in frames)))
    return ready
