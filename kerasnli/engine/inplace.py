"""Writing a table's rows without copying the table.

On a CPU, TensorFlow's tensor scatters cost more than the loops' matrix products. Its in-place
ops cost next to nothing, but they change their argument under everyone who holds it. So a loop
first takes its own copy, with `own`, and from then on uses only each write's result.
"""

import tensorflow as tf

from kerasnli.engine.schedule import Schedule

get_rows = tf.gather


def own(table: tf.Tensor) -> tf.Tensor:
    """Copies a table. The op is stateful, so no two calls or threads ever share its result."""
    return tf.raw_ops.DeepCopy(x=table)


def set_rows(table: tf.Tensor, index: tf.Tensor, rows: tf.Tensor) -> tf.Tensor:
    """Overwrites distinct rows of a table that came from `own`."""
    return tf.raw_ops.InplaceUpdate(x=table, i=index, v=rows)


def add_to_rows(table: tf.Tensor, index: tf.Tensor, rows: tf.Tensor) -> tf.Tensor:
    """Adds to rows of a table that came from `own`. An index may repeat."""
    if has_gpu():  # There InplaceAdd would race on a repeated index, and scatters are fast.
        return tf.tensor_scatter_nd_add(table, tf.expand_dims(index, 1), rows)
    return tf.raw_ops.InplaceAdd(x=table, i=index, v=rows)


def store(schedule: Schedule, width: int, dtype: tf.DType) -> tf.TensorArray:
    """Room for one [rows, width] tensor for each step."""
    shape = {"element_shape": [None, width], "infer_shape": False}
    return tf.TensorArray(dtype, size=schedule.steps(), clear_after_read=False, **shape)


def has_gpu() -> bool:
    """Whether TensorFlow may place ops on a GPU."""
    return bool(tf.config.get_visible_devices("GPU"))
