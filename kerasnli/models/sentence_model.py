"""The base of the models that encode each sentence alone."""

import tensorflow as tf

from kerasnli.layers import pair_features
from kerasnli.models.pair_model import Match, PairModel, Sentences, both_sides


class SentenceModel(PairModel):
    """Classifies a pair from its two sentence vectors. A subclass writes `encode`."""

    encodes = True

    def encode(self, sentences: Sentences, training: bool = False) -> tf.Tensor:
        """Returns one vector for each sentence."""
        raise NotImplementedError

    def join(self, premise: tf.Tensor, hypothesis: tf.Tensor) -> tf.Tensor:
        """Makes the classifier's input from the two vectors."""
        return pair_features(premise, hypothesis)

    def match(self, premise: Sentences, hypothesis: Sentences, training: bool) -> Match:
        vectors = self.encode(both_sides(premise, hypothesis), training)
        return Match(self.join(*tf.split(vectors, 2)))
