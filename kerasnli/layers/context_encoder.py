"""A TreeLSTM whose words already know their neighbours."""

from typing import Any

import keras
import tensorflow as tf

from kerasnli.engine.packing import items_of
from kerasnli.engine.plans import Sentences
from kerasnli.layers import loops
from kerasnli.layers.dropout import Dropout
from kerasnli.layers.encoder import Constituents, WordEncoder, unpack
from kerasnli.layers.lstm_cell import LSTMCell
from kerasnli.layers.tree_lstm_cell import TreeLSTMCell


@keras.saving.register_keras_serializable("kerasnli")
class ContextEncoder(WordEncoder):
    """Reads the words with a BiLSTM, and composes its states up the tree, one height a step.

    A leaf's h and c are the BiLSTM's.

    Args:
        embedding: A layer from word ids to vectors, such as `keras.layers.Embedding`.
        units: The width of h and of c. Each direction of the BiLSTM has half.
        dropout: The drop rate of the vectors. Each distinct word in a batch has one mask.
        share_repeats: Whether equal sentences in a batch are encoded once.

    Call it like `TreeEncoder`.
    """

    def __init__(
        self,
        embedding: keras.layers.Layer,
        units: int = 128,
        dropout: float = 0.0,
        share_repeats: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(embedding, units, dropout, share_repeats, **kwargs)
        if units < 2:
            raise ValueError(f"`units` must be at least 2. Received: {units}")

    def build(self, ids_shape: Any = None, transitions_shape: Any = None) -> None:
        vectors, dtype = (None, self.build_embedding()), self.dtype_policy
        self.word_dropout = Dropout(self.dropout, dtype=dtype)
        half = self.units // 2
        self.readers = [LSTMCell(units, dtype=dtype) for units in (self.units - half, half)]
        for reader in self.readers:
            reader.build(vectors)
        self.cell = TreeLSTMCell(self.units, "glorot_uniform", dtype=dtype)
        self.cell.build()

    def call(self, ids: tf.Tensor, transitions: tf.Tensor, training: bool = False) -> Constituents:
        return self.encode(Sentences(ids, transitions, self.share_repeats), training)

    def encode(self, sentences: Sentences, training: bool = False) -> Constituents:
        """`call`, for a batch that is already packed."""
        vocabulary, index = sentences.words
        vectors = self.word_dropout(self.embedding(vocabulary), training=training)
        read = [
            loops.run_lstm(reader, chain, vectors, index=index)
            for reader, chain in zip(
                self.readers, (sentences.chain, sentences.reverse_chain), strict=True
            )
        ]
        words = loops.State(*(items_of(tf.concat(both, 1)) for both in zip(*read, strict=True)))
        forest, by_height = sentences.trees
        nodes = loops.run_tree(self.cell, forest, by_height, words)
        return unpack(nodes.h, forest.grid, forest.spans, forest.root, sentences.distinct.copy_of)
