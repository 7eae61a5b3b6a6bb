"""Plots dev accuracy against the size of the training set, and extends the line to all of SNLI.

python -m pipelines.scaling results OUT.png

It reads the records of `spinn` and `lstm`, and those of their runs on shares in results/shares.
"""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from pipelines import table

MODELS = "lstm", "spinn"
ALL_PAIRS = 549_367
Points = dict[str, dict[int, float]]  # For each model, dev accuracy in percent by training pairs.


def read_points(folder: Path) -> Points:
    whole, shares = table.read_records(folder), table.read_records(folder / "shares").values()
    return {
        name: {
            record["summary"]["train_pairs"]: 100 * record["dev"]["accuracy"]
            for record in (*shares, whole[name])
            if record["config"]["model"] == name
        }
        for name in MODELS
    }


def line(points: dict[int, float]) -> np.poly1d:
    """The least-squares line of accuracy over the pairs' logarithm to base 2."""
    return np.poly1d(np.polyfit(np.log2(list(points)), list(points.values()), 1))


def print_points(found: Points) -> None:
    sizes, rows = sorted({size for points in found.values() for size in points}), []
    for name, points in found.items():
        fitted, theirs = line(points), float(table.PAPERS[name][1])
        figures = *map(points.get, sizes), fitted[1], fitted(np.log2(ALL_PAIRS)), theirs
        rows.append([f"`{name}`", *("" if each is None else f"{each:.1f}" for each in figures)])
    ends = "Gain for each doubling", f"Line at {ALL_PAIRS:,}", "Paper"
    table.print_table(["Pairs", *(f"{size:,}" for size in sizes), *ends], rows)


def plot(found: Points) -> Figure:
    figure = Figure(figsize=(6.4, 3.6), layout="constrained")
    axes = figure.add_subplot(xlabel="training pairs", ylabel="dev accuracy, %", xscale="log")
    for number, (name, points) in enumerate(found.items()):
        colour, ends = f"C{number}", [min(points), ALL_PAIRS]
        axes.plot(list(points), list(points.values()), "o", color=colour, label=name)
        axes.plot(ends, line(points)(np.log2(ends)), "--", color=colour, linewidth=1)
        theirs = float(table.PAPERS[name][1])
        axes.plot(ALL_PAIRS, theirs, "*", color=colour, markersize=11, label=f"{name}, paper")
    sizes = sorted({ALL_PAIRS}.union(*found.values()))
    axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    return figure


if __name__ == "__main__":
    measured = read_points(Path(sys.argv[1]))
    print_points(measured)
    plot(measured).savefig(sys.argv[2], dpi=110)
