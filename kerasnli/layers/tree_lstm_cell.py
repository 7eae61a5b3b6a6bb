"""One step of a binary TreeLSTM."""

from typing import Any

import keras
import tensorflow as tf

from kerasnli.layers.arguments import by_gate, check_count, wide_normal


@keras.saving.register_keras_serializable("kerasnli")
class TreeLSTMCell(keras.layers.Layer):
    """Composes two children into their parent (Tai et al., 2015; Gupta and Desai, eq. 1-3).

    Args:
        units: The width of h and of c.
        kernel_initializer: For the one kernel, whose rows take [left h; right h; inputs].
            The default is normal, with variance 4 / (fan in + fan out).

    Call with `left` and `right`, each (h, c) of shape [batch, units], and optionally `inputs`
    [batch, features], such as the tracker's state. It returns the parent's (h, c).

    Example:
        >>> leaf = (tf.ones([2, 8]), tf.zeros([2, 8]))
        >>> h, c = TreeLSTMCell(8)(leaf, leaf)
    """

    GATES = 5
    SQUASHES = (tf.sigmoid, tf.sigmoid, tf.sigmoid, tf.sigmoid, tf.tanh)

    def __init__(self, units: int, kernel_initializer: Any = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units = check_count("units", units)
        self.kernel_initializer = keras.initializers.get(kernel_initializer or wide_normal())

    def build(self, left_shape: Any = None, inputs_shape: tuple | None = None) -> None:
        rows = 2 * self.units + (inputs_shape[-1] if inputs_shape else 0)
        self.kernel = self.add_weight(
            (rows, 5 * self.units), self.kernel_initializer, name="kernel"
        )
        # Both forget gates start open.
        self.bias = self.add_weight((5 * self.units,), by_gate(0, 1, 1, 0, 0), name="bias")

    @staticmethod
    def combine(
        i: tf.Tensor,
        f_left: tf.Tensor,
        f_right: tf.Tensor,
        o: tf.Tensor,
        g: tf.Tensor,
        c_left: tf.Tensor | None = None,
        c_right: tf.Tensor | None = None,
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Maps the gates after their `SQUASHES`, and the children's c if any, to (h, c)."""
        c = i * g
        if c_left is not None:
            c += f_left * c_left + f_right * c_right
        return o * tf.tanh(c), c

    @classmethod
    def activate(
        cls,
        i: tf.Tensor,
        f_left: tf.Tensor | None,
        f_right: tf.Tensor | None,
        o: tf.Tensor,
        g: tf.Tensor,
        c_left: tf.Tensor | None = None,
        c_right: tf.Tensor | None = None,
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """`combine`, for the gates before their `SQUASHES`. A word needs no forget gates."""
        each = zip(cls.SQUASHES, (i, f_left, f_right, o, g), strict=True)
        i, f_left, f_right, o, g = (None if x is None else squash(x) for squash, x in each)
        return cls.combine(i, f_left, f_right, o, g, c_left, c_right)

    def call(
        self, left: tuple, right: tuple, inputs: tf.Tensor | None = None
    ) -> tuple[tf.Tensor, tf.Tensor]:
        parts = [left[0], right[0]] + ([] if inputs is None else [inputs])
        gates = tf.split(tf.concat(parts, axis=1) @ self.kernel + self.bias, self.GATES, axis=1)
        return self.activate(*[*gates, left[1], right[1]])

    def get_config(self) -> dict[str, Any]:
        initializer = keras.initializers.serialize(self.kernel_initializer)
        return {**super().get_config(), "units": self.units, "kernel_initializer": initializer}
