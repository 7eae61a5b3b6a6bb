"""The base of the models in which every part of the hypothesis attends over the premise."""

from kerasnli.layers import Constituents
from kerasnli.models.pair_model import (
    Alignment,
    Match,
    PairModel,
    Sentences,
    both_sides,
    split_sides,
)


class AttentionModel(PairModel):
    """Classifies the last state of `self.attention`, which runs on top of one encoder."""

    explains = True

    def constituents(self, sentences: Sentences, training: bool) -> Constituents:
        """Runs the encoder."""
        raise NotImplementedError

    def match(self, premise: Sentences, hypothesis: Sentences, training: bool) -> Match:
        first, second = split_sides(self.constituents(both_sides(premise, hypothesis), training))
        attended = self.attention(first, second)
        return Match(attended.state, Alignment(attended.weights, first.spans, second.spans))
