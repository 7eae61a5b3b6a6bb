"""Several copies of one preset, trained side by side, that answer together."""

import threading

import keras
import tensorflow as tf

from kerasnli.data.batches import Batch
from kerasnli.engine.plans import Sentences
from kerasnli.models.base import PairTask
from kerasnli.models.pair_model import model_class
from kerasnli.models.parts import Match, PackedPairs


@keras.saving.register_keras_serializable("kerasnli")
class Ensemble(PairTask):
    """Averages the probabilities of `config.members` models, which share leaves and packing.

    The members see the same batches, and differ in their first weights and their dropout masks.
    Their features and sentence vectors stand side by side, and their attention is averaged.
    Each learns from its own answer: on the mean's loss they would grow into one model.
    """

    def assemble(self) -> None:
        kind, alone = model_class(self.config.preset.stored_as), self.config.replace(members=1)
        self.members = [
            kind(alone, self.vocabulary_size, self.vector_width, self.backbone or self.embedding)
            for _ in range(self.config.members)
        ]
        self.encodes = self.members[0].encodes
        self._latest = threading.local()  # Each device has a thread.

    def match_packed(self, pairs: PackedPairs, training: bool) -> Match:
        matches = [member.match_packed(pairs, training) for member in self.members]
        features = tf.concat([match.features for match in matches], axis=1)
        alignments = [match.alignment for match in matches if match.alignment is not None]
        if not alignments:
            return Match(features)
        weights = _mean([alignment.weights for alignment in alignments])
        faults = None if matches[0].faults is None else _mean([match.faults for match in matches])
        return Match(features, alignments[0]._replace(weights=weights), faults)

    def encode_packed(self, sentences: Sentences) -> tf.Tensor:
        return tf.concat([member.encode_packed(sentences) for member in self.members], axis=1)

    def classify(self, features: tf.Tensor, training: bool = False) -> tf.Tensor:
        votes = self._each_says(features, training)
        self._latest.answer, self._latest.votes = _mean(votes), votes
        return self._latest.answer

    def votes(self, inputs: Batch | None, answer: tf.Tensor) -> list[tf.Tensor]:
        """Runs the members on `inputs`, unless `answer` is the very tensor that they just made."""
        if answer is getattr(self._latest, "answer", None):
            return self._latest.votes
        if inputs is None:
            raise ValueError(
                "An ensemble's loss needs each member's answer, and `y_pred` holds only their "
                "mean. Pass the batch too: `model.compute_loss(x, y, y_pred)`."
            )
        return self._each_says(self.match(inputs, training=True).features, training=True)

    def _each_says(self, features: tf.Tensor, training: bool) -> list[tf.Tensor]:
        each = zip(self.members, tf.split(features, len(self.members), axis=1), strict=True)
        return [member.classify(own, training) for member, own in each]


def _mean(tensors: list[tf.Tensor]) -> tf.Tensor:
    return tf.add_n(tensors) / len(tensors)
