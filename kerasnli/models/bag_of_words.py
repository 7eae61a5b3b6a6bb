"""`bow`: de Lichy, section 3.2."""

import keras
import tensorflow as tf

from kerasnli.constants import PAD_ID
from kerasnli.layers.packing import build_chain, pack
from kerasnli.models.pair_model import Sentences
from kerasnli.models.sentence_model import SentenceModel


@keras.saving.register_keras_serializable("kerasnli")
class BagOfWords(SentenceModel):
    """The means of the two sentences' word vectors, side by side, into a tanh MLP."""

    def create_layers(self) -> None:
        self.word_dropout = keras.layers.Dropout(self.config.embedding_dropout)
        self.classifier = self.new_tanh_classifier(side_by_side=True)

    def encode(self, sentences: Sentences, training: bool = False) -> tf.Tensor:
        chain = build_chain(tf.not_equal(sentences.ids, PAD_ID))
        vectors = self.embedding(pack(sentences.ids, chain.sentence, chain.position))
        vectors = self.word_dropout(vectors, training=training)
        return tf.math.unsorted_segment_mean(vectors, chain.sentence, tf.size(chain.last))

    def join(self, premise: tf.Tensor, hypothesis: tf.Tensor) -> tf.Tensor:
        return tf.concat([premise, hypothesis], axis=-1)
