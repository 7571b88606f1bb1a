"""Makes a recording's decisions again, from what its controller was told."""

import json
import math
from pathlib import Path
from typing import Any

from larynx_nav.control.journal import FORMAT_VERSION, build_core, redo
from larynx_nav.errors import LarynxNavError
from larynx_nav.frames.bags import open_bag
from larynx_nav.parameters import ControllerSettings
from larynx_nav.robot import load_robot
from larynx_nav.settings import build

ROUNDING = 1e-9  # Another processor's sine may differ in its last digit.


def _same(first: Any, second: Any) -> bool:
    if isinstance(first, list | tuple):
        return len(first) == len(second) and all(map(_same, first, second))
    if isinstance(first, float):
        return math.isclose(first, second, abs_tol=ROUNDING)
    return bool(first == second)


def replay(path: Path) -> dict[str, Any]:
    folder = path if path.is_dir() else path.parent
    result: dict[str, Any] = {"ticks": 0, "differing": 0, "first_difference": None}
    with open_bag(path) as bag:
        journal = bag.ending("controller/journal")
        if not (journal and (folder / "setup.json").is_file()):
            raise LarynxNavError(f"{path} has no journal and setup.json; make it with record:=DIR.")
        given = json.loads((folder / "setup.json").read_bytes())["parameters"]["controller"]
        settings = build(ControllerSettings, given, str(folder / "setup.json"))
        core, _ = build_core(
            load_robot(folder / "robot.yaml") if settings.robot else None, settings
        )
        for _, _, message in bag.messages(journal):
            entry = json.loads(message.data)
            if entry["version"] > FORMAT_VERSION:
                raise LarynxNavError(f"{path} comes from a newer larynx_nav; upgrade to replay it.")
            if entry["tick"] != result["ticks"]:
                raise LarynxNavError(
                    f"{path} lacks tick {result['ticks']}, so what follows cannot be replayed; "
                    "record to a faster disk."
                )
            recorded, replayed = [entry["decision"], entry["command"]], redo(core, entry)
            if not _same(recorded, replayed):
                difference = {"tick": entry["tick"], "recorded": recorded, "replayed": replayed}
                result["first_difference"] = result["first_difference"] or difference
                result["differing"] += 1
            result["ticks"] += 1
    return result
