"""`tree-align`: the library's own model, after ESIM's tree variant (Chen et al., 2017)."""

import keras
import tensorflow as tf

from kerasnli.constants import UNKNOWN_ID
from kerasnli.layers.context_encoder import ContextEncoder
from kerasnli.layers.tree_comparison import TreeComparison
from kerasnli.models.pair_model import (
    Alignment,
    Match,
    PairModel,
    Sentences,
    both_sides,
    stack_padded,
)


@keras.saving.register_keras_serializable("kerasnli")
class TreeAlign(PairModel):
    """Encodes both trees, aligns all their constituents at once, and composes the comparisons."""

    explains = True

    def create_layers(self) -> None:
        config = self.config
        self.encoder = ContextEncoder(
            self.embedding, config.units, config.embedding_dropout, config.share_premises
        )
        self.comparison = TreeComparison(config.units)
        self.classifier = self.new_classifier(batch_norm=False)

    def match(self, premise: Sentences, hypothesis: Sentences, training: bool) -> Match:
        both = self.encoder(*both_sides(premise, hypothesis), training=training)
        hints = span_means(self._word_overlap(premise.ids, hypothesis.ids), both.spans)
        compared = self.comparison(both, tf.stop_gradient(hints))
        return Match(compared.state, Alignment(compared.weights, *tf.split(both.spans, 2)))

    def _word_overlap(self, premise: tf.Tensor, hypothesis: tf.Tensor) -> tf.Tensor:
        """Whether each word is in the other sentence, and its best cosine there, at least 0."""
        first, second = (
            tf.math.l2_normalize(self.embedding(ids), -1) for ids in (premise, hypothesis)
        )
        known = (premise > UNKNOWN_ID)[:, :, None] & (hypothesis > UNKNOWN_ID)[:, None, :]
        same = tf.cast(tf.equal(premise[:, :, None], hypothesis[:, None, :]), first.dtype)
        cosine = tf.nn.relu(tf.matmul(first, second, transpose_b=True))
        # [batch, premise words, hypothesis words, 2] -> [2 * batch, words, 2]
        overlap = tf.stack([same, cosine], axis=-1) * tf.cast(known, first.dtype)[..., None]
        return stack_padded(tf.reduce_max(overlap, axis=2), tf.reduce_max(overlap, axis=1))


def span_means(values: tf.Tensor, spans: tf.Tensor) -> tf.Tensor:
    """Averages [batch, words, features] over spans [batch, constituents, 2]."""
    words = tf.range(tf.shape(values)[1])
    inside = tf.cast((spans[..., :1] <= words) & (words < spans[..., 1:]), values.dtype)
    return inside @ values / tf.maximum(tf.reduce_sum(inside, axis=-1, keepdims=True), 1)
