"""What a back end offers, and what a model file says about itself."""

import json
from dataclasses import asdict, dataclass
from typing import Any, Protocol

from larynx_nav.arrays import Array
from larynx_nav.errors import LarynxNavError

METADATA_KEY = "larynx_nav"
FORMAT_VERSION = 1


@dataclass(frozen=True)
class ModelInfo:
    task: str
    classes: tuple[str, ...]
    input_px: int
    threshold: float
    version: int = FORMAT_VERSION

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_metadata(cls, metadata: dict[str, str], name: str, task: str) -> "ModelInfo":
        facts = read_facts(metadata, name, task)
        try:
            return cls(**{**facts, "classes": tuple(facts["classes"])})
        except (KeyError, TypeError) as error:
            raise LarynxNavError(f"{name} is damaged; export it again.") from error


def read_facts(metadata: dict[str, str], name: str, task: str) -> dict[str, Any]:
    try:
        facts = json.loads(metadata[METADATA_KEY])
        if facts["version"] > FORMAT_VERSION:
            raise LarynxNavError(f"{name} comes from a newer larynx_nav; upgrade to run it.")
        if facts["task"] != task:
            raise LarynxNavError(f"{name} is a model for {facts['task']}; give one for {task}.")
    except (KeyError, TypeError, ValueError) as error:
        raise LarynxNavError(
            f"{name} lacks larynx_nav's metadata; write it with 'larynx-nav export'."
        ) from error
    return facts


class Backend(Protocol):
    description: str

    def run(self, picture: Array) -> dict[str, Array]:
        """BGR bytes shaped (1, side, side, 3) in; named outputs, the caller's to keep."""


class UnavailableError(LarynxNavError):
    """This back end cannot run on this machine."""
