"""From a pair's features to its label."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from kerasnli.layers.arguments import (
    MOST_CURVED,
    check_count,
    check_rate,
    narrow_uniform,
    reshaped,
    wide_normal,
)
from kerasnli.layers.batch_norm import BatchNorm
from kerasnli.layers.dropout import Dropout

STARTS = ("plain", "curved", "opposed")
_CURVED_GAIN = 2.0


def pair_features(premise: tf.Tensor, hypothesis: tf.Tensor) -> tf.Tensor:
    """Joins two vectors with their difference and product (Mou et al., 2015)."""
    # [batch, units] twice -> [batch, 4 * units]
    parts = [premise, hypothesis, premise - hypothesis, premise * hypothesis]
    return keras.ops.concatenate(parts, axis=-1)


@keras.saving.register_keras_serializable("kerasnli")
class Classifier(keras.layers.Layer):
    """The MLP and softmax of Gupta and Desai's section 4.4.

    The features are normalised and dropped out. Each hidden layer is then dense, activation,
    batch norm and dropout.

    Args:
        units: The width of each hidden layer.
        num_layers: How many hidden layers there are. It may be 0.
        activation: The name of their activation.
        dropout: The drop rate.
        batch_norm: Whether to normalise. If so, kernels start as SPINN's do; if not, as Keras's.
        start: For tanh layers. Near 0, tanh is almost linear and cannot relate one feature to
            another. "curved" starts the biases where it bends most, and doubles the first kernel.
            "opposed" also starts that kernel as the difference of the features' two halves.
        num_labels: How many labels there are.

    Call with `features` [batch, width]. It returns probabilities [batch, num_labels].
    """

    def __init__(
        self,
        units: int = 1024,
        num_layers: int = 2,
        activation: str = "relu",
        dropout: float = 0.0,
        batch_norm: bool = True,
        start: str = "plain",
        num_labels: int = 3,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.units = check_count("units", units)
        self.num_layers = check_count("num_layers", num_layers, minimum=0)
        keras.activations.get(activation)  # Refuses an unknown name.
        self.activation = activation
        self.dropout = check_rate("dropout", dropout)
        self.batch_norm = batch_norm
        if start not in STARTS:
            raise ValueError(f"`start` must be one of {', '.join(STARTS)}. Received: {start!r}")
        self.start = start
        self.num_labels = check_count("num_labels", num_labels, minimum=2)

    def build(self, features_shape: tuple) -> None:
        widths = [features_shape[-1]] + [self.units] * self.num_layers
        self.drop = Dropout(self.dropout, dtype=self.dtype_policy)
        self.norms, self.denses = [], []
        for number, width in enumerate(widths):
            if self.batch_norm:
                self.norms.append(BatchNorm(dtype=self.dtype_policy))
                self.norms[-1].build((None, width))
            if number < self.num_layers:
                units, activation, initializer = self.units, self.activation, wide_normal()
            else:
                units, activation, initializer = self.num_labels, "softmax", narrow_uniform()
            kernel = initializer if self.batch_norm else keras.initializers.GlorotUniform()
            bias: Any = "zeros"
            if self.start != "plain" and number < self.num_layers:
                bias = keras.initializers.Constant(np.resize([MOST_CURVED, -MOST_CURVED], units))
                kernel = kernel if number else reshaped(kernel, self._first_kernel)
            starts = {"kernel_initializer": kernel, "bias_initializer": bias}
            # The softmax, and so the loss, keeps the weights' precision.
            dtype = self.dtype_policy if number < self.num_layers else self.variable_dtype
            self.denses.append(keras.layers.Dense(units, activation, **starts, dtype=dtype))
            self.denses[-1].build((None, width))

    def _first_kernel(self, kernel: tf.Tensor) -> tf.Tensor:
        if self.start == "opposed":
            half = tf.split(kernel, 2)[0]
            kernel = tf.concat([half, -half], axis=0)
        return _CURVED_GAIN * kernel

    def call(self, features: tf.Tensor, training: bool = False) -> tf.Tensor:
        for number, dense in enumerate(self.denses):
            if self.batch_norm:
                features = self.norms[number](features, training=training)
            features = dense(self.drop(features, training=training))
        return features

    def get_config(self) -> dict[str, Any]:
        names = (
            "units",
            "num_layers",
            "activation",
            "dropout",
            "batch_norm",
            "start",
            "num_labels",
        )
        return {**super().get_config(), **{name: getattr(self, name) for name in names}}
