"""Prints the table of docs/model-card.md: runs or checkpoints, side by side.

python -m pipelines.models.score DATA EDITS RUN...

Every run reads plain text. An edited pair counts as right if the answer is a label that its rule
allows. Where the rule allows all three, the checkpoint's label stands for the truth.
"""

import csv
import gzip
import json
import random
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

import kerasnli
from kerasnli import LABELS
from kerasnli.analysis.metrics import calibration
from kerasnli.readers.pairs import Pair, PairSet

CORPORA = {
    "MultiNLI matched dev": "multinli/dev_matched.jsonl.gz",
    "SNLI dev": "snli/dev.jsonl.gz",
    "GLUE diagnostics": "other/glue_diagnostics.tsv.gz",
}
PAIRINGS = 1000
FIELDS = ("Lexical Semantics", "Predicate-Argument Structure", "Logic", "Knowledge")


def gather(data: Path, edits: Path) -> tuple[list[Pair], np.ndarray, dict[str, list[int]]]:
    """All pairs, the labels that count as right for each, and the rows of each table line."""
    pairs: list[Pair] = []
    lines: dict[str, list[int]] = {}
    for name, path in CORPORA.items():
        start = len(pairs)
        read = kerasnli.read_pairs(data / path).pairs
        pairs += [replace(pair, premise_parse=None, hypothesis_parse=None) for pair in read]
        lines[name] = list(range(start, len(pairs)))
    with gzip.open(data / path, "rt", encoding="utf-8") as file:
        tagged = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    for field in FIELDS:
        lines[f"- {field.lower()}"] = [start + n for n, row in enumerate(tagged) if row[field]]
    right = [[LABELS[pair.label or 0]] for pair in pairs]
    draw, dev = random.Random(0), [pairs[row] for row in lines["MultiNLI matched dev"]]
    for first, second in (draw.sample(dev, 2) for _ in range(PAIRINGS)):
        lines.setdefault("Random pairings of MultiNLI's dev sentences: neutral", []).append(
            len(pairs)
        )
        pairs.append(Pair(first.premise, second.hypothesis))
        right.append(["neutral"])
    for row in map(json.loads, (edits / "dev.jsonl").read_text(encoding="utf-8").splitlines()):
        for name in ("Edits of dev sentences", f"- {row['kind']}"):
            lines.setdefault(name, []).append(len(pairs))
        pairs.append(Pair(row["premise"], row["hypothesis"]))
        right.append(row["allowed"] if len(row["allowed"]) < len(LABELS) else [row["label"]])
    return pairs, np.array([np.isin(LABELS, labels) for labels in right]), lines


def answers(name: str, pairs: list[Pair]) -> np.ndarray:
    """A run's probabilities, in the order of `LABELS`. "RUN:PRECISION" names a precision."""
    name, _, precision = name.partition(":")
    run = kerasnli.load(name, precision=precision or None)
    found = run.probabilities(run.encode_pairs(PairSet(pairs), cache=True))
    return found[:, [run.labels.find(label) for label in LABELS]]


def main(data: str, edits: str, *runs: str) -> None:
    kerasnli.tune_process()
    pairs, right, lines = gather(Path(data), Path(edits))
    columns = {run: answers(run, pairs) for run in runs}
    print(f"| | Pairs | {' | '.join(columns)} |\n{'|---' * (len(columns) + 2)}|")
    for name, rows in lines.items():
        cells = (right[rows, p[rows].argmax(axis=1)].mean() for p in columns.values())
        print(f"| {name} | {len(rows):,} | {' | '.join(f'{100 * c:.1f}' for c in cells)} |")
    for name in list(CORPORA)[:2]:
        labels, own = right[lines[name]].argmax(axis=1), [p[lines[name]] for p in columns.values()]
        errors = (calibration(labels, p, p.argmax(axis=1))["ece"] for p in own)
        print(f"| Calibration error, {name} | | {' | '.join(f'{100 * e:.1f}' for e in errors)} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
