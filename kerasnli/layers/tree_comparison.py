"""Aligning two trees' constituents, comparing them, and composing the comparisons."""

from typing import Any, NamedTuple

import keras
import tensorflow as tf

from kerasnli.engine.affine import affine
from kerasnli.engine.packing import HOST, as_table, items_of, pack
from kerasnli.engine.plans import TreePlan
from kerasnli.engine.precision import widened
from kerasnli.layers import loops
from kerasnli.layers.arguments import check_count
from kerasnli.layers.attention import MASKED_SCORE, Attended, softmax
from kerasnli.layers.encoder import Constituents
from kerasnli.layers.tree_lstm_cell import TreeLSTMCell


class Hints(NamedTuple):
    """What is known of a pair apart from its states."""

    scores: tf.Tensor  # [2 * batch, constituents, constituents]: added to the attention's.
    offsets: tf.Tensor  # [2 * batch, constituents, units]: added to the comparisons.


def other_side(both: tf.Tensor) -> tf.Tensor:
    """Swaps the halves of a batch that holds the premises and then the hypotheses."""
    return tf.concat(tf.split(both, 2)[::-1], axis=0)


@keras.saving.register_keras_serializable("kerasnli")
class TreeComparison(keras.layers.Layer):
    """The inference layers of ESIM's tree variant (Chen et al., 2017).

    Each constituent attends over the other sentence's by dot product, and is compared with what
    it finds. A TreeLSTM composes the comparisons, and each sentence's states are pooled.

    Args:
        units: The width of the comparisons and of the TreeLSTM.

    Call with `both`, the `Constituents` of the premises and then of the hypotheses. It returns
    `Attended`: both sentences' maximum, mean and root [batch, 6 * units], and the weights of the
    hypothesis over the premise.
    """

    def __init__(self, units: int = 128, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units = check_count("units", units)

    def build(self, both_shape: tuple) -> None:
        dtype = self.dtype_policy
        self.compare = keras.layers.Dense(self.units, "relu", dtype=dtype)
        self.compare.build((None, 4 * both_shape[0][-1]))
        self.word_gates = keras.layers.Dense(3 * self.units, dtype=dtype)
        self.word_gates.build((None, self.units))
        self.cell = TreeLSTMCell(self.units, "glorot_uniform", dtype=dtype)
        self.cell.build(inputs_shape=(None, self.units))

    def call(self, both: Constituents) -> Attended:
        both = Constituents(*both)
        return self.align(both, TreePlan.of(both.transitions()))

    def align(self, both: Constituents, trees: TreePlan, hints: Hints | None = None) -> Attended:
        """`call`, where the trees of `both` are already packed."""
        others = other_side(both.states)
        real = tf.cast(both.mask, others.dtype)
        scores = tf.matmul(both.states, others, transpose_b=True)
        if hints:
            scores += hints.scores
        weights = softmax(scores + MASKED_SCORE * (1 - other_side(real))[:, None])

        forest, by_height = trees
        with tf.device(HOST):
            words = forest.words
            by_row = tf.concat([words, forest.phrases], axis=0)
            sentence, position = (tf.gather(f, by_row) for f in (forest.sentence, forest.position))
        own, found = (pack(x, sentence, position) for x in (both.states, weights @ others))
        compared = self._compare(own, found)
        if hints:
            compared += pack(hints.offsets, sentence, position)
        compared = tf.nn.relu(compared)

        of_words = tf.slice(compared, [0, 0], [tf.size(words), self.units])
        # A word has no children, and so no use for forget gates.
        gates = affine([of_words], self.word_gates.kernel, self.word_gates.bias)
        i, o, g = tf.split(gates, 3, axis=1)
        leaves = loops.State(*self.cell.activate(i, None, None, o, g))
        table = loops.run_tree(self.cell, forest, by_height, leaves, as_table(compared)).h

        states, count = widened(items_of(table)), tf.size(forest.root)
        sentence = tf.where(pack(both.mask, sentence, position), sentence, -1)  # Pools no padding.
        pooled = [
            tf.math.unsorted_segment_max(states, sentence, count),
            tf.math.unsorted_segment_mean(states, sentence, count),
            widened(tf.gather(table, forest.root)),
        ]
        features = tf.concat(tf.split(tf.concat(pooled, axis=1), 2), axis=1)
        return Attended(tf.cast(features, table.dtype), tf.split(weights * real[..., None], 2)[1])

    def _compare(self, own: tf.Tensor, found: tf.Tensor) -> tf.Tensor:
        """`self.compare` on the `pair_features` before its ReLU, with the difference folded in."""
        of_own, of_found, of_difference, of_product = tf.split(self.compare.kernel, 4)
        kernel = tf.concat([of_own + of_difference, of_found - of_difference, of_product], axis=0)
        return affine([own, found, own * found], kernel, self.compare.bias)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "units": self.units}
