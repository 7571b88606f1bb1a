"""What the frames so far allow: steering, advancing, or neither."""

import math

from larynx_nav.geometry import angle_between_rad
from larynx_nav.parameters import ControllerSettings
from larynx_nav.target import OVERFLOWS_RAD, REASONS, Sight, Sighting, Target

LEAST_OPENNESS = 0.14  # Less is a slit.
CLOSING_SHARE = 0.6  # of the widest that the folds have lately been
WIDEST_FADES_S = 6.0
REOPENING_SHARE, SHUT_FADES_S = 0.8, 20.0  # in place of those two, for distant folds that have shut
OPEN_FOR_S = 0.2
AIM_WITHIN = 0.25  # of the opening's width, so half way to its edge
CLOSE_AIM_WITHIN = 0.1
START_SHARE = 0.75  # Advancing starts at a smaller error than it stops at, so it does not flicker.
LARGE_RAD = math.radians(40)
VANISHED_S = 0.08
BREAKING_UP_S = 0.5  # The last frames before the folds leave the picture are unreliable.
ADVANCING_S = 1.5  # A hand goes on feeding for a while after the word has gone.
NOT_OPEN = "the folds are not open"


class Watch:
    def __init__(self, settings: ControllerSettings) -> None:
        self._settings = settings
        self.target, self.seen_s = Target(), -math.inf
        self._in_view_s = -math.inf
        self._box_only_since_s = math.inf
        self._advanced_s, self._advancing = -math.inf, False
        self._widest = 0.0
        self._narrowed_s = self._shut_s = self._close_s = -math.inf
        self.is_open = self._has_shut = False
        self.live_s = -math.inf  # when the picture last showed the present

    def update(self, target: Target, seen_s: float) -> None:
        self._judge_opening(target, seen_s)
        self.target, self.seen_s = target, seen_s
        self.live_s = self.live_s if target.frozen else seen_s
        if target.aim:
            self._in_view_s = seen_s
        if self.is_open and target.size_rad > LARGE_RAD:
            self._close_s = seen_s
        if sighting := self.sighting:
            since_s = min(self._box_only_since_s, seen_s)
            self._box_only_since_s = since_s if sighting.by_box else math.inf

    def _judge_opening(self, target: Target, seen_s: float) -> None:
        """Folds that have begun to close count as shut, and must then stay open for a moment."""
        openness = target.openness
        # From afar, dark shut folds can pass for a smaller opening.
        wary = self._has_shut and target.size_rad < LARGE_RAD
        share, fades_s = (
            (REOPENING_SHARE, SHUT_FADES_S) if wary else (CLOSING_SHARE, WIDEST_FADES_S)
        )
        self._widest *= math.exp(-max(seen_s - self.seen_s, 0) / fades_s)
        self._widest += 0.3 * max(openness - self._widest, 0)  # One odd frame counts for little.
        if target.aim and openness <= share * self._widest:
            self._narrowed_s = seen_s
        if target.aim and openness < max(LEAST_OPENNESS, share * self._widest):
            self._shut_s, self._has_shut = seen_s, True
        self.is_open = target.sight is Sight.OPEN and seen_s - self._shut_s > OPEN_FOR_S
        self._has_shut &= not self.is_open

    @property
    def sighting(self) -> Sighting | None:
        """A speck of mask wanders along closing folds, so the box is then the better aim."""
        target = self.target
        is_speck = target.openness <= LEAST_OPENNESS
        by_box = is_speck and self.seen_s - self._narrowed_s <= OPEN_FOR_S
        aim = target.box if by_box else target.centroid
        return aim and Sighting(aim, target.size_rad, self.seen_s, by_box)

    def restart(self) -> None:
        self._box_only_since_s, self._advanced_s, self._advancing = math.inf, -math.inf, False

    def why_blind(self, now_s: float) -> str | None:
        """The operator cannot see the present either."""
        if now_s - self.seen_s > self._settings.stale_s:
            return "no fresh frame"
        return "the picture is frozen" if self.target.frozen else None

    def why_not_steer(self, now_s: float) -> str | None:
        if self.target.aim and now_s - self._box_only_since_s > self._settings.box_only_s:
            return self.why_blind(now_s) or "the folds stay shut"
        if self.target.size_rad > OVERFLOWS_RAD and not self.is_open:  # The box is cut off too.
            return self.why_blind(now_s) or NOT_OPEN
        return self.why_blind(now_s) or REASONS.get(self.target.sight)

    def lost_for_s(self) -> float:
        return self.seen_s - self._in_view_s

    def passage_suspected(self) -> bool:
        return (
            self.lost_for_s() > VANISHED_S
            and self._in_view_s - self._close_s < BREAKING_UP_S
            and self._in_view_s - self._advanced_s < ADVANCING_S
            and self.lost_for_s() < ADVANCING_S
        )

    @property
    def tolerance_rad(self) -> float:
        """Far away the opening itself is the limit; close up, 3 degrees is a fraction of a mm."""
        opening_rad, aligned_rad = self.target.opening_rad, math.radians(self._settings.aligned_deg)
        return min(AIM_WITHIN * opening_rad, max(aligned_rad, CLOSE_AIM_WITHIN * opening_rad))

    def may_advance(self, predicted_error_rad: float, now_s: float) -> bool:
        aim, allowed_rad = self.target.centroid, self.tolerance_rad
        allowed_rad *= 1 if self._advancing else START_SHARE
        self._advancing = bool(
            aim and self.is_open and max(angle_between_rad(aim), predicted_error_rad) < allowed_rad
        )
        self._advanced_s = now_s if self._advancing else self._advanced_s
        return self._advancing
