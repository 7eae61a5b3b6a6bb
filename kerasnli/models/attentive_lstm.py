"""`lstm-att`: de Lichy, sections 2.2 and 3.4."""

import keras
import tensorflow as tf

from kerasnli.layers import FinalAttention
from kerasnli.models.pair_model import Alignment, Match, PairModel, Sentences


@keras.saving.register_keras_serializable("kerasnli")
class AttentiveLSTM(PairModel):
    """The hypothesis's LSTM starts where the premise's ended, and then attends once."""

    explains = True

    def create_layers(self) -> None:
        self.premise_encoder = self.new_sequence_encoder(return_state=True)
        self.hypothesis_encoder = self.new_sequence_encoder()
        self.attention = FinalAttention(self.config.units, self.config.aligned_start)
        self.classifier = self.new_tanh_classifier(side_by_side=False)

    def match(self, premise: Sentences, hypothesis: Sentences, training: bool) -> Match:
        first, state = self.premise_encoder(premise.ids, training=training)
        second = self.hypothesis_encoder(hypothesis.ids, initial_state=state, training=training)
        attended = self.attention(first, second)
        lengths = tf.reduce_sum(tf.cast(second.mask, tf.int32), axis=1, keepdims=True)
        whole = tf.stack([tf.zeros_like(lengths), lengths], axis=-1)
        return Match(attended.state, Alignment(attended.weights, first.spans, whole))
