"""`tree`, `spinn` and `deep-tree`: Gupta and Desai, sections 4.1, 4.2 and 4.4."""

import keras
import tensorflow as tf

from kerasnli.models.pair_model import Sentences
from kerasnli.models.sentence_model import SentenceModel


@keras.saving.register_keras_serializable("kerasnli")
class SPINN(SentenceModel):
    """One stack TreeLSTM for both sentences. The roots' pair features go into the MLP."""

    def create_layers(self) -> None:
        self.encoder = self.new_tree_encoder()
        self.classifier = self.new_classifier()

    def encode(self, sentences: Sentences, training: bool = False) -> tf.Tensor:
        return self.encoder(sentences.ids, sentences.transitions, training=training).root
