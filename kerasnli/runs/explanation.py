"""Attention weights with the text that they belong to."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from kerasnli.config import RunConfig
from kerasnli.data.pipeline import EncodedPairs
from kerasnli.models.parts import Alignment
from kerasnli.text.trees import Tree, format_tree


@dataclass(frozen=True)
class Explanation:
    """What each part of a hypothesis looked at in its premise.

    Attributes:
        premise_tree, hypothesis_tree: Bracketed trees, or plain tokens if the model reads none.
        premise_phrases, hypothesis_phrases: The text of each constituent, in post-order, or of
            each word.
        weights: [hypothesis phrases, premise phrases]. Each row sums to 1.
        unknown_words: Those of the pair that the model has no vector for.
    """

    premise_tree: str
    hypothesis_tree: str
    premise_phrases: list[str]
    hypothesis_phrases: list[str]
    weights: np.ndarray
    unknown_words: list[str] = field(default_factory=list)

    def strongest(self) -> list[tuple[str, str, float]]:
        """Each hypothesis phrase, the premise phrase that it looked at most, and the weight."""
        return [
            (phrase, self.premise_phrases[row.argmax()], float(row.max()))
            for phrase, row in zip(self.hypothesis_phrases, self.weights, strict=True)
        ]

    def to_dict(self) -> dict[str, Any]:
        """The same as plain values."""
        return {**vars(self), "weights": self.weights.tolist()}


def explanations(
    alignment: Alignment, pairs: EncodedPairs, rows: np.ndarray, config: RunConfig
) -> Iterator[Explanation]:
    """Names the phrases in the alignment of a batch that holds these `rows` of the pairs."""
    corpus, uses_trees = pairs.corpus, config.preset.uses_trees

    def written(tree: Tree) -> str:
        return format_tree(*tree) if uses_trees else " ".join(tree.tokens)

    def phrases(tree: Tree, spans: np.ndarray) -> list[str]:
        return [" ".join(tree.tokens[start:end]) for start, end in spans if end]

    arrays = (part.numpy() for part in alignment)
    for row, weights, premise_spans, hypothesis_spans in zip(rows, *arrays, strict=True):
        premise = corpus.sentences.tree(corpus.premise[row])
        hypothesis = corpus.sentences.tree(corpus.hypothesis[row])
        seen, seeing = phrases(premise, premise_spans), phrases(hypothesis, hypothesis_spans)
        weights = weights[: len(seeing), : len(seen)]
        trees = written(premise), written(hypothesis)
        yield Explanation(*trees, seen, seeing, weights, pairs.unknown_words(row))
