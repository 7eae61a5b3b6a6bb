"""The LSTM sentence encoder."""

from typing import Any

import keras
import tensorflow as tf

from kerasnli.engine.plans import Sentences
from kerasnli.layers import loops
from kerasnli.layers.arguments import check_count
from kerasnli.layers.dropout import Dropout
from kerasnli.layers.encoder import Constituents, WordEncoder, unpack
from kerasnli.layers.lstm_cell import LSTMCell


@keras.saving.register_keras_serializable("kerasnli")
class SequenceEncoder(WordEncoder):
    """Encodes sentences from left to right, with no work spent on padding.

    Args:
        embedding: A layer from word ids to vectors, such as `keras.layers.Embedding`.
        units: The width of h and of c.
        num_layers: How many LSTMs are stacked.
        dropout: The drop rate of each layer's inputs.
        share_repeats: Whether equal sentences in a batch are encoded once, under one dropout
            mask. Sentences with an initial state never are.
        return_state: Whether to return each layer's last (h, c) as well.

    Call with `ids` [batch, words], padded on the right with 0, and optionally `initial_state`,
    one (h, c) for each layer. It returns `Constituents` with one state for each word.
    """

    def __init__(
        self,
        embedding: keras.layers.Layer,
        units: int = 300,
        num_layers: int = 1,
        dropout: float = 0.0,
        share_repeats: bool = True,
        return_state: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(embedding, units, dropout, share_repeats, **kwargs)
        self.num_layers = check_count("num_layers", num_layers)
        self.return_state = return_state

    def build(self, ids_shape: Any = None) -> None:
        self.input_dropout = Dropout(self.dropout, dtype=self.dtype_policy)
        self.cells = []
        for width in [self.build_embedding()] + [self.units] * (self.num_layers - 1):
            self.cells.append(LSTMCell(self.units, dtype=self.dtype_policy))
            self.cells[-1].build((None, width))

    def call(
        self, ids: tf.Tensor, initial_state: list | None = None, training: bool = False
    ) -> Constituents | tuple[Constituents, list[loops.State]]:
        sentences = Sentences(ids, None, self.share_repeats and initial_state is None)
        words, final = self.encode(sentences, initial_state, training)
        return (words, final) if self.return_state else words

    def encode(
        self, sentences: Sentences, initial_state: list | None = None, training: bool = False
    ) -> tuple[Constituents, list[loops.State]]:
        """`call`, for a batch that is already packed. It always returns the last states."""
        chain, copy_of = sentences.chain, sentences.distinct.copy_of
        inputs = self.embedding(sentences.ids)
        final = []
        for cell, initial in zip(
            self.cells, initial_state or [None] * self.num_layers, strict=True
        ):
            inputs = self.input_dropout(inputs, training=training)
            table = loops.run_lstm(cell, chain, inputs, initial)
            inputs = tf.gather(table.h, chain.row)
            final.append(table.take(tf.gather(chain.last, copy_of)))
        return unpack(table.h, chain.grid, sentences.word_spans, chain.last, copy_of), final

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "num_layers": self.num_layers,
            "return_state": self.return_state,
        }
