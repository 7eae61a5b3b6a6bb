"""The stack TreeLSTM."""

from typing import Any

import keras
import tensorflow as tf

from kerasnli.engine.packing import HOST
from kerasnli.engine.plans import Sentences
from kerasnli.layers import loops
from kerasnli.layers.arguments import check_count, narrow_uniform, wide_normal
from kerasnli.layers.batch_norm import BatchNorm
from kerasnli.layers.dropout import Dropout
from kerasnli.layers.encoder import Constituents, WordEncoder, unpack
from kerasnli.layers.lstm_cell import LSTMCell
from kerasnli.layers.tree_lstm_cell import TreeLSTMCell

# The "small" initializer's deviations, as shares of the paper's.
_SMALL_WORDS, _SMALL_KERNELS = 0.15, 0.3


@keras.saving.register_keras_serializable("kerasnli")
class TreeEncoder(WordEncoder):
    """Encodes sentences along binary trees (Bowman et al., 2016; Gupta and Desai, eq. 1-6).

    A word's vector is projected to [h; c], normalised and dropped out. A `TreeLSTMCell` then
    composes the phrases. Each further layer starts from the same words, and reads a node's h in
    the layer below.

    Args:
        embedding: A layer from word ids to vectors, such as `keras.layers.Embedding`.
        units: The width of h and of c.
        tracker_units: The width of the tracking LSTM. 0 leaves it out.
        num_layers: How many TreeLSTMs are stacked.
        track_all_layers: Whether the upper layers read the tracker too.
        dropout: The drop rate of the words' states.
        share_repeats: Whether equal sentences in a batch are encoded once. They then share a
            dropout mask; nothing else changes.
        initializer: "paper" is SPINN's own. "small" starts the words' states and the composition
            kernels small, so that a tree begins close to a weighted sum of its words. It learns
            faster.

    Call with `ids` [batch, words] and `transitions` [batch, transitions], both integers padded
    on the right with 0. SHIFT is 1 and REDUCE is 2. It returns the top layer's `Constituents`.
    Outside training, a row's result depends neither on padding nor on the other rows.

    Example:
        >>> encoder = TreeEncoder(keras.layers.Embedding(100, 16), units=32, tracker_units=8)
        >>> encoder(tf.constant([[5, 6, 7]]), tf.constant([[1, 1, 2, 1, 2]])).root.shape
        TensorShape([1, 32])
    """

    def __init__(
        self,
        embedding: keras.layers.Layer,
        units: int = 300,
        tracker_units: int = 61,
        num_layers: int = 1,
        track_all_layers: bool = False,
        dropout: float = 0.0,
        share_repeats: bool = True,
        initializer: str = "small",
        **kwargs: Any,
    ) -> None:
        super().__init__(embedding, units, dropout, share_repeats, **kwargs)
        self.num_layers = check_count("num_layers", num_layers)
        self.tracker_units = check_count("tracker_units", tracker_units, minimum=0)
        if track_all_layers and not tracker_units:
            raise ValueError("`track_all_layers` needs a tracker. Received: tracker_units=0")
        self.track_all_layers = track_all_layers
        if initializer not in ("small", "paper"):
            raise ValueError(f'`initializer` must be "small" or "paper". Received: {initializer!r}')
        self.initializer = initializer

    def build(self, ids_shape: Any = None, transitions_shape: Any = None) -> None:
        small = self.initializer == "small"
        projection = "glorot_uniform" if small else narrow_uniform()
        self.projection = keras.layers.Dense(
            2 * self.units, kernel_initializer=projection, dtype=self.dtype_policy
        )
        self.projection.build((None, self.build_embedding()))
        self.norm = BatchNorm(scale=_SMALL_WORDS if small else 1.0, dtype=self.dtype_policy)
        self.norm.build((None, 2 * self.units))
        self.word_dropout = Dropout(self.dropout, dtype=self.dtype_policy)
        if self.tracker_units:
            self.tracker = LSTMCell(self.tracker_units, narrow_uniform(), dtype=self.dtype_policy)
            self.tracker.build((None, 3 * self.units))  # [next word; second; top]
        upper_width = self.units + self.tracker_units * self.track_all_layers
        self.cells = []
        for width in [self.tracker_units] + [upper_width] * (self.num_layers - 1):
            composition = wide_normal(_SMALL_KERNELS if small else 1.0)
            self.cells.append(TreeLSTMCell(self.units, composition, dtype=self.dtype_policy))
            self.cells[-1].build(inputs_shape=(None, width))

    def call(self, ids: tf.Tensor, transitions: tf.Tensor, training: bool = False) -> Constituents:
        return self.encode(Sentences(ids, transitions, self.share_repeats), training)

    def encode(self, sentences: Sentences, training: bool = False) -> Constituents:
        """`call`, for a batch that is already packed."""
        forest, by_height = sentences.trees
        words, index = self._encode_words(sentences, training)
        if self.tracker_units:
            nodes, tracked = loops.run_stack(self.cells[0], self.tracker, forest, words, index)
        else:
            nodes = loops.run_tree(self.cells[0], forest, by_height, words.take(index))
        for cell in self.cells[1:]:
            below = tf.concat([nodes.h, tracked], axis=1) if self.track_all_layers else nodes.h
            nodes = loops.run_tree(cell, forest, by_height, words.take(index), below)
        return unpack(nodes.h, forest.grid, forest.spans, forest.root, sentences.distinct.copy_of)

    def _encode_words(
        self, sentences: Sentences, training: bool
    ) -> tuple[loops.State, tf.Tensor | None]:
        """Projects and normalises each distinct word once, weighted by how often it occurs.

        Returns their states and each word's index there. Dropout makes every word distinct, and
        the index None.
        """
        vocabulary, index = sentences.words
        with tf.device(HOST):
            counts = tf.math.unsorted_segment_sum(sentences.counts, index, tf.size(vocabulary))
        states = self.norm(self.projection(self.embedding(vocabulary)), counts, training=training)
        words = loops.State(*tf.split(states, 2, axis=1))
        if not (training and self.dropout):
            return words, index
        return loops.State(*(self.word_dropout(x, training=True) for x in words.take(index))), None

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "num_layers": self.num_layers,
            "tracker_units": self.tracker_units,
            "track_all_layers": self.track_all_layers,
            "initializer": self.initializer,
        }
