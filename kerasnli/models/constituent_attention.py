"""`linear-att` and `tree-att`: Gupta and Desai, section 4.3."""

import keras

from kerasnli.layers import Constituents, LinearAttention, TreeAttention
from kerasnli.models.attention_model import AttentionModel
from kerasnli.models.pair_model import Sentences


@keras.saving.register_keras_serializable("kerasnli")
class LinearAtt(AttentionModel):
    """Attention between constituents, accumulated by an LSTM in post-order."""

    attention_class: type = LinearAttention

    def create_layers(self) -> None:
        self.encoder = self.new_tree_encoder()
        self.attention = self.attention_class(self.config.units, self.config.aligned_start)
        self.classifier = self.new_classifier()

    def constituents(self, sentences: Sentences, training: bool) -> Constituents:
        return self.encoder(sentences.ids, sentences.transitions, training=training)


@keras.saving.register_keras_serializable("kerasnli")
class TreeAtt(LinearAtt):
    """Attention between constituents, accumulated by a TreeLSTM up the hypothesis's tree."""

    attention_class = TreeAttention
