"""`lstm-100`: de Lichy, sections 2.1 and 3.3."""

import keras
import tensorflow as tf

from kerasnli.models.lstm import LSTM


@keras.saving.register_keras_serializable("kerasnli")
class SmallLSTM(LSTM):
    """One LSTM for both sentences. Its two last states go side by side into a tanh MLP."""

    def create_layers(self) -> None:
        self.encoder = self.new_sequence_encoder()
        self.classifier = self.new_tanh_classifier(side_by_side=True)

    def join(self, premise: tf.Tensor, hypothesis: tf.Tensor) -> tf.Tensor:
        return tf.concat([premise, hypothesis], axis=-1)
