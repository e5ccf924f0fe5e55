"""Accuracy against speed."""

from collections.abc import Mapping
from pathlib import Path

from matplotlib.figure import Figure


def draw(speeds: Mapping[str, float], scores: Mapping[str, float], path: Path) -> None:
    """A job with a score is a point, and one without is a line."""
    figure = Figure(figsize=(7, 3.4), layout="constrained")
    axes = figure.subplots()
    low, high = min(scores.values()) - 2, max(scores.values()) + 2
    axes.set(
        xscale="log", ylim=(low, high), xlim=(min(speeds.values()) / 2, 3 * max(speeds.values()))
    )
    axes.set(xlabel="Characters a second, whole job on one core", ylabel="Strict F1, CCKS-2019 dev")
    for name, speed in speeds.items():
        if name in scores:
            axes.scatter(speed, scores[name], s=60)
            axes.text(speed, scores[name] + 0.4, name, ha="center")
        else:
            axes.axvline(speed, color="grey", linestyle=":")
            label = f" {name} (not scored)"
            axes.text(speed, low, label, color="grey", rotation=90, ha="right", va="bottom")
    figure.savefig(path, dpi=110)
