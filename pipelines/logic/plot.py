"""Scores runs on Bowman's logic task, and plots their accuracy against the number of operators.

python pipelines/logic/plot.py DATA_FOLDER OUT.png RUN...
"""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import kerasnli

OPERATORS = ("not", "and", "or")
MOST_IN_TRAINING, MOST = 6, 12


def accuracies(folder: str, data: Path) -> dict[int, float]:
    """In percent, by the operators of a pair's longer formula. Up to 6 are dev's."""
    run = kerasnli.load(folder)
    tests = {count: f"test_{count}" for count in range(MOST_IN_TRAINING + 1, MOST + 1)}
    right: dict[int, list[bool]] = {}
    for size, name in {0: "dev_0-6", **tests}.items():
        pairs = kerasnli.read_pairs(data / f"{name}.tsv.gz", run.config.reading)
        predicted = run.probabilities(run.preprocessor.encode(pairs)).argmax(axis=1)
        for pair, label in zip(pairs.pairs, predicted, strict=True):
            count = size or max(map(count_operators, (pair.premise, pair.hypothesis)))
            right.setdefault(count, []).append(label == pair.label)
    return {count: 100 * float(np.mean(right[count])) for count in range(1, MOST + 1)}


def count_operators(formula: str) -> int:
    return sum(word in OPERATORS for word in formula.split())


def main(data: str, out: str, *runs: str) -> None:
    kerasnli.tune_process()
    figure = Figure(figsize=(6.4, 3.6), layout="constrained")
    axes = figure.add_subplot(xlabel="operators in the longer formula", ylabel="accuracy, %")
    axes.axvspan(0.5, MOST_IN_TRAINING + 0.5, color="0.92", label="sizes seen in training")
    for run, marker in zip(runs, "os^vD", strict=False):
        found = accuracies(run, Path(data))
        axes.plot(list(found), list(found.values()), marker=marker, label=Path(run).name)
        print(Path(run).name, *(f"{count}: {value:.1f}" for count, value in found.items()))
    axes.set(xticks=range(1, MOST + 1), xlim=(0.5, MOST + 0.5))
    axes.grid(alpha=0.3)
    axes.legend(loc="lower left")
    figure.savefig(out, dpi=110)


if __name__ == "__main__":
    main(*sys.argv[1:])
