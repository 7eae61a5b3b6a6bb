"""Runs side by side on the same pairs, with a paired significance test."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import optimize, stats

from kerasnli.analysis.metrics import TWO_WAY_NOTE, accuracy, counted, format_columns, is_correct
from kerasnli.errors import InputError

_Z_95 = stats.norm.ppf(0.975)


def compare(labels: np.ndarray, predictions: Mapping[str, np.ndarray]) -> dict[str, Any]:
    """Scores each run's predicted labels, and tests every other run against the first.

    Returns:
        `n`; `baseline`, the first run's name; `runs`, each name's `accuracy` and `interval`;
        and `comparisons`, for each other name: the `difference` from the baseline's accuracy,
        its paired 95% `interval`, the pairs that only this run got right (`wins`) and that only
        the baseline did (`losses`), and the two-sided `p_value` of McNemar's exact test.

    Raises:
        InputError: There are fewer than two runs, or one does not fit the labels.
    """
    if len(predictions) < 2:
        raise InputError(f"a comparison needs two different runs or more, got {len(predictions)}.")
    correct = {name: is_correct(labels, predicted) for name, predicted in predictions.items()}
    scores = {name: accuracy(right) for name, right in correct.items()}
    baseline, *others = correct
    return {
        "n": len(labels),
        "baseline": baseline,
        "runs": {
            name: {"accuracy": score["accuracy"], "interval": score["interval"]}
            for name, score in scores.items()
        },
        "comparisons": {name: _paired(correct[name], correct[baseline]) for name in others},
    }


def format_comparison(comparison: dict[str, Any]) -> str:
    """Lays out the result of `compare` for a terminal."""
    rows = [["run", "accuracy", "95% interval", "difference", "95% interval", "p"]]
    for name, run in comparison["runs"].items():
        row = [name, f"{run['accuracy']:.2%}", "{:.2%} to {:.2%}".format(*run["interval"])]
        if paired := comparison["comparisons"].get(name):
            low, high = paired["interval"]
            row += [f"{100 * paired['difference']:+.2f}", f"{100 * low:+.2f} to {100 * high:+.2f}"]
            row += ["<0.0001" if paired["p_value"] < 1e-4 else f"{paired['p_value']:.4f}"]
        else:
            row += ["baseline", "", ""]
        rows.append(row)
    return (
        f"{format_columns(rows)}\n\n{counted(comparison['n'], 'pair')}. Differences are paired, "
        "in points. p is from McNemar's exact test, two-sided."
    ) + (f"\n{TWO_WAY_NOTE}" if comparison.get("two_way") else "")


def _paired(correct: np.ndarray, baseline: np.ndarray) -> dict[str, Any]:
    n = len(correct)
    wins, losses = int((correct & ~baseline).sum()), int((baseline & ~correct).sum())
    return {
        "difference": (wins - losses) / n,
        "interval": [-_upper_limit(losses, wins, n), _upper_limit(wins, losses, n)],
        "wins": wins,
        "losses": losses,
        "p_value": float(stats.binomtest(wins, wins + losses).pvalue) if wins + losses else 1.0,
    }


def _upper_limit(wins: int, losses: int, n: int) -> float:
    """The upper end of Tango's score interval for a difference of paired proportions.

    Unlike the usual normal interval, it keeps a width when few pairs or none tell runs apart.
    """

    def excess(difference: float) -> float:
        # The likeliest rate of losses, were this the true difference, solves a quadratic.
        linear = (2 * n - wins + losses) * difference - wins - losses
        discriminant = linear**2 + 8 * n * losses * difference * (1 - difference)
        rate = (math.sqrt(max(discriminant, 0)) - linear) / (4 * n)
        variance = n * (2 * rate + difference * (1 - difference))
        return n * difference - (wins - losses) - _Z_95 * math.sqrt(max(variance, 0))

    if wins == n:
        return 1.0
    # The variance can be 0 at the observed difference itself, so start just above it.
    return float(optimize.brentq(excess, (wins - losses + 1e-3) / n, 1.0))
