"""The kinds of leaves, as the Keras model holds them."""

import keras
import tensorflow as tf

from kerasnli.config import RunConfig
from kerasnli.engine.packing import pack
from kerasnli.models.parts import PackedPairs, stack


def make_leaves(config: RunConfig, vocabulary_size: int, width: int) -> keras.layers.Layer:
    """A table of word vectors, unless the config's leaves are pretrained."""
    if config.preset.is_pretrained:
        return GivenLeaves(width)
    return keras.layers.Embedding(vocabulary_size, width)


class GivenLeaves(keras.layers.Layer):
    """Picks each word's vector out of the batch.

    A pretrained transformer is frozen, so it runs in the preprocessor, as the parser does. The
    Keras model then holds only what is trained.
    """

    def __init__(self, output_dim: int) -> None:
        super().__init__()
        self.output_dim = output_dim

    def build(self, input_shape: None = None) -> None:
        """Has nothing to build."""

    def of_words(self, pairs: PackedPairs) -> tf.Tensor:
        """[items, width], for the chain of the premises and then the hypotheses."""
        both = stack(pairs.given["premise_vectors"], pairs.given["hypothesis_vectors"])
        return pack(both, pairs.both.chain.sentence, pairs.both.chain.position)
