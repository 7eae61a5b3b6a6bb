"""`lstm`: the first reference row of Gupta and Desai's table 2."""

import keras
import tensorflow as tf

from kerasnli.models.pair_model import Sentences
from kerasnli.models.sentence_model import SentenceModel


@keras.saving.register_keras_serializable("kerasnli")
class LSTM(SentenceModel):
    """One LSTM for both sentences, under SPINN's pair features and MLP."""

    def create_layers(self) -> None:
        self.encoder = self.new_sequence_encoder()
        self.classifier = self.new_classifier()

    def encode(self, sentences: Sentences, training: bool = False) -> tf.Tensor:
        return self.encoder(sentences.ids, training=training).root
