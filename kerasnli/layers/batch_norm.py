"""Batch normalisation over weighted rows, synchronised across devices."""

from typing import Any

import keras
import tensorflow as tf


def sum_over_devices(value: tf.Tensor) -> tf.Tensor:
    """Adds up a value over the replicas of a `tf.distribute` strategy, if there are several."""
    context = tf.distribute.get_replica_context()
    if context is None or context.num_replicas_in_sync == 1:
        return value
    return context.all_reduce(tf.distribute.ReduceOp.SUM, value)


@keras.saving.register_keras_serializable("kerasnli")
class BatchNorm(keras.layers.Layer):
    """Batch normalisation in which a row may stand for several.

    Keras's own layer cannot weigh rows and synchronise at once. With weights, a word that a
    batch holds fifty times is normalised once. The statistics cover the batch of all devices,
    and a device may have no rows.

    Args:
        momentum: Of the moving statistics.
        epsilon: Added to the variance.
        scale: The deviation that its outputs start with.

    Call with `inputs` [rows, features] and optionally `counts` [rows].
    """

    def __init__(
        self, momentum: float = 0.9, epsilon: float = 1e-5, scale: float = 1.0, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.momentum = momentum
        self.epsilon = epsilon
        self.scale = scale

    def build(self, inputs_shape: tuple) -> None:
        shape = (inputs_shape[-1],)
        moving = {"trainable": False, "aggregation": "only_first_replica", "autocast": False}
        scale = keras.initializers.Constant(self.scale)
        self.gamma = self.add_weight(shape, scale, autocast=False, name="gamma")
        self.beta = self.add_weight(shape, "zeros", autocast=False, name="beta")
        self.moving_mean = self.add_weight(shape, "zeros", name="moving_mean", **moving)
        self.moving_variance = self.add_weight(shape, "ones", name="moving_variance", **moving)

    def call(
        self, inputs: tf.Tensor, counts: tf.Tensor | None = None, training: bool = False
    ) -> tf.Tensor:
        wide = tf.cast(inputs, self.variable_dtype)
        return tf.cast(self._normalised(wide, counts, training), inputs.dtype)

    def _normalised(self, inputs: tf.Tensor, counts: tf.Tensor | None, training: bool) -> tf.Tensor:
        if not (training and self.trainable):
            scale = self.gamma * tf.math.rsqrt(self.moving_variance + self.epsilon)
            return tf.nn.bias_add(inputs * scale, self.beta - self.moving_mean * scale)

        if counts is None:
            counts = tf.ones(tf.shape(inputs)[:1])
        weights = tf.cast(counts, inputs.dtype)[None]  # [1, rows]
        weights /= tf.maximum(sum_over_devices(tf.reduce_sum(weights)), 1)
        mean = sum_over_devices(tf.squeeze(weights @ inputs, 0))
        centred = tf.nn.bias_add(inputs, -mean)
        variance = sum_over_devices(tf.squeeze(weights @ tf.square(centred), 0))
        for moving, value in ((self.moving_mean, mean), (self.moving_variance, variance)):
            moving.assign(self.momentum * moving + (1 - self.momentum) * value)
        scale = self.gamma * tf.math.rsqrt(variance + self.epsilon)
        return tf.nn.bias_add(centred * scale, self.beta)

    def get_config(self) -> dict[str, Any]:
        own = {"momentum": self.momentum, "epsilon": self.epsilon, "scale": self.scale}
        return {**super().get_config(), **own}
