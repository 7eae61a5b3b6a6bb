"""What all sentence encoders share: their result, and doing the work for a sentence once."""

from typing import Any, NamedTuple

import keras
import tensorflow as tf

from kerasnli.constants import PAD, REDUCE, SHIFT
from kerasnli.engine.packing import HOST
from kerasnli.layers.arguments import check_count, check_rate


class Constituents(NamedTuple):
    """An encoder's result. A tree over N words has 2N-1 constituents, in post-order.

    For a sequence encoder the constituents are the N words. Padding is all zeros.
    """

    states: tf.Tensor  # [batch, constituents, units]
    mask: tf.Tensor  # [batch, constituents]
    spans: tf.Tensor  # [batch, constituents, 2]: the first word, and the last plus one.
    root: tf.Tensor  # [batch, units]: the state that stands for the whole sentence.

    def transitions(self) -> tf.Tensor:
        """Reads the trees back from the spans."""
        with tf.device(HOST):
            is_word = tf.equal(self.spans[..., 1] - self.spans[..., 0], 1)
            return tf.where(self.mask, tf.where(is_word, SHIFT, REDUCE), PAD)


class WordEncoder(keras.layers.Layer):
    """The arguments that the encoders have in common. Each documents them."""

    def __init__(
        self,
        embedding: keras.layers.Layer,
        units: int,
        dropout: float,
        share_repeats: bool,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.supports_jit = False  # Packing is work for the host.
        self.embedding = embedding
        self.units = check_count("units", units)
        self.dropout = check_rate("dropout", dropout)
        self.share_repeats = share_repeats

    def build_embedding(self) -> int:
        """Builds the embedding if it is not built, and returns the width of its vectors."""
        if not self.embedding.built:
            self.embedding.build((None,))
        return self.embedding.compute_output_shape((None,))[-1]

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "embedding": keras.saving.serialize_keras_object(self.embedding),
            "units": self.units,
            "dropout": self.dropout,
            "share_repeats": self.share_repeats,
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "WordEncoder":
        embedding = keras.saving.deserialize_keras_object(config["embedding"])
        return cls(**{**config, "embedding": embedding})


def unpack(
    table: tf.Tensor, grid: tf.Tensor, spans: tf.Tensor, root: tf.Tensor, copy_of: tf.Tensor
) -> Constituents:
    """Reads a table of the distinct sentences' states back into the batch's own rows."""
    grid, spans, root = (tf.gather(part, copy_of) for part in (grid, spans, root))
    return Constituents(tf.gather(table, grid), grid > 0, spans, tf.gather(table, root))
