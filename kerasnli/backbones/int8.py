"""The backbone's blocks in int8, for scoring on a CPU.

Stock TensorFlow multiplies in int8 quickly only under XLA, which compiles a function anew for each
shape. So all blocks share one function, which takes the weights as arguments, and pairs go through
it in tiles of a few shapes.

A kernel has a scale for each column, and the states have one for each piece. Each pair is padded
to a length that follows from its own. So its answer does not depend on the other pairs.
"""

import functools
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from kerasnli.backbones.attention import MASKED, by_distance, position_buckets
from kerasnli.backbones.frozen import gelu
from kerasnli.storage.architecture import Architecture

# XLA sums fewer than 4,096 scores in another order than more, and rounding to int8 would widen that
# gap between a lone pair and a tile. Six heads have more from a length of 27.
LENGTHS = (28, 32, 40, 48, 64, 80, 96, 128, 160, 192, 224, 256, 384, 512)
_TILE_PIECES = 384
_MOST = 127.0


class _Dense(NamedTuple):
    kernel: tf.Tensor  # int8
    scales: tf.Tensor
    bias: tf.Tensor

    @classmethod
    def of(cls, kernel: np.ndarray, bias: np.ndarray) -> "_Dense":
        scales = np.maximum(np.abs(kernel).max(axis=0), 1e-12) / np.float32(_MOST)
        return cls(*map(tf.constant, (np.round(kernel / scales).astype(np.int8), scales, bias)))

    def __call__(self, states: tf.Tensor) -> tf.Tensor:
        step = tf.maximum(tf.reduce_max(tf.abs(states), axis=1, keepdims=True), 1e-12) / _MOST
        whole = tf.matmul(
            tf.cast(tf.round(states / step), tf.int8), self.kernel, output_type=tf.int32
        )
        return tf.cast(whole, tf.float32) * step * self.scales + self.bias


class _Weights(NamedTuple):
    """A block's."""

    asked: _Dense  # The queries, the keys and the values, side by side.
    mixed: _Dense
    widened: _Dense
    narrowed: _Dense
    norms: tf.Tensor  # [2, 2, width]: each one's gamma and beta.
    positions: tf.Tensor  # [2, heads, 2 * buckets, head width]: their keys, and their queries.

    @classmethod
    def of(cls, block: Any) -> "_Weights":
        own = block.attention
        parts = [(dense.kernel.numpy(), dense.bias.numpy()) for dense in block.denses().values()]
        parts[0] = own.scale * parts[0][0], own.scale * parts[0][1]
        asked = [np.concatenate(halves, axis=-1) for halves in zip(*parts[:3], strict=True)]
        norms = [
            [norm.gamma.numpy(), norm.beta.numpy()]
            for norm in (block.first_norm, block.second_norm)
        ]
        positions = np.stack([own.position_keys.numpy(), own.position_queries.numpy()])
        by_head = positions.reshape(*positions.shape[:2], own.sizes.heads, -1).swapaxes(1, 2)
        denses = (_Dense.of(*part) for part in (asked, *parts[3:]))
        return cls._make([*denses, tf.constant(np.array(norms)), tf.constant(by_head)])


