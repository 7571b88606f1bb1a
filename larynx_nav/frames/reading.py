"""The pictures of many recordings."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeVar

from larynx_nav.errors import LarynxNavError
from larynx_nav.frames.profile import ScopeProfile
from larynx_nav.frames.recorded import Recording
from larynx_nav.frames.scope import Scope, View
from larynx_nav.workers import in_order

Result = TypeVar("Result")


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


def _read(recording: Recording, profile: ScopeProfile) -> Iterator[Read | LarynxNavError]:
    try:
        yield from read_views([recording], profile)
    except LarynxNavError as error:
        named = str(recording.path) in str(error)
        yield error if named else LarynxNavError(f"{recording.path}: {error}")


def work_through(
    recordings: Iterable[Recording], profile: ScopeProfile, work: Callable[[Read], Result]
) -> Iterator[tuple[Read, Result] | LarynxNavError]:
    """Works on other threads. An unreadable recording yields its error, and the rest go on."""

    def job(item: Recording | Read | LarynxNavError) -> tuple[Read, Result] | LarynxNavError:
        read = next(_read(item, profile)) if isinstance(item, Recording) else item
        return read if isinstance(read, LarynxNavError) else (read, work(read))

    def items() -> Iterator[Recording | Read | LarynxNavError]:
        for recording in recordings:  # Only stills can be decoded side by side.
            yield from [recording] if recording.is_still else _read(recording, profile)

    return in_order(job, items())
