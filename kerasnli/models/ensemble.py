"""Several copies of one preset, trained side by side, that answer together."""

from typing import Any

import keras
import tensorflow as tf

from kerasnli.models.catalogue import model_class
from kerasnli.models.pair_model import Match, PairModel, Sentences


@keras.saving.register_keras_serializable("kerasnli")
class Ensemble(PairModel):
    """Averages the probabilities of `config.members` models, which share only their word vectors.

    The members see the same batches, and differ in their first weights and their dropout masks.
    Their features and sentence vectors stand side by side, and their attention is averaged.
    """

    def create_layers(self) -> None:
        kind, alone = model_class(self.config.model), self.config.replace(members=1)
        self.encodes, self.explains = kind.encodes, kind.explains
        self.members = [
            kind(alone, self.vocabulary_size, self.vector_width, embedding=self.embedding)
            for _ in range(self.config.members)
        ]

    def build(self, input_shape: Any = None) -> None:
        for member in self.members:
            member.build()

    def encode(self, sentences: Sentences, training: bool = False) -> tf.Tensor:
        """Returns one vector for each sentence, if the members do."""
        return tf.concat([member.encode(sentences, training) for member in self.members], axis=1)

    def match(self, premise: Sentences, hypothesis: Sentences, training: bool) -> Match:
        matches = [member.match(premise, hypothesis, training) for member in self.members]
        alignments = [match.alignment for match in matches if match.alignment is not None]
        features = tf.concat([match.features for match in matches], axis=1)
        if not alignments:
            return Match(features)
        weights = _mean([alignment.weights for alignment in alignments])
        return Match(features, alignments[0]._replace(weights=weights))

    def classifier(self, features: tf.Tensor, training: bool = False) -> tf.Tensor:
        """Gives each member its own features, and averages what they say."""
        each = zip(self.members, tf.split(features, len(self.members), axis=1), strict=True)
        votes = [member.classifier(own, training=training) for member, own in each]
        probabilities = _mean(votes)
        probabilities.votes = votes  # For `compute_loss`, which Keras hands only this tensor.
        return probabilities

    def compute_loss(
        self,
        x: Any = None,
        y: Any = None,
        y_pred: Any = None,
        sample_weight: Any = None,
        training: bool = True,
    ) -> tf.Tensor:
        # Each member learns from its own answer. On the mean's loss they would grow into one model.
        votes = getattr(y_pred, "votes", [y_pred]) if training else [y_pred]
        loss = super().compute_loss
        return _mean([loss(x, y, vote, sample_weight, training) for vote in votes])


def _mean(tensors: list[tf.Tensor]) -> tf.Tensor:
    return tf.add_n(tensors) / len(tensors)
