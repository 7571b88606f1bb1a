"""How late a frame is, by stamps that cannot be trusted to be right."""

from collections import deque

REMEMBERED_FRAMES = 90


class Lateness:
    """Drivers' stamps are off by anything up to a second, so only the excess age counts."""

    def __init__(self) -> None:
        self._ages_s: deque[float] = deque(maxlen=REMEMBERED_FRAMES)

    def excess_s(self, age_s: float) -> float:
        self._ages_s.append(age_s)
        return age_s - min(self._ages_s)
