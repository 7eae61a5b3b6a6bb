"""Prints the tables of docs/results.md from the records that `record.py` keeps.

python pipelines/table.py DEV results
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np

import kerasnli
from kerasnli.analysis.comparison import compare

# Each compares a record's predictions on dev, or its `dev_with_our_parses`, with a baseline's.
COMPARISONS = [
    ("spinn", "dev_with_our_parses", "spinn"),
    ("linear-att", "dev", "spinn"),
    ("tree-att", "dev", "spinn"),
    ("tree-align", "dev", "spinn"),
    ("spinn-small", "dev", "spinn-small-unshared"),
    ("tree-align-small", "dev", "tree-align-small-balanced"),
]


def percent(value: float, interval: list[float], form: str = ".1f") -> str:
    low, high = (f"{100 * bound:{form}}" for bound in interval)
    return f"{100 * value:{form}} ({low} to {high})"


def predicted(score: dict[str, Any]) -> np.ndarray:
    return np.array(["enc".index(letter) for letter in score["predicted"]])


def main(dev: str, folder: str) -> None:
    records = {p.stem: json.loads(p.read_text()) for p in sorted(Path(folder).glob("*.json"))}
    print("| Run | Parameters | Steps | Train | Dev | Test | Minutes |\n" + "|---" * 7 + "|")
    for name, record in records.items():
        summary = record["summary"]
        scores = [percent(record[s]["accuracy"], record[s]["interval"]) for s in ("dev", "test")]
        print(
            f"| `{name}` | {summary['parameters']:,} | {summary['steps']:,} "
            f"| {100 * summary['train_accuracy']:.1f} | {' | '.join(scores)} "
            f"| {summary['training_seconds'] / 60:.1f} |"
        )

    labels = np.array([pair.label for pair in kerasnli.read_pairs(dev).pairs])
    print("\n| Run | Against | Gain on dev | p |\n" + "|---" * 4 + "|")
    for name, split, baseline in COMPARISONS:
        if name in records and baseline in records:
            runs = {
                "old": predicted(records[baseline]["dev"]),
                "new": predicted(records[name][split]),
            }
            found = compare(labels, runs)["comparisons"]["new"]
            gain = percent(found["difference"], found["interval"], "+.2f")
            note = "" if split == "dev" else " on our parses"
            print(f"| `{name}`{note} | `{baseline}` | {gain} | {found['p_value']:.2g} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
