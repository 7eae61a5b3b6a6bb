"""Keras's layers with a checkpoint's weights, and the adapters through which they learn."""

import functools
from typing import Any

import keras
import tensorflow as tf


class Frozen:
    """Makes a layer's weights a checkpoint's: no `trainable` thaws them, and no file holds them."""

    def add_weight(self, **arguments: Any) -> keras.Variable:
        fixed = {"initializer": "zeros", "trainable": False}
        return super().add_weight(**{**arguments, **fixed})  # type: ignore[misc]

    def save_own_variables(self, store: Any) -> None:
        """Has nothing to save."""

    def load_own_variables(self, store: Any) -> None:
        """Has nothing to load."""


class FrozenEmbedding(Frozen, keras.layers.Embedding):
    """A table of vectors."""


class FrozenNorm(Frozen, keras.layers.LayerNormalization):
    """Layer normalisation of [rows, width], in one kernel where Keras's takes a dozen."""

    def __init__(self, width: int, epsilon: float, **kwargs: Any) -> None:
        super().__init__(epsilon=epsilon, **kwargs)
        self.build((None, width))

    def call(self, inputs: tf.Tensor) -> tf.Tensor:
        # Batch norm's kernel does it in float32, if each row is passed off as a channel.
        rows, width = tf.shape(inputs)[0], inputs.shape[1]
        standard = tf.raw_ops.FusedBatchNormV3(
            x=tf.reshape(inputs, [1, rows, width, 1]),
            scale=tf.ones([rows]),
            offset=tf.zeros([rows]),
            mean=tf.zeros([0]),
            variance=tf.zeros([0]),
            epsilon=self.epsilon,
            data_format="NCHW",
        ).y
        return tf.reshape(standard, [rows, width]) * self.gamma + self.beta


class FrozenDense(Frozen, keras.layers.Dense):
    """A dense layer on [rows, width], which may have a low-rank adapter (LoRA; Hu et al., 2021).

    The adapter adds `inputs @ down @ up`. Keras's `enable_lora` adds `down @ up` to the kernel
    first, so that each step would pay for a gradient of the whole kernel.

    Attributes:
        is_adapting: Whether it has an adapter that is not merged into the kernel.
    """

    down: Any = None
    up: Any = None

    def __init__(self, inputs: int, units: int, rank: int = 0, **kwargs: Any) -> None:
        super().__init__(units, kernel_initializer="zeros", **kwargs)
        self.is_adapting = rank > 0
        if rank:  # Its weights are float32, and it changes nothing until `up` has learnt.
            start = keras.initializers.RandomUniform(-(inputs**-0.5), inputs**-0.5)
            add = functools.partial(keras.Layer.add_weight, self, dtype="float32", autocast=False)
            self.down = add(shape=(inputs, rank), initializer=start, name="down")
            self.up = add(shape=(rank, units), initializer="zeros", name="up")
        self.build((None, inputs))

    def merge_adapter(self) -> None:
        """Adds the adapter to the kernel. Its own weights stay, to be stored, and learn no more."""
        if self.is_adapting:
            merged = tf.cast(self.kernel, tf.float32) + tf.matmul(self.down, self.up)
            self.kernel.assign(tf.cast(merged, self.kernel.dtype))
            self.is_adapting = self.trainable = False

    def call(self, inputs: tf.Tensor, training: bool = False) -> tf.Tensor:
        outputs = tf.nn.bias_add(tf.matmul(inputs, self.kernel), self.bias)
        if self.is_adapting:
            down, up = (tf.cast(weight, inputs.dtype) for weight in (self.down, self.up))
            outputs += inputs @ down @ up
        return outputs

    def save_own_variables(self, store: Any) -> None:
        if self.down is not None:
            store["down"], store["up"] = self.down.numpy(), self.up.numpy()

    def load_own_variables(self, store: Any) -> None:
        if self.down is not None:
            self.down.assign(store["down"])
            self.up.assign(store["up"])


def gelu(x: tf.Tensor) -> tf.Tensor:
    """`tf.nn.gelu` goes through erfc, which is slower, above all in bfloat16."""
    return 0.5 * x * (1.0 + tf.math.erf(x / 2**0.5))
