"""`match-lstm`: the second reference row of Gupta and Desai's table 2."""

import keras

from kerasnli.layers import Constituents, LinearAttention
from kerasnli.models.attention_model import AttentionModel
from kerasnli.models.pair_model import Sentences


@keras.saving.register_keras_serializable("kerasnli")
class MatchLSTM(AttentionModel):
    """Wang and Jiang's word-by-word attention, over one LSTM for both sentences."""

    def create_layers(self) -> None:
        self.encoder = self.new_sequence_encoder()
        self.attention = LinearAttention(self.config.units, self.config.aligned_start)
        self.classifier = self.new_classifier()

    def constituents(self, sentences: Sentences, training: bool) -> Constituents:
        return self.encoder(sentences.ids, training=training)
