"""Plots, drawn without a display."""

import io
from typing import Any


def new_plot(x_label: str, y_label: str, height_in: float = 3.2) -> Any:
    from matplotlib.figure import Figure  # It takes half a second, and most runs plot nothing.

    axes = Figure(figsize=(8, height_in), layout="constrained").subplots()
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.grid(alpha=0.3)
    return axes


def png_of(axes: Any) -> bytes:
    if axes.get_legend_handles_labels()[0]:
        axes.legend(fontsize="small", loc="upper left", bbox_to_anchor=(1, 1))
    axes.figure.savefig(file := io.BytesIO(), format="png", dpi=110, metadata={"Software": None})
    return file.getvalue()
