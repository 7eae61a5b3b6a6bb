"""Adding a bias inside a matrix product, as the kernel's row for a column of ones.

oneDNN fuses a product and a separate bias into one op. That op is slower than the product alone,
and it is compiled anew for each number of rows, which here differs from step to step.
"""

from collections.abc import Sequence

import tensorflow as tf

from kerasnli.engine.precision import like


def with_ones(inputs: Sequence[tf.Tensor]) -> tf.Tensor:
    """Joins [rows, width] matrices side by side, with a column of ones after them."""
    return tf.concat([*inputs, tf.ones([tf.shape(inputs[0])[0], 1], inputs[0].dtype)], axis=1)


def with_bias(kernel: tf.Tensor, bias: tf.Tensor) -> tf.Tensor:
    """Makes the bias the kernel's last row."""
    return tf.concat([kernel, tf.expand_dims(bias, 0)], axis=0)


def affine(inputs: Sequence[tf.Tensor], kernel: tf.Tensor, bias: tf.Tensor) -> tf.Tensor:
    """`concat(inputs) @ kernel + bias`."""
    return with_ones(inputs) @ with_bias(*like(inputs[0], kernel, bias))


def transposed(matrix: tf.Tensor) -> tf.Tensor:
    """A transposed copy. A product that transposes by itself is a fifth to a half slower.

    The axis in front keeps TensorFlow's optimizer from folding the two ops back into that one.
    """
    return tf.squeeze(tf.transpose(matrix[None], [0, 2, 1]), 0)
