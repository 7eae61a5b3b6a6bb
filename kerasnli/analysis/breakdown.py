"""Where a model goes wrong: by sentence length, by kind of pair, and its surest errors."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from kerasnli.analysis.metrics import accuracy
from kerasnli.analysis.outcomes import Outcomes
from kerasnli.config.labels import label_key

_LENGTH_BINS = 10
_ERRORS_SHOWN = 15
_HIGH_OVERLAP = 0.8
_LONG_PREMISE, _LONG_HYPOTHESIS = 25, 13
_PRONOUNS = frozenset(
    {"he", "him", "his", "she", "her", "hers", "it", "its", "they", "them", "their", "theirs"}
)
_NEGATIONS = frozenset(
    {"no", "not", "n't", "never", "nobody", "none", "nothing", "nowhere", "neither", "nor"}
)
_BRACKETS = frozenset({"-lrb-", "-rrb-", "-lsb-", "-rsb-", "-lcb-", "-rcb-"})


def by_length(lengths: np.ndarray, correct: np.ndarray) -> dict[str, Any]:
    """Gives the lengths' `mean`, `median` and `max`, and accuracy in `bins` of `low` to `high`.

    The bins are equally wide, but the last takes in the longest 1%, so that one very long
    sentence does not press all the others into one bin.
    """
    shortest, longest = int(lengths.min()), int(lengths.max())
    usual = int(np.quantile(lengths, 0.99, method="lower"))
    width = math.ceil((usual - shortest + 1) / _LENGTH_BINS)
    lows = list(range(shortest, usual + 1, width))
    if lows[-1] + width <= longest:
        lows.append(lows[-1] + width)
    highs = [low - 1 for low in lows[1:]] + [longest]
    return {
        "mean": float(lengths.mean()),
        "median": float(np.median(lengths)),
        "max": longest,
        "bins": [
            {"low": low, "high": high, **accuracy(correct[(lengths >= low) & (lengths <= high)])}
            for low, high in zip(lows, highs, strict=True)
        ],
    }


def by_kind(outcomes: Outcomes) -> dict[str, dict[str, Any]]:
    """Gives accuracy on the kinds of pair that Gupta and Desai found hard, and on negation."""
    premises = [_words(tokens) for tokens in outcomes.premise_tokens]
    hypotheses = [_words(tokens) for tokens in outcomes.hypothesis_tokens]
    pairs = list(zip(premises, hypotheses, strict=True))
    overlap = np.array([len(p & h) / max(len(h), 1) >= _HIGH_OVERLAP for p, h in pairs])
    lengths = outcomes.lengths
    entails = np.array([label_key(name) == "entailment" for name in outcomes.names])
    kinds = {
        "high_overlap": (
            f"At least {_HIGH_OVERLAP:.0%} of the hypothesis's words are in the premise.",
            overlap,
        ),
        "high_overlap_not_entailed": (
            "The same, where the label is not entailment.",
            overlap & ~entails[outcomes.labels],
        ),
        "pronoun": (
            "The hypothesis has a third-person pronoun, such as she, its or them.",
            np.array([bool(words & _PRONOUNS) for words in hypotheses]),
        ),
        "long_premise": (
            f"The premise has {_LONG_PREMISE} tokens or more.",
            lengths["premise"] >= _LONG_PREMISE,
        ),
        "long_hypothesis": (
            f"The hypothesis has {_LONG_HYPOTHESIS} tokens or more.",
            lengths["hypothesis"] >= _LONG_HYPOTHESIS,
        ),
        "negation": (
            "Either sentence has a word such as no, not, never or nobody.",
            np.array([bool((p | h) & _NEGATIONS) for p, h in pairs]),
        ),
    }
    if not entails.any():
        del kinds["high_overlap_not_entailed"]
    return {
        name: {"definition": definition, **accuracy(outcomes.correct[members])}
        for name, (definition, members) in kinds.items()
    }


def confident_errors(outcomes: Outcomes) -> list[dict[str, Any]]:
    """Describes the errors whose wrong label had the most probability, the surest first."""
    order = np.argsort(-outcomes.confidence, kind="stable")
    wrong = order[~outcomes.correct[order]]
    return [describe_pair(outcomes, index) for index in wrong[:_ERRORS_SHOWN].tolist()]


def describe_pair(outcomes: Outcomes, index: int) -> dict[str, Any]:
    """One pair's text, label and prediction, as plain values."""
    return {
        "index": index,
        "premise": outcomes.premises[index],
        "hypothesis": outcomes.hypotheses[index],
        "label": outcomes.names[outcomes.labels[index]],
        "predicted": outcomes.names[outcomes.predicted[index]],
        "confidence": float(outcomes.confidence[index]),
    }


def _words(tokens: Sequence[str]) -> set[str]:
    """The distinct tokens in lower case, without punctuation."""
    return {token.lower() for token in tokens if any(map(str.isalnum, token))} - _BRACKETS


def unknown_words(outcomes: Outcomes, most: int = 50) -> dict[str, Any]:
    """How many pairs have a word that the model lacks, their accuracy, and the commonest words."""
    rows = [row for row, words in enumerate(outcomes.unknown_words) if words]
    counts = Counter(word for words in outcomes.unknown_words for word in words)
    accuracy = float(outcomes.correct[rows].mean()) if rows else None
    return {"pairs": len(rows), "accuracy": accuracy, "commonest": dict(counts.most_common(most))}
