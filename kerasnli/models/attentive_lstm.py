"""`lstm-att`: de Lichy, sections 2.2 and 3.4."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from kerasnli.layers import FinalAttention
from kerasnli.models.pair_model import Alignment, Match, PairModel, Sentences

# An aligned start: the words' kernel as a multiple of Glorot's, and the biases of [i; f; o; g].
_WORD_GAIN = 2.0
_ONE_WORD, _SUM_OF_WORDS = (0.0, -2.0, 2.0, 0.0), (-1.5, 5.0, 2.0, 0.0)


@keras.saving.register_keras_serializable("kerasnli")
class AttentiveLSTM(PairModel):
    """The hypothesis's LSTM starts where the premise's ended, and then attends once."""

    explains = True

    def create_layers(self) -> None:
        self.premise_encoder = self.new_sequence_encoder(return_state=True)
        self.hypothesis_encoder = self.new_sequence_encoder()
        self.attention = FinalAttention(self.config.units, self.config.aligned_start)
        self.classifier = self.new_tanh_classifier(side_by_side=False)

    def build(self, input_shape: Any = None) -> None:
        is_new = not self.attention.built
        super().build(input_shape)
        if is_new and self.config.aligned_start:
            with tf.init_scope():
                self._start_aligned()

    def _start_aligned(self) -> None:
        """Puts both LSTMs' states in one space, so that the attention can match them.

        A premise state starts as its own word. The hypothesis adds its words to the last of those.
        """
        units = self.config.units
        cells = zip(self.premise_encoder.cells, self.hypothesis_encoder.cells, strict=True)
        for first, second in cells:
            kernel = tf.pad(_WORD_GAIN * first.kernel[:-units], [[0, units], [0, 0]])
            for cell, biases in ((first, _ONE_WORD), (second, _SUM_OF_WORDS)):
                cell.kernel.assign(kernel)
                cell.bias.assign(np.repeat(biases, units))

    def match(self, premise: Sentences, hypothesis: Sentences, training: bool) -> Match:
        first, state = self.premise_encoder(premise.ids, training=training)
        second = self.hypothesis_encoder(hypothesis.ids, initial_state=state, training=training)
        attended = self.attention(first, second)
        lengths = tf.reduce_sum(tf.cast(second.mask, tf.int32), axis=1, keepdims=True)
        whole = tf.stack([tf.zeros_like(lengths), lengths], axis=-1)
        return Match(attended.state, Alignment(attended.weights, first.spans, whole))
