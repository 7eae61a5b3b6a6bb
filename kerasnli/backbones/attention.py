"""DeBERTa's attention, which knows only relative positions.

A query at i scores a key at j by three products:

    query(i) . key(j)  +  query(i) . position key(i - j)  +  position query(i - j) . key(j)
"""

import functools
from collections.abc import Iterator
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from kerasnli.backbones.frozen import Frozen, FrozenDense
from kerasnli.engine.packing import fixed_shapes
from kerasnli.storage.architecture import Architecture

MASKED = -1e9
_ROUND = 32
_TERMS = 3  # Of a score. Their sum is scaled as one product of three times the width would be.


class Grid(NamedTuple):
    """How a flat list of pieces lies in a padded batch. Only attention sees the padding."""

    piece_at: tf.Tensor  # [batch, length]: an index into the list. Padding has any.
    place_of: tf.Tensor  # [pieces]: an index into the flattened grid.
    bias: tf.Tensor  # [batch, length]: 0, or `MASKED` for padding.

    @classmethod
    def of(cls, mask: tf.Tensor, dtype: str) -> "Grid":
        """Lists the real pieces. Under XLA it lists all, so that no shape depends on a value."""
        bias = tf.cast(tf.where(mask, 0.0, MASKED), dtype)
        if fixed_shapes():
            places = tf.range(tf.size(mask))
            return cls(tf.reshape(places, tf.shape(mask)), places, bias)
        flags = tf.reshape(tf.cast(mask, tf.int32), [-1])
        piece_at = tf.reshape(tf.cumsum(flags) - 1, tf.shape(mask))
        places = tf.cast(tf.where(flags)[:, 0], tf.int32)
        # oneDNN compiles a product for each number of rows, so a long list is rounded up.
        spare = tf.where(tf.size(places) > 16 * _ROUND, -tf.size(places) % _ROUND, 0)
        return cls(piece_at, tf.pad(places, [[0, spare]]), bias)


class DisentangledAttention(Frozen, keras.layers.Layer):
    """Mixes the pieces of each row.

    Args:
        rank: Of the adapters, or 0 for none.
        only_first: Whether only each row's first piece attends.

    Call with `states` [pieces, width], their `grid`, and the `positions`' vectors
    [2 * buckets, width]. It returns [pieces, width], or [batch, width] with `only_first`.
    """

    def __init__(self, sizes: Architecture, rank: int, only_first: bool, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.sizes, self.only_first, width = sizes, only_first, sizes.width
        self.query, self.key, self.value, self.mixed = (
            FrozenDense(width, width, rank, **kwargs) for _ in range(4)
        )
        self.position_keys, self.position_queries = (
            self.add_weight(shape=(2 * sizes.buckets, width)) for _ in range(2)
        )
        self.scale = (_TERMS * width / sizes.heads) ** -0.5
        self.built = True

    def project(self, positions: tf.Tensor) -> None:
        """Projects all positions once, for as long as the kernels stay as they are."""
        self.position_keys.assign(self.key(positions))
        self.position_queries.assign(self.scale * self.query(positions))

    def call(self, states: tf.Tensor, grid: Grid, positions: tf.Tensor) -> tf.Tensor:
        heads, head_width = self.sizes.heads, self.sizes.width // self.sizes.heads
        rows, length = tf.unstack(tf.shape(grid.piece_at))

        keys = self._by_head(self.key(states), grid.piece_at)
        values = self._by_head(self.value(states), grid.piece_at)
        if self.only_first:
            states, place_of = tf.gather(states, grid.piece_at[:, 0]), tf.range(rows)
            queries = self._by_head(self.scale * self.query(states), place_of[:, None])
            at = self._at(positions, -tf.range(length), -tf.range(length))
            scores = tf.matmul(queries, keys + next(at)[:, None], transpose_b=True)
            scores += tf.reduce_sum(keys * next(at)[:, None], axis=-1)[:, :, None]
        else:
            queries = self._by_head(self.scale * self.query(states), grid.piece_at)
            ahead, place_of = tf.range(1 - length, length + 1), grid.place_of
            at = self._at(positions, -ahead, ahead)
            terms = [tf.matmul(queries, keys, transpose_b=True), by_distance(queries, next(at))]
            scores = tf.add_n([*terms, tf.linalg.matrix_transpose(by_distance(keys, next(at)))])
        mixed = tf.nn.softmax(scores + grid.bias[:, None]) @ values
        places = place_of[:, None] + tf.range(heads) * (rows * tf.shape(mixed)[2])
        mixed = tf.gather(tf.reshape(mixed, [-1, head_width]), places)
        return self.mixed(tf.reshape(mixed, [-1, self.sizes.width]))

    def _at(self, positions: tf.Tensor, *distances: tf.Tensor) -> Iterator[tf.Tensor]:
        """The position keys at some distances, then the queries at others: [heads, n, width]."""
        indices = [position_buckets(self.sizes, each) for each in distances]
        tables = self.position_keys, self.position_queries
        if self.query.is_adapting:
            keys, queries = (tf.gather(positions, index) for index in indices)
            tables = self.key(keys), self.scale * self.query(queries)
            indices = [tf.range(tf.size(index)) for index in indices]
        return map(self._by_head, tables, indices)

    def _by_head(self, flat: tf.Tensor, index: tf.Tensor) -> tf.Tensor:
        """[rows, width], [...] -> [heads, ..., head width]. A transpose costs more to start."""
        heads = self.sizes.heads
        places = index * heads + tf.reshape(tf.range(heads), [-1] + [1] * index.shape.rank)
        return tf.gather(tf.reshape(flat, [-1, self.sizes.width // heads]), places)


def by_distance(states: tf.Tensor, positions: tf.Tensor) -> tf.Tensor:
    """Multiplies the state at i by the position `j - i + length - 1`, for each i and j.

    Each state meets all `2 * length` positions in one product. Read again in rows that are one
    shorter, its result has each row shifted one further than the last, which needs no gather.
    """
    # [heads, batch, length, width], [heads, 2 * length, width] -> [heads, batch, length, length]
    heads, rows, length, _ = tf.unstack(tf.shape(states))
    flat = tf.reshape(states, [heads, -1, states.shape[-1]])
    products = tf.reshape(tf.matmul(flat, positions, transpose_b=True), [heads * rows, -1])
    shifted = tf.slice(products, [0, length - 1], [-1, length * (2 * length - 1)])
    wanted = tf.slice(tf.reshape(shifted, [-1, 2 * length - 1]), [0, 0], [-1, length])
    return tf.reshape(wanted, [heads, rows, length, length])


def position_buckets(sizes: Architecture, distances: tf.Tensor) -> tf.Tensor:
    """The position that stands for each distance."""
    most = sizes.max_pieces
    return tf.gather(_buckets(sizes), tf.clip_by_value(distances, -most, most) + most)


@functools.cache
def _buckets(sizes: Architecture) -> np.ndarray:
    """The position that stands for each distance from `-max_pieces` to `max_pieces`.

    Near distances have one each, and far ones share them on a logarithmic scale.
    """
    distance, near = np.arange(-sizes.max_pieces, sizes.max_pieces + 1), sizes.buckets // 2
    share = np.log(np.maximum(abs(distance), near) / near) / np.log((sizes.max_distance - 1) / near)
    far = np.sign(distance) * (near + np.ceil(share * (near - 1)))
    bucket = np.where(abs(distance) <= near, distance, far) + sizes.buckets
    return np.clip(bucket, 0, 2 * sizes.buckets - 1).astype(np.int32)
