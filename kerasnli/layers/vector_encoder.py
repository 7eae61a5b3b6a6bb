"""A TreeLSTM over vectors that come with the batch."""

from typing import Any

import keras
import tensorflow as tf

from kerasnli.engine.plans import Sentences
from kerasnli.layers import loops
from kerasnli.layers.arguments import check_count, check_rate
from kerasnli.layers.dropout import Dropout
from kerasnli.layers.encoder import Constituents, unpack
from kerasnli.layers.tree_lstm_cell import TreeLSTMCell


class VectorEncoder(keras.layers.Layer):
    """Composes words that already know their context up the tree, one height a step.

    A word's c is its vector, projected and normalised, and its h is the tanh of that.

    Args:
        units: The width of h and of c.
        dropout: The drop rate of the words' states.
    """

    def __init__(self, units: int = 128, dropout: float = 0.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units, self.dropout = check_count("units", units), check_rate("dropout", dropout)

    def build(self, vectors_shape: tuple) -> None:
        dtype = self.dtype_policy
        self.projection = keras.layers.Dense(self.units, dtype=dtype)
        self.projection.build(vectors_shape)
        self.norm = keras.layers.LayerNormalization(dtype=dtype)
        self.norm.build((None, self.units))
        self.word_dropout = Dropout(self.dropout, dtype=dtype)
        self.cell = TreeLSTMCell(self.units, "glorot_uniform", dtype=dtype)
        self.cell.build()

    def encode(self, sentences: Sentences, vectors: tf.Tensor, training: bool) -> Constituents:
        """Takes a vector for each item of the sentences' chain."""
        c = self.word_dropout(self.norm(self.projection(vectors)), training=training)
        forest, by_height = sentences.trees
        nodes = loops.run_tree(self.cell, forest, by_height, loops.State(tf.tanh(c) / 2, c))
        return unpack(nodes.h, forest.grid, forest.spans, forest.root, sentences.distinct.copy_of)
