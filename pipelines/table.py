"""Prints the tables of docs/results.md from the records that `record.py` keeps.

python pipelines/table.py DEV results
"""

import json
import re
import sys
from pathlib import Path
from typing import Any

import numpy as np

import kerasnli
from kerasnli.analysis.breakdown import by_kind
from kerasnli.analysis.comparison import compare
from kerasnli.analysis.outcomes import Outcomes
from kerasnli.readers.pairs import Pair
from kerasnli.text.trees import read_tree

Records = dict[str, dict[str, Any]]

# The papers' train, dev and test accuracies on all of SNLI, where they give them.
PAPERS = {
    "bow": ("", "65.2", ""),
    "lstm-100": ("79.4", "77.2", ""),
    "lstm-att": ("81.2", "79.7", ""),
    "lstm": ("83.9", "82.4", "80.6"),
    "match-lstm": ("92.0", "86.9", "86.1"),
    "tree": ("", "", "80.9"),
    "spinn": ("89.2", "84.8", "83.2"),
    "deep-tree": ("87.1", "84.0", "83.0"),
    "linear-att": ("91.4", "86.3", "84.8"),
    "tree-att": ("88.6", "86.4", "85.0"),
}
# A run and its baseline. A comparison is left out unless the two had one `BUDGET`.
PAPER_COMPARISONS = [
    ("lstm-100", "bow"),
    ("lstm-att", "lstm-100"),
    ("tree", "lstm"),
    ("spinn", "lstm"),
    ("spinn", "tree"),
    ("deep-tree", "spinn"),
    ("match-lstm", "lstm"),
    ("linear-att", "spinn"),
    ("tree-att", "spinn"),
    ("tree-att", "linear-att"),
    ("tree-att", "match-lstm"),
]
CONTROLS = [
    ("lstm-att-fixed", "lstm-100-fixed"),
    ("spinn-seed-1", "tree-seed-1"),
    ("spinn-paper-start", "spinn"),
    ("spinn-small", "spinn-small-unshared"),
    ("tree-align-small", "tree-align-small-balanced"),
]
BUDGET = ("train", "vectors", "epochs", "max_steps")
ANALYSED = ["lstm", "tree", "spinn", "tree-att"]


def read_records(folder: Path) -> Records:
    return {path.stem: json.loads(path.read_text()) for path in sorted(folder.glob("*.json"))}


def same_budget(one: dict[str, Any], other: dict[str, Any]) -> bool:
    return all(one["config"][setting] == other["config"][setting] for setting in BUDGET)


def percent(value: float, interval: list[float], form: str = ".1f") -> str:
    low, high = (f"{100 * bound:{form}}" for bound in interval)
    return f"{100 * value:{form}} ({low} to {high})"


def predicted(score: dict[str, Any]) -> np.ndarray:
    return np.array(["enc".index(letter) for letter in score["predicted"]])


def print_table(head: list[str], rows: list[list[str]]) -> None:
    if not rows:
        return
    lines = ["| " + " | ".join(row) + " |" for row in (head, *rows)]
    print(lines[0], "|---" * len(head) + "|", *lines[1:], "", sep="\n")


def score_row(name: str, record: dict[str, Any]) -> list[str]:
    summary = record["summary"]
    return [
        f"`{name}`",
        f"{summary['parameters']:,}",
        f"{record['history'][-1]['epoch']:.3g}",
        re.sub(r"\.\d+d\b.*", "", record["config"]["vectors"]),
        f"{100 * summary['train_accuracy']:.1f}",
        *(percent(record[s]["accuracy"], record[s]["interval"]) for s in ("dev", "test")),
        f"{summary['training_seconds'] / 60:.1f}",
    ]


def print_scores(records: Records) -> None:
    head = ["Run", "Parameters", "Epochs", "Vectors", "Train", "Dev", "Test", "Minutes"]
    print_table(
        [*head, "Paper: train", "dev", "test"],
        [[*score_row(name, records[name]), *PAPERS[name]] for name in PAPERS if name in records],
    )
    print_table(head, [score_row(name, r) for name, r in records.items() if name not in PAPERS])


