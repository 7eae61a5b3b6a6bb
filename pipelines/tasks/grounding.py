"""Scores `check` on real documents and answers.

python -m pipelines.tasks.grounding FOLDER RUN... [--claims N] [--against CHECKOUT]

FOLDER has the dev files. With --claims, that many are drawn from each, half of them supported, and
half as many of RAGTruth's whole answers. CHECKOUT is 089295f, whose `large` gets a column too.
"RUN:PRECISION" names a precision.
"""

import argparse
import gzip
import json
import os
import random
import re
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import kerasnli
from kerasnli.analysis.metrics import calibration

SETS = {
    "wice": "WiCE",
    "expertqa": "ExpertQA",
    "summedits": "SummEdits",
    "vitaminc": "VitaminC",
    "ragtruth": "RAGTruth",
}
SENTENCES = "RAGTruth's sentences"
PARTLY_WRONG = 0.6
Row = dict[str, Any]


class Checked(NamedTuple):
    """A sentence that states something, and what a run said of it."""

    start: int
    end: int
    passed: bool
    probability: float  # Of entailment.
    phrases: list[tuple[int, int]]


class Outcome(NamedTuple):
    passage: str
    is_supported: bool
    passed: bool
    probability: float


def drawn(folder: Path, count: int | None) -> list[Row]:
    """The rows of all sets, each with its `set`. Those of one passage are together."""
    found = []
    for name in SETS:
        with gzip.open(folder / f"dev_{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
            rows = [{**json.loads(line), "set": name} for line in lines]
        random.Random(0).shuffle(rows)
        half = count and count // (4 if name == "ragtruth" else 2)
        sides = (
            [row for row in rows if is_supported(row) == side][:half] for side in (True, False)
        )
        found += sorted((row for side in sides for row in side), key=lambda row: row["passage"])
    return found


def is_supported(row: Row) -> bool:
    return row["label"] in ("supported", "entailment")


def checked(run: Any, rows: list[Row]) -> list[list[Checked]]:
    from tqdm import tqdm

    from kerasnli.tasks.checking import check_each

    verdicts = check_each(run, (((row["passage"],), row["claim"]) for row in rows))
    return [
        [
            Checked(
                s.start,
                s.end,
                s.label == "entailment",
                s.probabilities["entailment"],
                [(p.start, p.end) for p in s.unsupported],
            )
            for s in verdict.sentences
            if s.probabilities
        ]
        for verdict in tqdm(verdicts, total=len(rows), mininterval=20)
    ]


def checked_by_release(
    checkout: Path, rows: list[Row], ours: list[list[Checked]]
) -> list[list[Checked]]:
    """That release takes no whole answers, so it gets their sentences as we split them."""
    asked = []
    for row, sentences in zip(rows, ours, strict=True):
        is_whole = row["set"] != "ragtruth" and len(row["claim"]) < 450
        spans = [(0, len(row["claim"]))] if is_whole else [each[:2] for each in sentences]
        asked.append((row["passage"], row["claim"], spans))
    done = subprocess.run(
        [sys.executable, "-P", __file__],
        input=json.dumps(asked).encode(),
        stdout=subprocess.PIPE,
        env={**os.environ, "PYTHONPATH": str(checkout)},
        check=True,
    )
    return [[Checked(*each) for each in found] for found in json.loads(done.stdout)]


def _answer_as_release() -> None:
    kerasnli.tune_process()
    run, found = kerasnli.load("large"), []
    for passage, claim, spans in json.load(sys.stdin):
        verdicts = run.check(
            passage, [claim[start : min(end, start + 450)] for start, end in spans]
        )
        said = [(v.label == "entailment", v.probabilities["entailment"], ()) for v in verdicts]
        found.append([(*span, *each) for span, each in zip(spans, said, strict=True)])
    print(json.dumps(found))


def wrong_words(row: Row, sentence: Checked) -> dict[int, bool]:
    """For the start of each of a sentence's words, whether people marked it."""
    words = re.finditer(r"\w+", row["claim"][sentence.start : sentence.end])
    starts = (sentence.start + word.start() for word in words)
    return {at: any(start <= at < end for start, end in row["spans"]) for at in starts}


def outcomes(rows: list[Row], found: list[list[Checked]]) -> dict[str, list[Outcome]]:
    each: dict[str, list[Outcome]] = defaultdict(list)
    for row, sentences in zip(rows, found, strict=True):
        passed = bool(sentences) and all(sentence.passed for sentence in sentences)
        least = min((sentence.probability for sentence in sentences), default=0.0)
        each[SETS[row["set"]]].append(Outcome(row["passage"], is_supported(row), passed, least))
        for sentence in sentences if row["set"] == "ragtruth" else ():
            is_right = not any(wrong_words(row, sentence).values())
            each[SENTENCES].append(Outcome(row["passage"], is_right, *sentence[2:4]))
    return each


def summary(outcomes: list[Outcome]) -> str:
    """Balanced accuracy with a 95% interval from resampling passages, and the share that pass."""
    counts: dict[str, np.ndarray] = defaultdict(lambda: np.zeros((2, 2)))
    for passage, truth, passed, _ in outcomes:
        counts[passage][int(truth), int(passed)] += 1
    tables = np.array(list(counts.values()))
    draws = np.random.default_rng(0).integers(len(tables), size=(1000, len(tables)))
    totals = np.concatenate([tables.sum(0)[None], tables[draws].sum(1)])
    recalls = 100 * totals.diagonal(axis1=1, axis2=2) / np.maximum(totals.sum(2), 1)
    low, high = np.percentile(recalls[1:].mean(1), [2.5, 97.5])
    return f"{recalls[0].mean():.1f} ({low:.0f}-{high:.0f}), {recalls[0, 1]:.0f}%"


def calibration_error(each: dict[str, list[Outcome]]) -> float:
    """The expected one, in points, of "supported or not" on the claims of all sets together."""
    pooled = [outcome for name in SETS.values() for outcome in each[name]]
    truth, passed, probability = (
        np.array(column) for column in list(zip(*pooled, strict=True))[1:]
    )
    both = np.stack([1 - probability, probability], axis=1)
    return 100 * calibration(truth.astype(int), both, passed.astype(int))["ece"]


def word_f1(rows: list[Row], found: list[list[Checked]], whole: bool = False) -> float:
    """Of the words that are blamed in RAGTruth's flagged sentences that are partly wrong."""
    pairs: list[tuple[bool, bool]] = []
    for row, sentences in zip(rows, found, strict=True):
        for sentence in sentences if row["set"] == "ragtruth" else ():
            truth = wrong_words(row, sentence)
            if not sentence.passed and 0 < sum(truth.values()) < PARTLY_WRONG * len(truth):
                named = [whole or any(a <= at < b for a, b in sentence.phrases) for at in truth]
                pairs += zip(truth.values(), named, strict=True)
    wrong, blamed = np.array(pairs).T
    return 2 * (wrong & blamed).sum() / (wrong.sum() + blamed.sum())


def report(rows: list[Row], columns: dict[str, list[list[Checked]]]) -> None:
    each = [outcomes(rows, found) for found in columns.values()]
    print(f"| | Claims | {' | '.join(columns)} |\n{'|---' * (len(columns) + 2)}|")
    for name in (*SETS.values(), SENTENCES):
        print(f"| {name} | {len(each[0][name]):,} | {' | '.join(summary(e[name]) for e in each)} |")
    print(f"| Calibration error | | {' | '.join(f'{calibration_error(e):.1f}' for e in each)} |")
    first = next(iter(columns.values()))
    print(
        f"Word F1: {word_f1(rows, first):.3f}; of whole sentences: {word_f1(rows, first, True):.3f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("runs", nargs="+")
    parser.add_argument("--claims", type=int)
    parser.add_argument("--against", type=Path)
    args = parser.parse_args()
    kerasnli.tune_process()
    rows = drawn(args.folder, args.claims)
    columns, times = {}, [time.perf_counter()]
    for column in args.runs:
        name, _, precision = column.partition(":")
        columns[column] = checked(kerasnli.load(name, precision=precision or None), rows)
        times.append(time.perf_counter())
    if args.against:
        columns["089295f"] = checked_by_release(args.against, rows, columns[args.runs[0]])
        times.append(time.perf_counter())
    report(rows, columns)
    print("Seconds for each column, with loading:", *np.diff(times).round().astype(int))


if __name__ == "__main__":
    _answer_as_release() if __spec__ is None else main()  # Started by its path, it is the worker.
