"""Telling which words of a hypothesis are wrong."""

from typing import Any

import keras
import tensorflow as tf

from kerasnli.layers.arguments import check_count


class WordTagger(keras.layers.Layer):
    """An MLP on words that already know their pair. Only pairs that are not entailed teach it.

    Args:
        units: The width of its hidden layer.

    Call with `vectors` [batch, words, width], and in training with `tags` [batch, words]: 1 for a
    wrong word, -1 for a right one, and 0 where that is not known. It adds its own loss, and returns
    [batch, words]: how likely each word is to be wrong, if some are.
    """

    def __init__(self, units: int = 128, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units = check_count("units", units)

    def build(self, vectors_shape: tuple) -> None:
        self.hidden = keras.layers.Dense(self.units, "relu", dtype=self.dtype_policy)
        self.hidden.build(vectors_shape)
        self.score = keras.layers.Dense(1, kernel_initializer="zeros", dtype=self.variable_dtype)
        self.score.build((None, self.units))

    def call(self, vectors: tf.Tensor, tags: tf.Tensor | None = None) -> tf.Tensor:
        logits = self.score(self.hidden(vectors))[..., 0]
        if tags is not None:
            signs = tf.cast(tags, logits.dtype)
            losses = tf.abs(signs) * tf.nn.softplus(-signs * logits)
            known = tf.maximum(tf.reduce_sum(tf.abs(signs), axis=1), 1)
            self.add_loss(tf.reduce_mean(tf.reduce_sum(losses, axis=1) / known))
        return tf.sigmoid(logits)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "units": self.units}
