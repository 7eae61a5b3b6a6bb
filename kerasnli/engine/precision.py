"""Casts between float32 and bfloat16. Each adds no op to a model that is all float32."""

import tensorflow as tf


def like(inputs: tf.Tensor, *weights: tf.Tensor) -> list[tf.Tensor]:
    """Weights in the type of the inputs. Keras casts them only inside their layer's own `call`."""
    return [tf.cast(weight, inputs.dtype) for weight in weights]


def widened(values: tf.Tensor) -> tf.Tensor:
    """Makes bfloat16 values float32, for a long sum or a softmax. Other types stay."""
    return tf.cast(values, tf.float32) if values.dtype == tf.bfloat16 else values
