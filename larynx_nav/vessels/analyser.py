"""Vessel patterns in one picture."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from larynx_nav.arrays import Array
from larynx_nav.frames.profile import load_profile
from larynx_nav.frames.quality import fitted
from larynx_nav.frames.scope import Scope, View
from larynx_nav.shipped import VESSELS_MODEL
from larynx_nav.vessels.description import PAPER, Description, describe
from larynx_nav.vessels.model import BLURRED, VesselModel

MALIGNANT = "malignant"
RESEARCH_ONLY = "a research figure, not a diagnosis"


@dataclass(frozen=True)
class Vessels:
    view: View = field(repr=False)
    description: Description | None = field(default=None, repr=False)
    probabilities: dict[str, float] | None = None  # by the model's classes
    reason: str | None = None  # why the picture was not scored, or got no probabilities

    @property
    def scored(self) -> bool:
        return self.description is not None

    @property
    def features(self) -> list[float] | None:
        return self.description.values[PAPER].tolist() if self.description else None

    @property
    def disorder(self) -> float | None:
        return self.description.disorder if self.description else None

    @property
    def pattern(self) -> str | None:
        return self.description.pattern if self.description else None

    @property
    def malignant_probability(self) -> float | None:
        return (self.probabilities or {}).get(MALIGNANT)

    @property
    def summary(self) -> str:
        if self.description is None:
            return f"vessels: {self.reason}"
        text = f"vessels: {self.pattern} ({self.disorder:.2f})"
        if not self.probabilities:
            return text
        likeliest = max(self.probabilities, key=self.probabilities.__getitem__)
        name = MALIGNANT if MALIGNANT in self.probabilities else likeliest
        return f"{text}, {name} {self.probabilities[name]:.0%} (research)"

    def picture(self) -> Array:
        return self.description.picture() if self.description else fitted(self.view.pixels)

    def to_dict(self) -> dict[str, Any]:
        names = ("scored", "reason", "features", "disorder", "pattern", "malignant_probability")
        result = {name: getattr(self, name) for name in (*names, "probabilities")}
        return {**result, "note": RESEARCH_ONLY if self.probabilities else None}


class VesselAnalyser:
    """Call it with a BGR `uint8` array."""

    def __init__(self, model: Path | str | None = None, scope: Path | str | None = None) -> None:
        self._model = VesselModel(Path(model or VESSELS_MODEL))
        self.profile = load_profile(scope)
        self._scope = Scope(self.profile)

    def __call__(self, image: Array) -> Vessels:
        return self.look(self._scope.checked_view(image))

    def look(self, view: View) -> Vessels:
        description, info = describe(view.pixels), self._model.info
        if isinstance(description, str):
            return Vessels(view, reason=description)
        objection = info.domain.objection(description.values, max(view.optics.size_px), info.kind)
        if objection:
            return Vessels(view, None if objection == BLURRED else description, reason=objection)
        return Vessels(view, description, self._model.probabilities(description.values))
