"""All that a report is made from, as plain arrays and text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from kerasnli.constants import LABELS

if TYPE_CHECKING:  # Its module imports TensorFlow.
    from kerasnli.runs.explanation import Explanation


@dataclass(frozen=True)
class Outcomes:
    """What a model made of n labelled pairs.

    Attributes:
        title: The model's name.
        source: Where the pairs came from.
        labels: [n] indices into `names`.
        probabilities: [n, len(names)].
        features: [n, width], the classifier's input.
        history: The rows of the run's `history.json`. It may be empty.
        skipped: How many of the source's rows were left out.
        explain: Gives the explanations of the pairs with the given indices, in that order.
            None for a model without attention.
        names: The labels that the pairs are scored on.
        collapsed: [n], for a three-way model on two-way pairs: what its likeliest label counts as.
            That may be entailment even where the other two together are likelier.
        unknown_words: For each pair, those that the model has no vector for.
    """

    title: str
    source: str
    premises: list[str]
    hypotheses: list[str]
    premise_tokens: list[tuple[str, ...]]
    hypothesis_tokens: list[tuple[str, ...]]
    labels: np.ndarray
    probabilities: np.ndarray
    features: np.ndarray
    history: list[dict[str, Any]]
    skipped: int
    explain: "Callable[[Sequence[int]], list[Explanation]] | None"
    names: tuple[str, ...] = LABELS
    collapsed: np.ndarray | None = None
    unknown_words: Sequence[Sequence[str]] = ()

    @property
    def predicted(self) -> np.ndarray:
        """Each pair's answer."""
        return self.probabilities.argmax(axis=1) if self.collapsed is None else self.collapsed

    @property
    def confidence(self) -> np.ndarray:
        """The probability of each pair's answer."""
        return self.probabilities[np.arange(len(self.labels)), self.predicted]

    @property
    def correct(self) -> np.ndarray:
        """Whether each pair's answer is its true one."""
        return self.predicted == self.labels

    @property
    def lengths(self) -> dict[str, np.ndarray]:
        """Each pair's number of tokens, for "premise" and for "hypothesis"."""
        return {
            "premise": np.array([len(tokens) for tokens in self.premise_tokens]),
            "hypothesis": np.array([len(tokens) for tokens in self.hypothesis_tokens]),
        }
