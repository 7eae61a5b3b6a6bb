"""The few pairs whose attention a report shows."""

from typing import Any

import numpy as np

from kerasnli.analysis.breakdown import describe_pair
from kerasnli.analysis.outcomes import Outcomes
from kerasnli.analysis.style import MOST_MARKED

MOST_TOKENS = 40  # In one sentence. The attention table grows with the square of it.
_EASY_PREMISE, _EASY_HYPOTHESIS = (7, 12), (4, 8)  # Tokens: enough for a tree, few enough to read.


def attention_examples(outcomes: Outcomes) -> list[dict[str, Any]] | None:
    """Explains the surest right answer for each of the commonest labels, then the surest error.

    Pairs of a readable length come first, and very long ones never. None without attention.
    """
    if outcomes.explain is None:
        return None
    premise, hypothesis = outcomes.lengths["premise"], outcomes.lengths["hypothesis"]
    awkwardness = abs(premise - premise.clip(*_EASY_PREMISE))
    awkwardness += abs(hypothesis - hypothesis.clip(*_EASY_HYPOTHESIS))
    order = np.lexsort((-outcomes.confidence, awkwardness))
    order = order[np.maximum(premise, hypothesis)[order] <= MOST_TOKENS]
    commonest = np.argsort(-np.bincount(outcomes.labels), kind="stable")[:MOST_MARKED]
    groups = [outcomes.correct & (outcomes.labels == label) for label in sorted(commonest)]
    groups.append(~outcomes.correct)
    chosen = [index for group in groups for index in order[group[order]][:1].tolist()]
    if not chosen:
        return []
    return [
        {
            **describe_pair(outcomes, index),
            "premise_tree": explanation.premise_tree,
            "hypothesis_tree": explanation.hypothesis_tree,
            "premise_phrases": explanation.premise_phrases,
            "hypothesis_phrases": explanation.hypothesis_phrases,
            "weights": explanation.weights.astype(np.float64).round(4).tolist(),
        }
        for index, explanation in zip(chosen, outcomes.explain(chosen), strict=True)
    ]