def gain_cells(new: dict[str, Any], old: dict[str, Any], labels: np.ndarray) -> list[str]:
    """The paired gain of one score over another, and its p."""
    found = compare(labels, {"old": predicted(old), "new": predicted(new)})["comparisons"]["new"]
    return [percent(found["difference"], found["interval"], "+.1f"), f"{found['p_value']:.2g}"]


def gain_rows(
    records: Records, wanted: list[tuple[str, str]], labels: np.ndarray
) -> dict[tuple[str, str], list[str]]:
    return {
        (new, old): [
            f"`{new}`",
            f"`{old}`",
            *gain_cells(records[new]["dev"], records[old]["dev"], labels),
        ]
        for new, old in wanted
        if {new, old} <= set(records) and same_budget(records[new], records[old])
    }


def papers_gain(name: str, baseline: str) -> str:
    """On dev where the papers give both figures, and else on test."""
    split, note = (1, "") if PAPERS[name][1] and PAPERS[baseline][1] else (2, " on test")
    return f"{float(PAPERS[name][split]) - float(PAPERS[baseline][split]):+.1f}{note}"


def print_gains(records: Records, labels: np.ndarray) -> None:
    head = ["Run", "Against", "Gain on dev", "p"]
    rows = gain_rows(records, PAPER_COMPARISONS, labels)
    print_table([*head, "Papers' gain"], [[*row, papers_gain(*key)] for key, row in rows.items()])
    controls = list(gain_rows(records, CONTROLS, labels).values())
    if ours := records.get("spinn", {}).get("dev_with_our_parses"):
        cells = gain_cells(ours, records["spinn"]["dev"], labels)
        controls.append(["`spinn` on our parses", "`spinn`", *cells])
    print_table(head, controls)


def outcomes(pairs: list[Pair], answers: np.ndarray) -> Outcomes:
    """What the report's analyses take, from the labels that a run gave some parsed pairs."""
    return Outcomes(
        title="",
        source="dev",
        premises=[pair.premise for pair in pairs],
        hypotheses=[pair.hypothesis for pair in pairs],
        premise_tokens=[read_tree(str(pair.premise_parse)).tokens for pair in pairs],
        hypothesis_tokens=[read_tree(str(pair.hypothesis_parse)).tokens for pair in pairs],
        labels=np.array([pair.label for pair in pairs]),
        probabilities=np.eye(len(kerasnli.LABELS))[answers],
        features=np.empty((len(pairs), 0)),
        history=[],
        skipped=0,
        explain=None,
    )


def print_errors(records: Records, pairs: list[Pair]) -> None:
    """Prints each class's F1 on dev, and the accuracy on the report's kinds of pair."""
    columns = {}
    for name in (name for name in ANALYSED if name in records):
        dev = records[name]["dev"]
        column = {(f"F1, {c}", row["support"]): row["f1"] for c, row in dev["per_class"].items()}
        for kind, row in {"all": dev, **by_kind(outcomes(pairs, predicted(dev)))}.items():
            column[f"Accuracy, {kind.replace('_', ' ')}", row["n"]] = row["accuracy"]
        columns[f"`{name}`"] = column
    rows = [
        [title, f"{count:,}", *(f"{100 * c[title, count]:.1f}" for c in columns.values())]
        for title, count in next(iter(columns.values()), {})
        if count
    ]
    print_table(["On dev", "Pairs", *columns], rows)


def print_tables(pairs: list[Pair], folder: Path) -> None:
    """Prints all tables for the records in a folder, given the dev pairs."""
    records = read_records(folder)
    labels = np.array([pair.label for pair in pairs])
    print_scores(records)
    print_gains(records, labels)
    print_errors(records, pairs)


if __name__ == "__main__":
    print_tables(kerasnli.read_pairs(sys.argv[1]).pairs, Path(sys.argv[2]))
