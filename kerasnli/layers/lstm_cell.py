"""One step of an LSTM."""

from typing import Any

import keras
import tensorflow as tf

from kerasnli.layers.arguments import by_gate, check_count


@keras.saving.register_keras_serializable("kerasnli")
class LSTMCell(keras.layers.Layer):
    """An LSTM step with its matrix product apart from its pointwise maths, as the loops need.

    It serves as SPINN's tracker, in the sequence encoders and in linear attention.

    Args:
        units: The width of h and of c.
        kernel_initializer: For the one kernel, whose rows take [inputs; h].

    Call with `inputs` [batch, features] and `state` = (h, c). It returns the new (h, c).
    """

    SQUASHES = (tf.sigmoid, tf.sigmoid, tf.sigmoid, tf.tanh)

    def __init__(
        self, units: int, kernel_initializer: Any = "glorot_uniform", **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.units = check_count("units", units)
        self.kernel_initializer = keras.initializers.get(kernel_initializer)

    def build(self, inputs_shape: tuple) -> None:
        self.kernel = self.add_weight(
            (inputs_shape[-1] + self.units, 4 * self.units), self.kernel_initializer, name="kernel"
        )
        # The forget gate starts open.
        self.bias = self.add_weight((4 * self.units,), by_gate(0, 1, 0, 0), name="bias")

    @staticmethod
    def combine(
        i: tf.Tensor, f: tf.Tensor, o: tf.Tensor, g: tf.Tensor, c: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Maps the gates after their `SQUASHES`, and the previous c, to (h, c)."""
        c = f * c + i * g
        return o * tf.tanh(c), c

    def call(self, inputs: tf.Tensor, state: tuple) -> tuple[tf.Tensor, tf.Tensor]:
        h, c = state
        gates = tf.concat([inputs, h], axis=1) @ self.kernel + self.bias
        i, f, o, g = (
            squash(x) for squash, x in zip(self.SQUASHES, tf.split(gates, 4, axis=1), strict=True)
        )
        return self.combine(i, f, o, g, c)

    def get_config(self) -> dict[str, Any]:
        initializer = keras.initializers.serialize(self.kernel_initializer)
        return {**super().get_config(), "units": self.units, "kernel_initializer": initializer}
