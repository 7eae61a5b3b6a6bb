"""Plots dev accuracy against the training pairs seen, from the records that `record.py` keeps.

python -m pipelines.curves results OUT.png NAME...
"""

import sys
from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from pipelines.table import Records, read_records


def plot(records: Records, names: Sequence[str]) -> Figure:
    """One line for each run. `NAME-seed-N` is dashed, in the colour of `NAME`."""
    figure = Figure(figsize=(6.4, 3.6), layout="constrained")
    axes = figure.add_subplot(xlabel="training pairs seen, millions", ylabel="dev accuracy, %")
    colours: dict[str, str] = {}
    for name in names:
        history, pairs = records[name]["history"], records[name]["summary"]["train_pairs"]
        model, repeated, _ = name.partition("-seed-")
        axes.plot(
            [row["epoch"] * pairs / 1e6 for row in history],
            [100 * row["dev_accuracy"] for row in history],
            ".--" if repeated else ".-",
            color=colours.setdefault(model, f"C{len(colours)}"),
            label=name,
        )
    axes.set_xlim(left=0)
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    return figure


if __name__ == "__main__":
    plot(read_records(Path(sys.argv[1])), sys.argv[3:]).savefig(sys.argv[2], dpi=110)
