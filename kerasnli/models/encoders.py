"""The encoders that presets are made of."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from kerasnli.config import RunConfig
from kerasnli.engine.packing import as_table
from kerasnli.engine.plans import Sentences
from kerasnli.engine.precision import widened
from kerasnli.layers import Constituents, SequenceEncoder, TreeEncoder
from kerasnli.layers.context_encoder import ContextEncoder
from kerasnli.layers.dropout import Dropout
from kerasnli.layers.latent_tree_encoder import LatentTreeEncoder
from kerasnli.models.parts import Encoder, PackedPairs, stack

# An aligned start: the words' kernel as a multiple of Glorot's, and the biases of [i; f; o; g].
_WORD_GAIN = 2.0
_ONE_WORD, _SUM_OF_WORDS = (0.0, -2.0, 2.0, 0.0), (-1.5, 5.0, 2.0, 0.0)


class MeanOfWords(Encoder):
    """A word's state is its vector, and a sentence's is their mean (de Lichy, section 3.2)."""

    def __init__(self, config: RunConfig, leaves: keras.layers.Layer) -> None:
        self.embedding, self.width = leaves, leaves.output_dim
        self.word_dropout = Dropout(config.embedding_dropout)

    def encode(self, sentences: Sentences, training: bool) -> Constituents:
        chain = sentences.chain
        vectors = self.word_dropout(self.embedding(sentences.ids), training=training)
        sentence = tf.where(sentences.counts > 0, chain.sentence, -1)  # Leaves padding out.
        mean = tf.math.unsorted_segment_mean(widened(vectors), sentence, tf.size(chain.last))
        states = tf.gather(as_table(vectors), chain.grid)
        return Constituents(
            states, sentences.mask, sentences.word_spans, tf.cast(mean, states.dtype)
        )


class SharedLSTM(Encoder):
    """One LSTM for both sentences."""

    def __init__(self, config: RunConfig, leaves: keras.layers.Layer) -> None:
        self.width = config.units
        self.encoder = _built(SequenceEncoder, config, leaves, num_layers=config.num_layers)

    def encode(self, sentences: Sentences, training: bool) -> Constituents:
        return self.encoder.encode(sentences, training=training)[0]


class ChainedLSTMs(Encoder):
    """The hypothesis has an LSTM of its own, which starts where the premise's ended."""

    def __init__(self, config: RunConfig, leaves: keras.layers.Layer) -> None:
        self.width, options = config.units, {"num_layers": config.num_layers}
        self.premise_encoder = _built(SequenceEncoder, config, leaves, **options, return_state=True)
        self.hypothesis_encoder = _built(SequenceEncoder, config, leaves, **options)
        if config.aligned_start:
            self._start_aligned()

    def _start_aligned(self) -> None:
        """Puts both LSTMs' states in one space, so that the attention can match them.

        A premise state starts as its own word. The hypothesis adds its words to the last of those.
        """
        cells = zip(self.premise_encoder.cells, self.hypothesis_encoder.cells, strict=True)
        for first, second in cells:
            kernel = tf.pad(_WORD_GAIN * first.kernel[: -self.width], [[0, self.width], [0, 0]])
            for cell, biases in ((first, _ONE_WORD), (second, _SUM_OF_WORDS)):
                cell.set_weights([kernel, np.repeat(biases, self.width)])

    def encode_pairs(self, pairs: PackedPairs, training: bool) -> Constituents:
        first, state = self.premise_encoder(pairs.premise_ids, training=training)
        second = self.hypothesis_encoder(pairs.hypothesis_ids, state, training=training)
        states, mask, spans = map(stack, first[:3], second[:3])
        return Constituents(states, mask, spans, tf.concat([first.root, second.root], axis=0))


class StackTreeLSTM(Encoder):
    """SPINN's TreeLSTM, with its tracker and further layers (Gupta and Desai, 4.1 and 4.2)."""

    def __init__(self, config: RunConfig, leaves: keras.layers.Layer) -> None:
        self.width = config.units
        self.encoder = _built(
            TreeEncoder,
            config,
            leaves,
            tracker_units=config.tracker_units,
            num_layers=config.num_layers,
            track_all_layers=config.track_all_layers,
            initializer=config.initializer,
        )

    def encode(self, sentences: Sentences, training: bool) -> Constituents:
        return self.encoder.encode(sentences, training)


class ContextTreeLSTM(StackTreeLSTM):
    """A TreeLSTM over a BiLSTM's states."""

    def __init__(self, config: RunConfig, leaves: keras.layers.Layer) -> None:
        self.width, self.encoder = config.units, _built(ContextEncoder, config, leaves)


class LatentTreeLSTM(Encoder):
    """A TreeLSTM that chooses its own trees. It gives only the `root`."""

    def __init__(self, config: RunConfig, leaves: keras.layers.Layer) -> None:
        self.width, self.encoder = config.units, _built(LatentTreeEncoder, config, leaves)

    def encode(self, sentences: Sentences, training: bool) -> Constituents:
        return Constituents(None, None, None, self.encoder.compose(sentences, training).root)


def _built(kind: type, config: RunConfig, leaves: keras.layers.Layer, **options: Any) -> Any:
    common = {"dropout": config.embedding_dropout, "share_repeats": config.share_premises}
    layer = kind(leaves, config.units, **common, **options)
    layer.build()
    return layer