class Int8Blocks:
    """A copy of blocks whose adapters are merged.

    Args:
        taps: After how many blocks the states are kept. The last block's are kept for [CLS].
    """

    def __init__(self, blocks: list[Any], sizes: Architecture, taps: list[int]) -> None:
        self._weights, self._sizes, self._taps = list(map(_Weights.of, blocks)), sizes, taps
        self._lengths = [*(n for n in LENGTHS if n < sizes.max_pieces), sizes.max_pieces]
        specs = tf.nest.map_structure(tf.TensorSpec.from_tensor, self._weights[0])
        states, bias = tf.TensorSpec([None, sizes.width]), tf.TensorSpec([None, None])
        compiled = tf.function(functools.partial(_block, sizes), jit_compile=True, autograph=False)
        self._block = compiled.get_concrete_function(states, bias, specs)

    def __call__(self, states: tf.Tensor, counts: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Maps [batch, length, width] to the taps side by side, and the last state of [CLS]."""
        width, longest = self._sizes.width, tf.shape(states)[1]
        padded = tf.gather(self._lengths, tf.searchsorted(self._lengths, counts))
        order = tf.argsort(padded, stable=True)
        ascending = tf.gather(padded, order)

        def tile(begin: tf.Tensor, number: tf.Tensor, *results: tf.TensorArray) -> tuple:
            length = ascending[begin]
            alike = tf.reduce_sum(tf.cast(ascending[begin:] == length, tf.int32))
            rows = tf.maximum(_TILE_PIECES // length, 1)
            rows = tf.where((alike > 1) & (3 * alike > rows), rows, 1)  # A few go one by one.
            taken = tf.minimum(alike, rows)
            chosen = tf.gather(order, begin + tf.minimum(tf.range(rows), taken - 1))
            mask = tf.sequence_mask(tf.gather(counts, chosen), length)
            given = (
                _with_length(tf.gather(states, chosen), length)
                * tf.cast(mask, tf.float32)[..., None]
            )
            each, bias = [tf.reshape(given, [-1, width])], tf.where(mask, 0.0, MASKED)
            for weights in self._weights:
                each.append(self._block(each[-1], bias, weights))
            taps = tf.concat([each[n] for n in self._taps], axis=1)
            taps = _with_length(tf.reshape(taps, [rows, length, taps.shape[1]])[:taken], longest)
            parts = taps, each[-1][::length][:taken]
            written = (
                array.write(number, part) for array, part in zip(results, parts, strict=True)
            )
            return begin + taken, number + 1, *written

        shapes = [None, None, len(self._taps) * width], [None, width]
        empty = [
            tf.TensorArray(tf.float32, 0, dynamic_size=True, infer_shape=False, element_shape=shape)
            for shape in shapes
        ]
        filled = tf.while_loop(
            lambda begin, *_: begin < tf.size(order), tile, (0, 0, *empty), parallel_iterations=2
        )
        back = tf.math.invert_permutation(order)
        return tf.gather(filled[2].concat(), back), tf.gather(filled[3].concat(), back)

    def compile_all(self) -> None:
        """Compiles each shape now, so that no later call waits for one."""
        for length in self._lengths:
            for rows in {1, max(_TILE_PIECES // length, 1)}:
                self._block(
                    tf.ones([rows * length, self._sizes.width]),
                    tf.zeros([rows, length]),
                    self._weights[0],
                )


def _with_length(states: tf.Tensor, length: tf.Tensor) -> tf.Tensor:
    return tf.pad(
        states[:, :length], [[0, 0], [0, tf.maximum(length - tf.shape(states)[1], 0)], [0, 0]]
    )


def _block(sizes: Architecture, states: tf.Tensor, bias: tf.Tensor, own: _Weights) -> tf.Tensor:
    """`Block`, on a padded tile: `states` [rows * length, width] and `bias` [rows, length]."""
    rows, length = tf.unstack(tf.shape(bias))
    asked = tf.reshape(
        own.asked(states), [rows, length, 3, sizes.heads, sizes.width // sizes.heads]
    )
    queries, keys, values = tf.unstack(tf.transpose(asked, [2, 3, 0, 1, 4]))
    ahead = tf.range(1 - length, length + 1)
    at = [
        tf.gather(table, position_buckets(sizes, distances), axis=1)
        for table, distances in zip(tf.unstack(own.positions), (-ahead, ahead), strict=True)
    ]
    scores = tf.matmul(queries, keys, transpose_b=True) + by_distance(queries, at[0])
    scores += tf.linalg.matrix_transpose(by_distance(keys, at[1])) + bias[:, None]
    mixed = tf.transpose(tf.nn.softmax(scores) @ values, [1, 2, 0, 3])

    def normalised(summed: tf.Tensor, norm: tf.Tensor) -> tf.Tensor:
        mean, variance = tf.nn.moments(summed, [1], keepdims=True)
        return (summed - mean) * tf.math.rsqrt(variance + sizes.epsilon) * norm[0] + norm[1]

    states = normalised(own.mixed(tf.reshape(mixed, [-1, sizes.width])) + states, own.norms[0])
    return normalised(own.narrowed(gelu(own.widened(states))) + states, own.norms[1])
