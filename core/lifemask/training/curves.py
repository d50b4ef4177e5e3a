"""Plots of a training run."""

import io
from typing import Any

from matplotlib.figure import Figure

History = list[dict[str, Any]]  # step, and the figures of training and of validation


def plot_curves(history: History) -> bytes:
    names = list(history[0]["training"])
    figure = Figure((3 * len(names), 3), layout="constrained")
    for name, axes in zip(names, figure.subplots(1, len(names)), strict=True):
        for split in ("training", "validation"):
            axes.plot([row["step"] for row in history], [row[split][name] for row in history], label=split)
        axes.set(title=name, xlabel="step")
    axes.legend()
    figure.savefig(buffer := io.BytesIO(), format="png")
    return buffer.getvalue()
