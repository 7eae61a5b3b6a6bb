"""Scores `check` on real documents and answers.

python pipelines/tasks/grounding.py RUN FOLDER [CLAIMS]

FOLDER has the dev files. From each it draws CLAIMS (150) claims, half of them supported. RAGTruth
gives half as many whole answers, and their sentences.
"""

import gzip
import json
import random
import re
import sys
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

import kerasnli
from kerasnli.tasks.checking import Verdict

SETS = ("wice", "expertqa", "summedits", "vitaminc", "ragtruth")
PARTLY_WRONG = 0.6


class Outcome(NamedTuple):
    passage: str
    is_supported: bool
    passed: bool


def drawn(folder: Path, name: str, count: int) -> list[dict]:
    with gzip.open(folder / f"dev_{name}.jsonl.gz", "rt") as lines:
        rows = [json.loads(line) for line in lines]
    random.Random(0).shuffle(rows)
    half = count // (4 if name == "ragtruth" else 2)
    return [r for good in (True, False) for r in [r for r in rows if supported(r) == good][:half]]


def supported(row: dict) -> bool:
    return row["label"] in ("supported", "entailment")


def summary(name: str, outcomes: list[Outcome]) -> str:
    """Balanced accuracy, with a 95% interval from resampling passages."""
    counts: dict[str, np.ndarray] = defaultdict(lambda: np.zeros((2, 2)))
    for passage, truth, passed in outcomes:
        counts[passage][int(truth), int(passed)] += 1
    tables = np.array(list(counts.values()))
    draws = np.random.default_rng(0).integers(len(tables), size=(1000, len(tables)))
    totals = np.concatenate([tables.sum(0)[None], tables[draws].sum(1)])
    recalls = 100 * totals.diagonal(axis1=1, axis2=2) / totals.sum(2)
    low, high = np.percentile(recalls[1:].mean(1), [2.5, 97.5])
    accuracy = f"{recalls[0].mean():.1f} ({low:.0f}-{high:.0f})"
    return f"| {name} | {len(outcomes)} | {accuracy} | {recalls[0, 1]:.0f} |"


def by_sentence(rows: list[dict], verdicts: list[Verdict]) -> None:
    """Scores each sentence, and the words that are blamed in those that are partly wrong."""
    outcomes: list[Outcome] = []
    blamed: list[tuple[bool, bool]] = []
    for row, verdict in zip(rows, verdicts, strict=True):
        wrong = {at for span in row["spans"] for at in range(*span)}
        for sentence in verdict.sentences:
            passed = sentence.label in ("entailment", "skipped")
            starts = [sentence.start + word.start() for word in re.finditer(r"\w+", sentence.text)]
            truth = [at in wrong for at in starts]
            outcomes.append(Outcome(row["passage"], not any(truth), passed))
            if not passed and 0 < np.mean(truth) < PARTLY_WRONG:
                named = [any(p.start <= at < p.end for p in sentence.unsupported) for at in starts]
                blamed += zip(truth, named, strict=True)
    print(summary("ragtruth's sentences", outcomes))
    wrong_words, named_words = np.array(blamed).T
    for name, guess in (("phrases", named_words), ("whole sentences", np.ones_like(named_words))):
        f1 = 2 * (wrong_words & guess).sum() / (wrong_words.sum() + guess.sum())
        print(f"Word F1 of blaming {name}: {f1:.2f}")


def main(name: str, folder: str, count: str = "150") -> None:
    kerasnli.tune_process()
    run = kerasnli.load(name, precision="bfloat16")
    print("| | Claims | Balanced accuracy | Supported claims that pass |\n|---|---|---|---|")
    for each in SETS:
        rows = drawn(Path(folder), each, int(count))
        verdicts = [run.check(row["passage"], row["claim"])[0] for row in rows]
        passed = [verdict.label == "entailment" for verdict in verdicts]
        outcomes = map(Outcome, (row["passage"] for row in rows), map(supported, rows), passed)
        print(summary(each, list(outcomes)), flush=True)
    by_sentence(rows, verdicts)


if __name__ == "__main__":
    main(*sys.argv[1:])
