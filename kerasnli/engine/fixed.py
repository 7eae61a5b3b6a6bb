"""What `inplace` does, for a loop that XLA compiles. XLA writes in place by itself.

A `SPARE` index reads as zeros, and a write to it is dropped, as is any outside the table.
"""

from typing import NamedTuple

import tensorflow as tf

from kerasnli.engine.schedule import SPARE, Schedule

own = tf.identity


def get_rows(table: tf.Tensor, index: tf.Tensor) -> tf.Tensor:
    """Reads rows."""
    wanted = tf.reshape(tf.not_equal(index, SPARE), [-1] + [1] * (table.shape.rank - 1))
    return tf.where(wanted, tf.gather(table, index), tf.zeros([], table.dtype))


def set_rows(table: tf.Tensor, index: tf.Tensor, rows: tf.Tensor) -> tf.Tensor:
    """Overwrites distinct rows."""
    return tf.tensor_scatter_nd_update(table, tf.expand_dims(index, 1), rows)


def add_to_rows(table: tf.Tensor, index: tf.Tensor, rows: tf.Tensor) -> tf.Tensor:
    """Adds to rows. An index may repeat."""
    return tf.tensor_scatter_nd_add(table, tf.expand_dims(index, 1), rows)


class Store(NamedTuple):
    """A `tf.TensorArray` as one tensor. Under XLA the real one can lose writes."""

    values: tf.Tensor  # [steps, rows, width]

    def write(self, step: tf.Tensor, value: tf.Tensor) -> "Store":
        """Keeps a step's [rows, width]."""
        return Store(tf.tensor_scatter_nd_update(self.values, [[step]], value[None]))

    def read(self, step: tf.Tensor) -> tf.Tensor:
        """What a step kept."""
        return tf.gather(self.values, step)

    def concat(self) -> tf.Tensor:
        """All steps' rows."""
        return tf.reshape(self.values, [-1, self.values.shape[-1]])


def store(schedule: Schedule, width: int, dtype: tf.DType) -> Store:
    """Room for one [rows, width] tensor for each step."""
    return Store(tf.zeros([schedule.steps(), schedule.width, width], dtype))
