"""What the offline commands share: many inputs in, and one line of JSON out for each frame."""

import argparse
import json
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import cv2
from tqdm import tqdm

from larynx_nav.cli.main import report
from larynx_nav.errors import LarynxNavError
from larynx_nav.frames.profile import ScopeProfile
from larynx_nav.frames.reading import Read, Result, work_through
from larynx_nav.frames.recorded import Recording, recordings_in
from larynx_nav.transport import keep_freed_memory


class Inputs:
    """A file that cannot be read is reported, and the rest go on."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        self.recordings: list[Recording] = []
        self.status = 0
        for path in arguments.inputs:
            try:
                self.recordings += recordings_in(path, arguments.topic)
            except LarynxNavError as error:
                self._report(error)

    def _report(self, error: LarynxNavError) -> None:
        report(error)
        self.status = 1

    def results(
        self, profile: ScopeProfile, work: Callable[[Read], Result]
    ) -> Iterator[tuple[Read, Result]]:
        cv2.setNumThreads(0)  # The cores are better spent on several frames at once.
        keep_freed_memory()
        results = work_through(self.recordings, profile, work)
        for result in tqdm(results, unit=" frames", disable=None, leave=False):
            if isinstance(result, LarynxNavError):
                self._report(result)
            else:
                yield result

    def check_picture_names(self, folder: Path | None, what: str, option: str) -> None:
        if folder is None:
            return
        inputs = {recording.path.resolve() for recording in self.recordings}
        owners: dict[tuple[str, bool], Path] = {}
        for recording in self.recordings:
            path = recording.path
            owner = owners.setdefault((path.stem, recording.is_still), path)
            if owner.resolve() != path.resolve():
                raise LarynxNavError(
                    f"{owner} and {path} would share {what}'s name; run them apart."
                )
            if (output := folder / f"{path.stem}.png").resolve() in inputs:
                raise LarynxNavError(
                    f"{what.capitalize()} would replace {output}; choose another {option}."
                )


def picture_name(read: Read) -> str:
    suffix = "" if read.recording.is_still else f"_{read.number:06d}"
    return f"{read.recording.path.stem}{suffix}.png"


def emit(read: Read, values: Mapping[str, Any]) -> None:
    print(json.dumps({"source": str(read.recording.path), "frame": read.number, **values}))
