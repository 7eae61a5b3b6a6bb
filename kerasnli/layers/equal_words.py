"""Telling a matcher which words of two sentences are the very same."""

from typing import Any

import keras
import tensorflow as tf

from kerasnli.constants import UNKNOWN_ID
from kerasnli.engine.packing import HOST
from kerasnli.layers.tree_comparison import Hints, other_side

_GAIN = 3.0  # On an attention score, at the start.


class EqualWords(keras.layers.Layer):
    """Makes `Hints` from word ids, which tell apart what vectors hardly do: "1984" and "1991".

    A word attends more to its equals. A constituent's comparison learns whether the other sentence
    lacks any of its words, what share of them, and whether it has each two neighbours side by side.

    Args:
        units: The width of the comparisons.

    Call with `ids` [2 * batch, words], of the premises and then the hypotheses, and the `spans` of
    their constituents.
    """

    def __init__(self, units: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units = units

    def build(self, ids_shape: Any = None) -> None:
        self.gain = self.add_weight((), keras.initializers.Constant(_GAIN))
        self.kernel = self.add_weight((4, self.units), keras.initializers.RandomNormal(stddev=0.3))

    def call(self, ids: tf.Tensor, spans: tf.Tensor) -> Hints:
        with tf.device(HOST):
            start, end = spans[..., 0], spans[..., 1]
            # Without hashed ids all unknown words have one, and nothing says that they are equal.
            equal = (ids[:, :, None] == other_side(ids)[:, None]) & (ids > UNKNOWN_ID)[:, :, None]
            lacking = ~tf.reduce_any(equal, axis=2)
            parted = ~tf.reduce_any(equal[:, :-1, :-1] & equal[:, 1:, 1:], axis=2)
            missing = _count(lacking, start, end)
            breaks = _count(parted, start, tf.maximum(end - 1, start))
            counts = tf.stack([missing, breaks, tf.maximum(end - start, 1)])

            word = tf.where(end - start == 1, tf.gather(ids, start, batch_dims=1), 0)
            same = (word[:, :, None] == other_side(word)[:, None]) & (word > UNKNOWN_ID)[:, :, None]
        missing, breaks, size = tf.unstack(tf.cast(counts, tf.float32))
        facts = [tf.sign(missing), missing / size, tf.sign(breaks), breaks / size]
        dtype = self.compute_dtype
        offsets = tf.tensordot(tf.cast(tf.stack(facts, axis=-1), dtype), self.kernel, 1)
        return Hints(self.gain * tf.cast(same, dtype), offsets)


def _count(marks: tf.Tensor, start: tf.Tensor, end: tf.Tensor) -> tf.Tensor:
    """How many of a row's marks lie in each span."""
    sums = tf.pad(tf.cumsum(tf.cast(marks, tf.int32), axis=1), [[0, 0], [1, 0]])
    return tf.gather(sums, end, batch_dims=1) - tf.gather(sums, start, batch_dims=1)
