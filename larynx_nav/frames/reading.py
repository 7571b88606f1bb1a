"""The pictures of many recordings, decoded a little ahead of their use."""

import queue
import threading
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from larynx_nav.errors import LarynxNavError
from larynx_nav.frames.profile import ScopeProfile
from larynx_nav.frames.recorded import Recording
from larynx_nav.frames.scope import Scope, View

READ_AHEAD = 4


class Read(NamedTuple):
    recording: Recording
    number: int
    time_s: float
    view: View


def read_views(recordings: Iterable[Recording], profile: ScopeProfile) -> Iterator[Read]:
    for recording in recordings:
        scope = Scope(profile, stream=not recording.is_still)
        for number, frame in enumerate(recording.frames()):
            yield Read(recording, number, frame.time_s, scope.view(frame.pixels, frame.optics))


def _read(
    recordings: Iterable[Recording], profile: ScopeProfile
) -> Iterator[Read | LarynxNavError]:
    for recording in recordings:
        try:
            yield from read_views([recording], profile)
        except LarynxNavError as error:
            named = str(recording.path) in str(error)
            yield error if named else LarynxNavError(f"{recording.path}: {error}")


def read_ahead(
    recordings: Iterable[Recording], profile: ScopeProfile
) -> Iterator[Read | LarynxNavError]:
    """Decodes on a second thread. An unreadable recording yields its error, and the rest go on."""
    ready: queue.Queue[Read | Exception | None] = queue.Queue(READ_AHEAD)
    stopping = threading.Event()

    def produce() -> None:
        try:
            for item in _read(recordings, profile):
                ready.put(item)
                if stopping.is_set():
                    break
        except Exception as error:
            ready.put(error)
        ready.put(None)

    threading.Thread(target=produce, daemon=True).start()
    item: Read | Exception | None = None
    try:
        while (item := ready.get()) is not None:
            if isinstance(item, Exception) and not isinstance(item, LarynxNavError):
                raise item
            yield item
    finally:
        stopping.set()
        while item is not None:  # Python must not exit while the decoder is at work.
            item = ready.get()
