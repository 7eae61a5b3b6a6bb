"""A TreeLSTM that chooses its own trees."""

import functools
from typing import Any, NamedTuple

import keras
import tensorflow as tf

from kerasnli.constants import PAD, REDUCE, SHIFT
from kerasnli.engine.packing import as_table, build_chain, pack
from kerasnli.engine.plans import Sentences
from kerasnli.engine.precision import like, widened
from kerasnli.layers.attention import MASKED_SCORE
from kerasnli.layers.tree_encoder import TreeEncoder
from kerasnli.layers.tree_lstm_cell import TreeLSTMCell


class LatentTrees(NamedTuple):
    """Sentences' vectors, and the trees along which they were made."""

    root: tf.Tensor  # [batch, units]
    transitions: tf.Tensor  # [batch, 2 * words - 1]


class LatentTreeEncoder(TreeEncoder):
    """Builds each sentence's tree as it encodes it (Choi, Yoo and Lee, 2018).

    A sentence starts as a row of words. Each step composes every two neighbours, scores each such
    parent by its product with a `query`, and keeps the best in place of its children:

        a  b  c  d   ->   a  (b c)  d   ->   a  ((b c) d)   ->   (a ((b c) d))

    In training the choice is drawn with Gumbel noise, and has the gradient of its softmax. Words
    are encoded as in `TreeEncoder`, which also documents the arguments. The work grows with the
    square of a sentence's length.

    Call with `ids` [batch, words], padded on the right with 0.
    """

    def __init__(self, embedding: keras.layers.Layer, units: int = 300, **kwargs: Any) -> None:
        super().__init__(embedding, units, **{**kwargs, "tracker_units": 0, "num_layers": 1})
        self.seed_generator = keras.random.SeedGenerator()

    def build(self, ids_shape: Any = None) -> None:  # type: ignore[override]
        super().build()
        start = keras.initializers.RandomNormal(stddev=0.01)
        self.query = self.add_weight((self.units,), start, name="query")

    def call(self, ids: tf.Tensor, training: bool = False) -> LatentTrees:  # type: ignore[override]
        return self.compose(Sentences(ids, None, self.share_repeats), training)

    def noise(self, rows: tf.Tensor, width: tf.Tensor) -> tf.Tensor:
        """Gumbel noise for each step, sentence and place."""
        even = keras.random.uniform([width, rows, width], 1e-9, 1.0, "float32", self.seed_generator)
        return -tf.math.log(-tf.math.log(even))

    def compose(self, sentences: Sentences, training: bool = False) -> LatentTrees:
        """`call`, for a batch that is already packed."""
        words, index = self._encode_words(sentences, training)
        table = as_table(tf.concat(words.take(index), axis=1))
        weights = like(table, self.cells[0].kernel, self.cells[0].bias, self.query)
        counts = tf.reduce_sum(tf.cast(sentences.mask, tf.int32), axis=1)
        rows, width = tf.unstack(tf.shape(sentences.mask))
        noise, place = self.noise(rows, width) if training else None, tf.range(width)

        def merge(step: tf.Tensor, table: tf.Tensor, root: tf.Tensor, *trees: tf.Tensor) -> tuple:
            nodes = tf.sequence_mask(counts - step, width)
            once = functools.partial(_merged, nodes, None if noise is None else noise[step])
            # To keep each step's gates for the gradient would take many times the memory.
            table, done, chosen = (tf.recompute_grad(once) if training else once)(table, *weights)
            # `ends` has the last word of each node, and `closed` how many phrases end at a word.
            ends, closed = trees
            chosen = tf.cast(chosen, tf.int32)
            ends = tf.where(tf.cumsum(chosen, axis=1) > 0, tf.roll(ends, -1, axis=1), ends)
            end = tf.reduce_sum(chosen * (ends + 1), axis=1, keepdims=True) - 1
            return step + 1, table, root + done, ends, closed + tf.cast(place == end, tf.int32)

        root = tf.gather(table, tf.where(counts == 1, sentences.chain.last, 0))
        closed = tf.zeros([rows, width], tf.int32)
        start = tf.constant(0), table, root, closed + place, closed
        _, _, root, _, closed = tf.while_loop(
            lambda step, *_: step + 1 < tf.reduce_max(counts),
            merge,
            start,
            shape_invariants=(tf.TensorShape([]), *map(_of_any_rows, start[1:])),
            maximum_iterations=width,
        )
        found = root[:, : self.units], _transitions(closed, counts)
        return LatentTrees(*(tf.gather(part, sentences.distinct.copy_of) for part in found))


def _of_any_rows(values: tf.Tensor) -> tf.TensorShape:
    return tf.TensorShape([None, values.shape[1] if values.dtype.is_floating else None])


def _merged(
    nodes: tf.Tensor,
    noise: tf.Tensor | None,
    table: tf.Tensor,
    kernel: tf.Tensor,
    bias: tf.Tensor,
    query: tf.Tensor,
) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """One step, on a table of the [h; c] of the nodes that the mask `nodes` [batch, words] has.

    Returns the next table, the roots of the sentences that it finished, and its choice as a mask.
    The next table has a row for each two neighbours, so a finished sentence leaves it a step later.
    """
    mask = tf.pad(nodes[:, 1:], [[0, 0], [0, 1]])
    pairs, grid = build_chain(mask), build_chain(nodes).grid

    def packed(values: tf.Tensor) -> tf.Tensor:
        return pack(values, pairs.sentence, pairs.position)

    left, right = (tf.gather(table, packed(tf.roll(grid, -n, axis=1))) for n in (0, 1))
    (h_left, c_left), (h_right, c_right) = (tf.split(side, 2, axis=1) for side in (left, right))
    gates = tf.split(tf.concat([h_left, h_right], axis=1) @ kernel + bias, TreeLSTMCell.GATES, 1)
    h, c = TreeLSTMCell.activate(*[*gates, c_left, c_right])

    scores = widened(tf.gather(as_table(h @ query[:, None]), pairs.grid)[..., 0])
    scores = tf.where(
        mask, scores if noise is None else scores + tf.cast(noise, scores.dtype), MASKED_SCORE
    )
    chosen = tf.one_hot(tf.argmax(scores, axis=1), tf.shape(mask)[1], dtype=scores.dtype)
    chosen *= tf.cast(mask, scores.dtype)
    soft = tf.nn.softmax(scores)
    choice = chosen + (soft - tf.stop_gradient(soft))
    shares = 1 - tf.cumsum(choice, axis=1), choice, tf.cumsum(choice, axis=1, exclusive=True)
    parts = zip(shares, (left, tf.concat([h, c], axis=1), right), strict=True)
    table = as_table(tf.add_n([tf.cast(packed(s), h.dtype)[:, None] * part for s, part in parts]))
    is_last = tf.reduce_sum(tf.cast(mask, tf.int32), axis=1) == 1
    return table, tf.gather(table, tf.where(is_last, pairs.last, 0)), chosen


def _transitions(closed: tf.Tensor, counts: tf.Tensor) -> tf.Tensor:
    """Shifts each word, and then reduces as often as `closed` [batch, words] says."""
    width = tf.shape(closed)[1]
    shifts, step = tf.range(width) + tf.cumsum(closed, 1, exclusive=True), tf.range(2 * width - 1)
    kind = tf.where(tf.reduce_any(shifts[:, :, None] == step, axis=1), SHIFT, REDUCE)
    return tf.where(step < 2 * counts[:, None] - 1, kind, PAD)
