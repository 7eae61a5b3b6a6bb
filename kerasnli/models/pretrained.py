"""The encoder, the matcher and the head that go with pretrained leaves."""

import keras
import tensorflow as tf

from kerasnli.config import RunConfig
from kerasnli.constants import LABELS
from kerasnli.layers import Constituents
from kerasnli.layers.correction import Correction
from kerasnli.layers.tree_comparison import TreeComparison
from kerasnli.layers.vector_encoder import VectorEncoder
from kerasnli.models.parts import Alignment, Encoder, Head, Match, Matcher, PackedPairs


class LeafTreeLSTM(Encoder):
    """A TreeLSTM over the leaves' vectors. A word's vector depends on its whole pair.

    Its `root`, for both sentences, is made from the leaves' vector of that whole pair.
    """

    def __init__(self, config: RunConfig, leaves: keras.layers.Layer) -> None:
        self.width, self.embedding = config.units, leaves
        self.encoder = VectorEncoder(config.units, config.embedding_dropout)
        self.encoder.build((None, leaves.output_dim))
        self.overview = keras.layers.Dense(config.units)
        self.overview.build((None, leaves.output_dim))

    def encode_pairs(self, pairs: PackedPairs, training: bool) -> Constituents:
        both = self.encoder.encode(pairs.both, self.embedding.of_words(pairs), training)
        return both._replace(root=tf.tile(self.overview(pairs.given["pair_vector"]), [2, 1]))


class AlignBesideVerdict(Matcher):
    """Aligns and compares all constituents, and adds the leaves' own view of the pair.

    It has no batch norm. Batches are of like length, and so would each hold one kind of pair.
    """

    explains = True

    def __init__(self, config: RunConfig, state_width: int) -> None:
        self.width = 7 * config.units + len(LABELS)
        self.comparison = TreeComparison(config.units)
        self.comparison.build(((None, None, state_width),))
        self.norm = keras.layers.LayerNormalization()
        self.norm.build((None, 6 * config.units))

    def match(self, both: Constituents, pairs: PackedPairs, training: bool) -> Match:
        state, weights = self.comparison.align(both, pairs.both.trees)
        parts = [self.norm(state), tf.split(both.root, 2)[0], pairs.given["verdict"]]
        features = tf.concat([tf.cast(part, tf.float32) for part in parts], axis=1)
        return Match(features, Alignment(weights, *tf.split(both.spans, 2)))


class CorrectingHead(Head):
    """Corrects the verdict of the leaves' own classifier."""

    def __init__(self, config: RunConfig, matcher: Matcher) -> None:
        sizes = config.mlp_units, config.mlp_layers
        self.classifier = Correction(config.labels, *sizes, config.mlp_dropout, config.restraint)
        self.classifier.build((None, matcher.width))
