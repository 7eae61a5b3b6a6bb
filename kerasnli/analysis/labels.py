"""Matching the labels of runs, of the `--labels` flag and of the pairs, by name."""

import dataclasses
from collections.abc import Mapping, Sequence

import numpy as np

from kerasnli.config import ReadOptions
from kerasnli.config.reading import label_key
from kerasnli.constants import LABELS, TWO_WAY
from kerasnli.errors import InputError

TWO_WAY_NOTE = (
    "Two-way score: entailment against the rest. "
    "An answer of neutral or contradiction counts as not_entailment."
)


def reading_for(runs: Mapping[str, Sequence[str]], options: ReadOptions) -> ReadOptions:
    """Returns the options with which to read pairs for runs, given each one's name and labels.

    Raises:
        InputError: No file could fit all the runs, or the options name other labels.
    """
    widest = max(runs, key=lambda name: len(runs[name]))
    for name, labels in runs.items():
        if _keys(labels) != _keys(runs[widest]) and not collapses(runs[widest], labels):
            raise InputError(
                f"runs with different labels cannot be compared: {widest} has "
                f"{','.join(runs[widest])}, and {name} has {','.join(labels)}."
            )
    if options.labels is not None:
        check_flag(options.labels, runs)
    return dataclasses.replace(options, labels=tuple(runs[widest]))


def check_flag(given: Sequence[str], runs: Mapping[str, Sequence[str]]) -> None:
    """Raises InputError unless `--labels` only repeats the labels of every run, in their order."""
    for name, labels in runs.items():
        if list(map(label_key, given)) != list(map(label_key, labels)):
            raise InputError(
                f"--labels is {','.join(given)}, but {name} has the labels {','.join(labels)}. "
                "Leave the flag out. If the file calls them otherwise, use --label-map."
            )


def collapses(labels: Sequence[str], names: Sequence[str]) -> bool:
    """Whether a run with `labels` is scored on `names` as entailment against the rest."""
    return _keys(labels) == set(LABELS) and _keys(names) == set(TWO_WAY)


def places(labels: Sequence[str], names: Sequence[str]) -> np.ndarray:
    """Returns, for each of a run's labels, the index of the one in `names` that it counts as.

    Raises:
        InputError: The run cannot be scored on pairs with these labels.
    """
    keys = list(map(label_key, labels))
    if collapses(labels, names):
        keys = [key if key in TWO_WAY else TWO_WAY[1] for key in keys]
    elif _keys(labels) != _keys(names):
        raise InputError(
            f"a run with the labels {','.join(labels)} cannot be scored on pairs with the labels "
            f"{','.join(names)}. If some mean the same, rename the pairs' with --label-map."
        )
    return np.array([list(map(label_key, names)).index(key) for key in keys])


def _keys(labels: Sequence[str]) -> set[str]:
    return set(map(label_key, labels))
