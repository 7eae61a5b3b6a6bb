"""Accuracy, per-class scores and calibration, as plain JSON values.

scikit-learn and SciPy are imported on use. By then Keras has loaded most of both.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from kerasnli.constants import LABELS
from kerasnli.errors import InputError, printable

TWO_WAY_NOTE = (
    "Two-way score: entailment against the rest. "
    "An answer of neutral or contradiction counts as not_entailment."
)
MOST_IN_MATRIX = 12  # Labels. With more, a confusion matrix is too wide to read.
_CONFUSIONS_LISTED = 15
_CALIBRATION_BINS = 10
_LEAST_PROBABILITY = 1e-7  # Keras clips its cross-entropy here too.


def score(
    labels: np.ndarray, predicted: np.ndarray, names: Sequence[str] = LABELS
) -> dict[str, Any]:
    """Scores predictions against labels, both indices into `names`.

    Returns:
        `accuracy`, its 95% Wilson `interval`, `n`, `per_class` (precision, recall, f1 and
        support by label name; a ratio with nothing to divide by is 0), and `confusion`, whose
        rows are the true labels.

    Raises:
        InputError: There are no pairs, the lengths differ, or a value is no label.
    """
    from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

    correct, classes = is_correct(labels, predicted), np.arange(len(names))
    for kind, values in (("label", labels), ("prediction", predicted)):
        if unknown := np.setdiff1d(values, classes).tolist():
            raise InputError(f"unknown {kind} {unknown[0]!r}. Expected 0 to {classes[-1]}.")
    scores = precision_recall_fscore_support(
        labels, predicted, labels=classes, average=None, zero_division=0
    )
    per_class = {
        name: {"precision": float(p), "recall": float(r), "f1": float(f1), "support": int(n)}
        for name, p, r, f1, n in zip(names, *scores, strict=True)
    }
    confusion = confusion_matrix(labels, predicted, labels=classes)
    return {**accuracy(correct), "per_class": per_class, "confusion": confusion.tolist()}


def is_correct(labels: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """Says for each pair whether its label and its prediction agree."""
    labels, predicted = np.asarray(labels), np.asarray(predicted)
    if labels.ndim != 1 or labels.shape != predicted.shape:
        raise InputError(
            f"expected one prediction for each label, but the labels have shape {labels.shape} "
            f"and the predictions {predicted.shape}."
        )
    if not len(labels):
        raise InputError("there are no labelled pairs to score.")
    return labels == predicted


def accuracy(correct: np.ndarray) -> dict[str, Any]:
    """Gives the `accuracy`, 95% Wilson `interval` and `n` of booleans. None if there are none."""
    from scipy.stats import binomtest

    n, hits = len(correct), int(np.sum(correct))
    if not n:
        return {"accuracy": None, "interval": None, "n": 0}
    interval = list(map(float, binomtest(hits, n).proportion_ci(method="wilson")))
    return {"accuracy": hits / n, "interval": interval, "n": n}


def calibration(
    labels: np.ndarray, probabilities: np.ndarray, predicted: np.ndarray | None = None
) -> dict[str, Any]:
    """Measures how well the predicted label's probability, the confidence, matches accuracy.

    Args:
        predicted: By default, the likeliest labels.

    Returns:
        `bins`: those tenths of confidence that hold a pair, each with its `low` and `high`
        edge, mean `confidence`, `accuracy`, `interval` and `n`. `ece`: the mean gap between
        confidence and accuracy, weighted by `n`. `log_loss`: the mean cross-entropy, in nats.
    """
    probabilities = np.asarray(probabilities, np.float64)
    if not np.isfinite(probabilities).all():
        raise InputError("the model gave probabilities that are not finite. Train it again.")
    predicted = probabilities.argmax(axis=1) if predicted is None else predicted
    correct = is_correct(labels, predicted)
    confidence = probabilities[np.arange(len(labels)), predicted]
    places = np.minimum((confidence * _CALIBRATION_BINS).astype(int), _CALIBRATION_BINS - 1)
    bins = [
        {
            "low": place / _CALIBRATION_BINS,
            "high": (place + 1) / _CALIBRATION_BINS,
            "confidence": float(confidence[places == place].mean()),
            **accuracy(correct[places == place]),
        }
        for place in np.unique(places).tolist()
    ]
    of_truth = probabilities[np.arange(len(labels)), np.asarray(labels, np.int64)]
    return {
        "ece": sum(b["n"] * abs(b["accuracy"] - b["confidence"]) for b in bins) / len(labels),
        "log_loss": float(np.log(1 / np.maximum(of_truth, _LEAST_PROBABILITY)).mean()),
        "bins": bins,
    }


def commonest_confusions(score: dict[str, Any]) -> list[tuple[str, str, int]]:
    """The largest counts off the diagonal of a `score`, each after its true and predicted label."""
    names = list(score["per_class"])
    cells = [
        (true, predicted, count)
        for true, row in zip(names, score["confusion"], strict=True)
        for predicted, count in zip(names, row, strict=True)
        if count and true != predicted
    ]
    return sorted(cells, key=lambda cell: -cell[2])[:_CONFUSIONS_LISTED]


def format_score(score: dict[str, Any]) -> str:
    """Lays out the result of `score` for a terminal, with `skipped` and `two_way` if given."""
    low, high = score["interval"]
    head = (
        f"accuracy {score['accuracy']:.2%} (95% interval {low:.2%} to {high:.2%}) "
        f"on {counted(score['n'], 'claim' if 'balanced_accuracy' in score else 'pair')}"
    )
    if "balanced_accuracy" in score:
        head += f", balanced accuracy {score['balanced_accuracy']:.2%}"
    if "skipped" in score:
        head += f", {counted(score['skipped'], 'row')} skipped"
    if score.get("two_way"):
        head += f"\n{TWO_WAY_NOTE}"
    classes = [["", "precision", "recall", "F1", "support"]] + [
        [name, *(f"{row[key]:.3f}" for key in ("precision", "recall", "f1")), f"{row['support']:,}"]
        for name, row in score["per_class"].items()
    ]
    if len(score["per_class"]) <= MOST_IN_MATRIX:
        confusion = [["true \\ predicted", *score["per_class"]]] + [
            [name, *(f"{count:,}" for count in row)]
            for name, row in zip(score["per_class"], score["confusion"], strict=True)
        ]
    else:
        confusion = [["commonest errors: true", "predicted", "pairs"]] + [
            [true, predicted, f"{n:,}"] for true, predicted, n in commonest_confusions(score)
        ]
    return "\n\n".join([head, format_columns(classes), format_columns(confusion)])


def format_columns(rows: Sequence[Sequence[str]]) -> str:
    """Aligns a table as text: the first column to the left, the others to the right."""
    rows = [list(map(printable, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip()
        for row in rows
    )


def counted(count: int, noun: str) -> str:
    """Writes "1 pair" or "9,842 pairs"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
