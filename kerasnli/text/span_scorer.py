"""The parser's network: from a sentence's words to a score for each of its spans."""

from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf

WORD_DIM = 64
_SPELLING_DIM = 32
_SPELLING_BUCKETS = 2048
_UNITS = 128
_LAYERS = 2
_DROPOUT = 0.25


def spelling_ids(tokens: tf.Tensor, keys: tf.Tensor) -> tf.Tensor:
    """Hashes each token's shape ("Xx", "0-x") and last 2 and 3 characters: [tokens, 3].

    Args:
        tokens: string [tokens], as written.
        keys: The same tokens, folded.
    """
    shape = tokens
    for characters, mark in ((r"[\p{Ll}\p{Lo}]+", "x"), (r"\p{Lu}+", "X"), (r"\pN+", "0")):
        shape = tf.strings.regex_replace(shape, characters, mark)
    features = [
        " " + shape,
        tf.strings.regex_replace(keys, r"^.*(..)$", r"\1"),
        tf.strings.regex_replace(keys, r"^.*(...)$", r"\1") + " ",
    ]
    buckets = tf.strings.to_hash_bucket_fast(tf.stack(features, axis=1), _SPELLING_BUCKETS)
    return tf.cast(buckets, tf.int32)


class SpanScorer(keras.layers.Layer):
    """Two BiLSTM layers, and a biaffine score for each pair of gaps between tokens.

    Call arguments:
        words: float32 [batch, n, WORD_DIM], padded on the right.
        spellings: int32 [batch, n, 3], from `spelling_ids`.
        lengths: int32 [batch].

    Returns:
        float32 [batch, n + 1, n + 1]: at `[row, i, j]`, the log odds that tokens i to j - 1 are
        a constituent.
    """

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**{**kwargs, "dtype": "float32"})
        options = {"return_sequences": True, "use_cudnn": False, "dtype": "float32"}
        self.forwards = [keras.layers.LSTM(_UNITS, **options) for _ in range(_LAYERS)]
        self.backwards = [keras.layers.LSTM(_UNITS, **options) for _ in range(_LAYERS)]
        self.ends = keras.layers.Dense(2 * _UNITS, activation="leaky_relu", dtype="float32")
        self.dropout = keras.layers.Dropout(_DROPOUT, dtype="float32")
        self._fused: Callable[[keras.layers.LSTM], Any] = _fused
        self.build()

    def build(self, *_: Any) -> None:
        """Makes the weights, whose shapes do not depend on the input."""
        width = WORD_DIM + _SPELLING_DIM
        self.spelling = self.add_weight(
            (_SPELLING_BUCKETS, _SPELLING_DIM), "zeros", name="spelling"
        )
        self.boundaries = self.add_weight((2, width), "random_normal", name="boundaries")
        self.biaffine = self.add_weight((_UNITS + 1, _UNITS + 1), "zeros", name="biaffine")
        for forward, backward in zip(self.forwards, self.backwards, strict=True):
            forward.build((None, None, width))
            backward.build((None, None, width))
            width = 2 * _UNITS
        self.ends.build((None, None, width))

    def fix_weights(self) -> None:
        """Lays the LSTMs' weights out once, and not in each call. They must not change after it."""
        layers = (*self.forwards, *self.backwards)
        with tf.init_scope(), tf.device("CPU"):
            laid_out = {
                id(lstm): [tf.Variable(part, False) for part in _fused(lstm)] for lstm in layers
            }
        self._fused = lambda lstm: laid_out[id(lstm)]

    def call(
        self, words: tf.Tensor, spellings: tf.Tensor, lengths: tf.Tensor, training: bool = False
    ) -> tf.Tensor:
        """Scores every span."""
        spelt = tf.reduce_sum(tf.gather(self.spelling, spellings), axis=2)
        states = self.dropout(tf.concat([words, spelt], axis=2), training=training)

        # A start and an end mark around each sentence: [batch, n + 2, width].
        states = tf.pad(states, [[0, 0], [1, 1], [0, 0]])
        position = tf.range(tf.shape(states)[1])[None, :, None]
        states = tf.where(position == 0, self.boundaries[0], states)
        states = tf.where(position == lengths[:, None, None] + 1, self.boundaries[1], states)

        # Reversing within each length keeps padding last, where it affects nothing: no mask.
        def reverse(values: tf.Tensor) -> tf.Tensor:
            return tf.reverse_sequence(values, lengths + 2, seq_axis=1, batch_axis=0)

        for forward, backward in zip(self.forwards, self.backwards, strict=True):
            behind = reverse(_read(reverse(states), *self._fused(backward)))
            states = tf.concat([_read(states, *self._fused(forward)), behind], 2)
            states = self.dropout(states, training=training)

        # A gap is the forward state before it and the backward state after it.
        gaps = tf.concat([states[:, :-1, :_UNITS], states[:, 1:, _UNITS:]], axis=2)
        as_start, as_end = (
            tf.pad(half, [[0, 0], [0, 0], [0, 1]], constant_values=1.0)
            for half in tf.split(self.ends(gaps), 2, axis=2)
        )
        return tf.matmul(tf.matmul(as_start, self.biaffine), as_end, transpose_b=True)


def _read(inputs: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor) -> tf.Tensor:
    """What an LSTM gives for [batch, n, width], by one op in place of a loop of small ones."""
    by_step = tf.transpose(inputs, [1, 0, 2])
    start, no_peephole = tf.zeros([tf.shape(inputs)[0], _UNITS]), tf.zeros([_UNITS])
    # Version 2 has Keras's order of gates, but TensorFlow gives it the gradient of version 1.
    states = tf.raw_ops.BlockLSTM(
        seq_len_max=tf.shape(inputs, tf.int64)[1],
        x=by_step,
        w=kernel,
        b=bias,
        forget_bias=0.0,
        cell_clip=-1.0,
        **dict.fromkeys(("cs_prev", "h_prev"), start),
        **dict.fromkeys(("wci", "wcf", "wco"), no_peephole),
    )
    return tf.transpose(states.h, [1, 0, 2])


def _fused(lstm: keras.layers.LSTM) -> tuple[tf.Tensor, tf.Tensor]:
    cell = lstm.cell
    kernel = tf.concat([cell.kernel, cell.recurrent_kernel], axis=0)
    return _reordered(kernel), _reordered(cell.bias)


def _reordered(gates: tf.Tensor) -> tf.Tensor:
    i, f, c, o = tf.split(gates, 4, axis=-1)
    return tf.concat([i, c, f, o], axis=-1)
