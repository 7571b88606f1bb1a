"""Trials as one page that needs no other file, and as a CSV."""

import base64
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path

import numpy as np

from larynx_nav.files import unused, write_bytes, write_csv
from larynx_nav.plots import new_plot, png_of
from larynx_nav.recording.trials import ALIGNED_DEG, Trial

TITLES = {
    "first_sight_s": "First sight, s",
    "alignment_s": "Alignment, s",
    "passage_s": "Passage, s",
    "error_median_deg": "Median error, °",
    "error_p95_deg": "95th percentile error, °",
    "overrides": "Overrides",
    "faults": "Faults",
    "latency_median_ms": "Median latency, ms",
    "latency_p99_ms": "99th percentile latency, ms",
}
HEAD = """<!doctype html><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>larynx_nav trials</title><style>
body { font: 15px/1.4 system-ui, sans-serif; max-width: 64rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; display: block; overflow-x: auto }
th, td { border-bottom: 1px solid #ccc; padding: .3rem .6rem; text-align: right }
tr > :first-child { text-align: left; min-width: 10rem } h3, td, li { overflow-wrap: anywhere }
figure { display: inline-block; margin: 0 .5rem .5rem 0 } img { max-width: 100% }
section { break-inside: avoid }
</style><h1>Trials</h1>
<p>Times run from the first press of the pedal. Error is the angle between the camera's axis and the
detected target, and alignment is the start of the first second within 3°. Passage is when a close
target vanished on advancing; it does not show where the tip went. Latency is from a frame's stamp
to the decision on it.</p>"""


def _cell(value: object) -> str:
    return (
        "-" if value is None else f"{value:.2f}" if isinstance(value, float) else escape(str(value))
    )


def _table(header: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    lines = ["".join(f"<th>{escape(name)}</th>" for name in header)]
    lines += ["".join(f"<td>{_cell(value)}</td>" for value in row) for row in rows]
    return "<table>" + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>"


def _image(kind: str, content: bytes, description: str) -> str:
    encoded = base64.b64encode(content).decode()
    return f'<img alt="{description}" src="data:image/{kind};base64,{encoded}">'


def _name(trial: Trial) -> str:
    return f"{trial.bag.name}, trial {trial.number}"


def _section(trial: Trial) -> str:
    axes = new_plot("Time, s", "Heading error, °", 2.4)
    axes.plot(trial.times_s, trial.errors_deg, "k", linewidth=1)
    axes.axhspan(0, ALIGNED_DEG, color="green", alpha=0.12, label="aligned")
    for number, (event, time_s) in enumerate(list(trial.events_s.items())[1:]):
        style = ("-", "--", ":", "-.")[number]
        axes.axvline(time_s, color=f"C{number}", linestyle=style, label=event)
    axes.set_ylim(bottom=0)
    frames = "".join(
        f"<figure>{_image('jpeg', jpeg, event)}"
        f"<figcaption>{event}, {trial.events_s[event]:.2f} s</figcaption></figure>"
        for event, jpeg in trial.key_frames.items()
    )
    faults = "".join(f"<li>Fault: {escape(reason)}</li>" for reason in trial.faults)
    plot = _image("png", png_of(axes), "heading error over time")
    title = escape(f"{_name(trial)}: {trial.outcome}")
    return f"<section><h3>{title}</h3><ul>{faults}</ul>{plot}<div>{frames}</div></section>"


def write_report(trials: Sequence[Trial], path: Path) -> list[Path]:
    page, table = paths = unused(path.with_suffix(".html"), path.with_suffix(".csv"))
    figures, across = [trial.figures() for trial in trials], []
    for key, title in TITLES.items():
        values = [value for each in figures if (value := each[key]) is not None]
        spread = np.percentile(values, (50, 25, 75, 100)).tolist() if values else [None] * 4
        across.append([title, f"{len(values)} of {len(trials)}", *spread])
    rows = [[_name(t), t.outcome, *each.values()] for t, each in zip(trials, figures, strict=True)]
    parts = [
        HEAD,
        "<h2>Across trials</h2>",
        _table(("", "Trials", "Median", "First quartile", "Third quartile", "Worst"), across),
        "<h2>Each trial</h2>",
        _table(("", "Outcome", *TITLES.values()), rows),
        *map(_section, trials),
    ]
    write_bytes(page, "\n".join(parts).encode(errors="replace"))
    lines = (
        [
            str(t.bag),
            t.number,
            t.outcome,
            *(v and round(v, 3) for v in each.values()),
            "; ".join(t.faults),
        ]
        for t, each in zip(trials, figures, strict=True)
    )
    write_csv(table, ("bag", "trial", "outcome", *TITLES, "fault_reasons"), lines)
    return paths
