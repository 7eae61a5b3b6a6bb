"""A search's trials as a table, a CSV file and a plot."""

import csv
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from kerasnli.files import atomic_path
from kerasnli.tuning.records import TrialRecord
from kerasnli.tuning.space import Space

_PANELS_IN_A_ROW = 3


def format_value(value: Any) -> str:
    """A hyperparameter's value, short enough for a table."""
    return "-" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)


def format_table(records: Sequence[TrialRecord]) -> str:
    """One aligned line for each trial, under a header."""
    rows = list(map(_row, records))
    lines = [list(rows[0])]
    for row, record in zip(rows, records, strict=True):
        if not record.failure:
            row["dev_accuracy"] = f"{record.dev_accuracy:.4f}"
            row["training_seconds"] = f"{record.training_seconds:.1f}"
        lines.append([format_value(value) for value in row.values()])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def write_table(path: Path, records: Sequence[TrialRecord]) -> None:
    """Writes the table as CSV, in full precision."""
    rows = list(map(_row, records))
    with atomic_path(path) as partial, partial.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.DictWriter(stream, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def write_plot(path: Path, space: Space, records: Sequence[TrialRecord]) -> None:
    """Plots dev accuracy against each hyperparameter. `records` has the best first."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import NullFormatter

    done = [record for record in records if not record.failure]
    failed = [record for record in records if record.failure]
    columns = min(len(space.tables), _PANELS_IN_A_ROW)
    rows = math.ceil(len(space.tables) / columns)
    figure = Figure(figsize=(0.6 + 3.2 * columns, 0.4 + 2.6 * rows), layout="constrained")
    for panel, (name, table) in enumerate(space.tables.items()):
        axes = figure.add_subplot(rows, columns, panel + 1, xlabel=name)
        if panel % columns == 0:
            axes.set_ylabel("dev accuracy")
        place = {record.number: record.values[name] for record in records}
        if "values" in table:
            place = {number: table["values"].index(value) for number, value in place.items()}
            axes.set_xticks(range(len(table["values"])), map(format_value, table["values"]))
            axes.set_xlim(-0.5, len(table["values"]) - 0.5)
        else:
            axes.set_xscale(table["sampling"])
            axes.xaxis.set_minor_formatter(NullFormatter())
            axes.update_datalim([(table["min"], 1), (table["max"], 1)], updatey=False)
        for group, style in (
            (done[1:], {"fmt": "o", "label": "done"}),
            (done[:1], {"fmt": "*", "label": "best", "markersize": 13, "color": "tab:orange"}),
        ):
            if group:
                accuracies = [record.dev_accuracy or 0.0 for record in group]
                axes.errorbar([place[record.number] for record in group], accuracies, **style)
        if failed:  # They have no accuracy, so they sit on the lower edge.
            places, edge = [place[record.number] for record in failed], axes.get_xaxis_transform()
            axes.plot(
                places, [0] * len(places), "rx", transform=edge, clip_on=False, label="failed"
            )
        axes.grid(alpha=0.3)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=3)
    with atomic_path(path) as partial:
        figure.savefig(partial, dpi=110)


def _row(record: TrialRecord) -> dict[str, Any]:
    return {
        "trial": record.number,
        "dev_accuracy": record.dev_accuracy,
        **record.values,
        "steps_run": record.steps,
        "training_seconds": record.training_seconds,
        "status": f"failed: {record.failure}" if record.failure else "done",
    }
