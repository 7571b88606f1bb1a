"""The angle over time, and how far each fold moves."""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np
from scipy.ndimage import median_filter

from larynx_nav.aga.meter import Angle
from larynx_nav.arrays import Array
from larynx_nav.files import unused, write_bytes, write_csv
from larynx_nav.plots import new_plot, png_of

NARROWEST_SHARE = 0.1  # of the frames: where the folds lie in these is the midline
TURNED_DEG = 45  # A frame this far from the usual axis was read from the wrong end, or rolled.
TURNED = "the larynx lies another way than in the rest of the recording"
CURVES = ("angle_deg", "left_deg", "right_deg")


class Series:
    def __init__(self) -> None:
        self._rows: list[tuple[float, ...]] = []  # time, angle, and each fold's bearing
        self._reasons: list[str | None] = []

    def add(self, time_s: float, angle: Angle) -> None:
        found = (
            (math.nan,) * 3 if angle.angle_deg is None else (angle.angle_deg, *angle.bearings_deg)
        )
        self._rows.append((time_s, *found))
        self._reasons.append(angle.reason)

    def table(self) -> Array:
        """Rows of time, the angle, and each fold's opening from the midline."""
        rows = np.array(self._rows)
        rows[:, 0] -= rows[0, 0]
        axes = np.nan_to_num(np.exp(1j * np.radians(rows[:, 2:])).sum(1))
        rows[np.abs(np.angle(axes * axes.sum().conj(), deg=True)) > TURNED_DEG, 1:] = np.nan
        found = rows[np.isfinite(rows[:, 1])]
        if len(found):
            narrow = found[found[:, 1] <= np.quantile(found[:, 1], NARROWEST_SHARE)]
            midline_deg = np.angle(np.exp(1j * np.radians(narrow[:, 2:])).sum(), deg=True)
            turns = np.exp(1j * np.radians(rows[:, 2:] - midline_deg))
            rows[:, 2:] = np.angle(turns, deg=True) * (1, -1)
        return rows

    def summary(self) -> dict[str, Any]:
        """Over a running median of three, so that one wrong frame is not the widest."""
        rows = self.table()
        found = rows[np.isfinite(rows[:, 1])]
        summary: dict[str, Any] = {"version": 1, "frames": len(rows), "measured": len(found)}
        if len(found):
            angle, left, right = median_filter(found[:, 1:], (3, 1), mode="mirror").T
            for name, index in (("widest", angle.argmax()), ("narrowest", angle.argmin())):
                summary |= {f"{name}_deg": angle[index], f"{name}_s": found[index, 0]}
            summary |= {"left_movement_deg": np.ptp(left), "right_movement_deg": np.ptp(right)}
        return {name: round(value, 3) for name, value in summary.items()}

    def _plot(self) -> bytes:
        rows, summary = self.table(), self.summary()
        axes = new_plot("Time, s", "Degrees")
        for column, name, style in (
            (1, "Angle", "k.-"),
            (2, "Left fold", "--"),
            (3, "Right fold", ":"),
        ):
            axes.plot(rows[:, 0], rows[:, column], style, label=name, markersize=2)
        title = "No angle in any frame"
        if summary["measured"]:
            for name, mark in (("widest", "r^"), ("narrowest", "rv")):
                value_deg = summary[f"{name}_deg"]
                axes.plot(
                    summary[f"{name}_s"], value_deg, mark, label=f"{name.title()} {value_deg:.1f}°"
                )
            title = (
                "The left fold moves {left_movement_deg:.1f}°, the right {right_movement_deg:.1f}°"
            )
        axes.set_title(title.format(**summary))
        return png_of(axes)

    def write(self, folder: Path, stem: str) -> list[Path]:
        table, plot, summary = paths = unused(
            *(folder / f"{stem}.{s}" for s in ("csv", "png", "json"))
        )
        pairs = enumerate(zip(self.table().round(4).tolist(), self._reasons, strict=True))
        rows = (
            [number, *values, reason or (TURNED if math.isnan(values[1]) else None)]
            for number, (values, reason) in pairs
        )
        write_csv(table, ("frame", "time_s", *CURVES, "reason"), rows)
        write_bytes(plot, self._plot())
        write_bytes(summary, json.dumps(self.summary(), indent=2).encode())
        return paths
