"""The report's charts, as PNG. They hold numbers and fixed words only, never a user's text."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter

from kerasnli.analysis.style import BLUE, INK, MARKS, MUTED, ORANGE, RULE

_WIDTH, _DPI = 5.4, 200  # Inches. About two pixels to each of the page's.
_BAR = "#9cc3de"
_MOST_MARKERS = 40

Row = dict[str, Any]


def training_curve(history: Sequence[Row], measure: str) -> bytes:
    """Draws "loss" or "accuracy" on train and dev against the step."""
    figure, (axes,) = _figure(3.1)
    for name, key, colour, line in (
        ("train", measure, ORANGE, "--"),
        ("dev", f"dev_{measure}", BLUE, "-"),
    ):
        steps = [row.get("step", np.nan) for row in history]
        values = [row.get(key, np.nan) for row in history]
        marker = "o" if len(history) <= _MOST_MARKERS else ""
        axes.plot(steps, values, color=colour, linestyle=line, marker=marker, ms=3.5, label=name)
    axes.set(xlabel="Step", ylabel=measure.capitalize())
    axes.set_xlim(left=0)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    if measure == "accuracy":
        _percent_axis(axes)
    axes.legend(frameon=False, fontsize=9)
    return _png(figure)


def length_chart(bins: Sequence[Row], side: str, overall: float) -> bytes:
    """Draws accuracy by length above the distribution of lengths."""
    figure, (top, bottom) = _figure(3.9, (2, 1))
    places = range(len(bins))
    top.axhline(overall, color=MUTED, linestyle="--", linewidth=1, label="all pairs")
    _accuracies(top, places, bins)
    top.legend(frameon=False, fontsize=9, loc="lower right", bbox_to_anchor=(1, 0.96))
    names = [f"{b['low']}\u2013{b['high']}" if b["high"] > b["low"] else b["low"] for b in bins]
    crowded = sum(len(str(name)) for name in names) > 52
    bottom.set_xticks(places, names, rotation=40 if crowded else 0, fontsize=8)
    _counts(bottom, places, bins, 0.8)
    bottom.set_xlabel(f"Tokens in the {side}")
    return _png(figure)


def reliability_chart(bins: Sequence[Row], chance: float) -> bytes:
    """Draws accuracy against confidence from `chance` up, above the distribution of confidence."""
    start = min(int(10 * chance) / 10, bins[0]["low"])
    figure, (top, bottom) = _figure(4.3, (3, 1))
    top.plot([start, 1], [start, 1], color=MUTED, linestyle="--", linewidth=1, label="calibrated")
    _accuracies(top, [row["confidence"] for row in bins], bins)
    top.legend(frameon=False, fontsize=9, loc="lower right")
    _counts(bottom, [(row["low"] + row["high"]) / 2 for row in bins], bins, 0.09)
    bottom.set(xlabel="Confidence: the predicted label's probability", xlim=(start - 0.01, 1.01))
    bottom.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return _png(figure)


def tsne_chart(tsne: Row, marks: Sequence[int]) -> bytes:
    """Draws the projected pairs, each with the mark of its true label."""
    figure, (axes,) = _figure(4.0)
    points, drawn = np.array(tsne["points"]), np.array(marks)[tsne["labels"]]
    size = 11 if len(points) > 300 else 28
    for mark, (colour, shape, _) in enumerate(MARKS):
        x, y = points[drawn == mark].T
        axes.scatter(x, y, size, colour, marker=shape, alpha=0.8, linewidths=0)
    axes.set(xlabel="t-SNE 1", ylabel="t-SNE 2", xticks=[], yticks=[])
    return _png(figure)


def _figure(height: float, ratios: Sequence[int] = (1,)) -> tuple[Figure, list[Axes]]:
    """Makes panels, one above another, that share their x axis."""
    figure = Figure((_WIDTH, height), layout="constrained", facecolor="white")
    figure.subplots(len(ratios), sharex=True, height_ratios=ratios)
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[["left", "bottom"]].set_color(MUTED)
        axes.tick_params(colors=MUTED, labelsize=9)
        axes.grid(axis="y", color=RULE, linewidth=0.6)
        axes.set(axisbelow=True, facecolor="white")
        for axis in (axes.xaxis, axes.yaxis):
            axis.label.set(color=INK, fontsize=9.5)
    figure.align_ylabels()
    return figure, figure.axes


def _accuracies(axes: Axes, places: Sequence[float], bins: Sequence[Row]) -> None:
    filled = [
        (x, b["accuracy"], *b["interval"]) for x, b in zip(places, bins, strict=True) if b["n"]
    ]
    x, accuracy, low, high = np.array(filled).T
    axes.vlines(x, low, high, color=BLUE, linewidth=1.2)
    axes.plot(x, accuracy, "o", color=BLUE, ms=5)
    axes.set_ylabel("Accuracy")
    _percent_axis(axes)


def _counts(axes: Axes, places: Sequence[float], bins: Sequence[Row], width: float) -> None:
    axes.bar(places, [row["n"] for row in bins], width, color=_BAR)
    axes.set_ylabel("Pairs")
    axes.yaxis.set_major_locator(MaxNLocator(3, integer=True, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))


def _percent_axis(axes: Axes) -> None:
    axes.yaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(lambda value, _: f"{100 * value:g}%")


def _png(figure: Figure) -> bytes:
    stream = io.BytesIO()
    figure.savefig(stream, format="png", dpi=_DPI, metadata={"Software": None})
    return stream.getvalue()
