"""A classifier that starts from another model's answer."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from kerasnli.config import LabelSet
from kerasnli.constants import LABELS
from kerasnli.layers.dropout import Dropout

_NOISE = 1.0  # In logits. Smaller corrections spoilt more answers on dev than they mended.


class Correction(keras.layers.Layer):
    """Adds an MLP's output to the log-probabilities of a verdict. That output starts at zero.

    Args:
        labels: Its own. If the verdict does not tell of each of them, it starts from even odds.
        units, num_layers: The MLP's hidden layers.
        restraint: The factor of the correction's length in the loss. That leaves the verdict as it
            is wherever a change would gain little. Outside training, each correction of a verdict
            is then also shortened by 1.

    Call with `features` [batch, width], whose last columns are the verdict: log-probabilities in
    the order of `LABELS`. It returns probabilities [batch, labels].
    """

    def __init__(
        self,
        labels: Sequence[str],
        units: int,
        num_layers: int,
        dropout: float = 0.0,
        restraint: float = 0.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs, autocast=False)
        self.units, self.num_layers, self.restraint = units, num_layers, restraint
        self.drop = Dropout(dropout, dtype=self.dtype_policy)
        known = LabelSet(labels).coverage()
        self._covers = known if known.any(axis=0).all() else np.ones_like(known)

    def build(self, features_shape: tuple) -> None:
        hidden = {"activation": "relu", "dtype": self.dtype_policy}
        last = {"kernel_initializer": "zeros", "dtype": self.variable_dtype}
        self.denses = [keras.layers.Dense(self.units, **hidden) for _ in range(self.num_layers)]
        self.denses.append(keras.layers.Dense(self._covers.shape[1], **last))
        for dense in self.denses:
            dense.build(features_shape)
            features_shape = (None, dense.units)

    def call(self, features: tf.Tensor, training: bool = False) -> tf.Tensor:
        start = tf.math.log(tf.exp(features[:, -len(LABELS) :]) @ self._covers + 1e-30)
        for dense in self.denses:
            features = dense(self.drop(features, training=training))
        if self.restraint:
            spread = features - tf.reduce_mean(features, axis=1, keepdims=True)
            lengths = tf.sqrt(tf.reduce_sum(tf.square(spread), axis=1, keepdims=True) + 1e-2)
            if training:
                self.add_loss(self.restraint * tf.reduce_mean(lengths))
            elif not self._covers.all():
                features = spread * tf.nn.relu(1 - _NOISE / lengths)
        return keras.activations.softmax(start + features)
