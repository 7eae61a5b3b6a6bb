"""The matchers that presets are made of."""

import keras
import tensorflow as tf

from kerasnli import layers
from kerasnli.config import RunConfig
from kerasnli.engine.packing import fixed_shapes
from kerasnli.layers import Constituents
from kerasnli.layers.batch_norm import BatchNorm
from kerasnli.layers.equal_words import EqualWords
from kerasnli.layers.tree_comparison import TreeComparison
from kerasnli.models.parts import Alignment, Match, Matcher, PackedPairs


class PairFeatures(Matcher):
    """Sees one vector of each sentence, and joins them with their difference and product."""

    encodes = True

    def __init__(self, config: RunConfig, state_width: int) -> None:
        self.width = (2 if self.side_by_side else 4) * state_width

    def match(self, both: Constituents, pairs: PackedPairs, training: bool) -> Match:
        vectors = tf.split(self.vector(both), 2)
        return Match(tf.concat(vectors, 1) if self.side_by_side else layers.pair_features(*vectors))


class SideBySide(PairFeatures):
    """Puts the two sentences' vectors side by side."""

    side_by_side = True


class LookInOrder(Matcher):
    """Each part of the hypothesis attends over the premise, and an LSTM gathers what they saw."""

    kind: type = layers.LinearAttention

    def __init__(self, config: RunConfig, state_width: int) -> None:
        self.width, self.attention = config.units, self.kind(config.units, config.aligned_start)
        self.attention.build(*[[(None, None, state_width)]] * 2)

    def match(self, both: Constituents, pairs: PackedPairs, training: bool) -> Match:
        premise, hypothesis = _split_sides(both)
        state, weights = self.attention(premise, hypothesis)
        return Match(state, Alignment(weights, premise.spans, self.looking(hypothesis)))

    def looking(self, hypothesis: Constituents) -> tf.Tensor:
        """The spans that attend."""
        return hypothesis.spans


class LookUpTheTree(LookInOrder):
    """The same, gathered by a TreeLSTM up the hypothesis's tree."""

    kind = layers.TreeAttention


class OneLook(LookInOrder):
    """Only the whole hypothesis attends."""

    kind = layers.FinalAttention

    def looking(self, hypothesis: Constituents) -> tf.Tensor:
        ends = tf.reduce_max(hypothesis.spans[..., 1], axis=1, keepdims=True)
        return tf.stack([tf.zeros_like(ends), ends], axis=-1)


class AlignAndCompare(Matcher):
    """Aligns all constituents of both trees at once, and composes the comparisons."""

    def __init__(self, config: RunConfig, state_width: int) -> None:
        self.width = 6 * config.units
        self.comparison = TreeComparison(config.units)
        self.norm = (keras.layers.LayerNormalization if config.layer_norm else BatchNorm)(
            epsilon=1e-3
        )
        self.comparison.build(((None, None, state_width),))
        self.norm.build((None, self.width))
        self.equal_words = EqualWords(config.units) if config.equal_words else None
        if self.equal_words:
            self.equal_words.build()

    def match(self, both: Constituents, pairs: PackedPairs, training: bool) -> Match:
        hints = self.equal_words and self.equal_words(pairs.ids, both.spans)
        state, weights = self.comparison.align(both, pairs.both.all_trees, hints)
        features = self.norm(state, training=training)
        return Match(features, Alignment(weights, *tf.split(both.spans, 2)))


def _split_sides(both: Constituents) -> tuple[Constituents, Constituents]:
    """Parts the premises from the hypotheses, and trims each side's padding."""

    def trimmed(side: Constituents) -> Constituents:
        if fixed_shapes():
            return side
        longest = tf.reduce_max(tf.reduce_sum(tf.cast(side.mask, tf.int32), axis=1))
        width = tf.maximum(longest, 1)
        # The gradient of `[:, :width]` would be several times slower.
        states = tf.slice(side.states, [0, 0, 0], [-1, width, side.states.shape[-1]])
        return Constituents(states, side.mask[:, :width], side.spans[:, :width], side.root)

    premise, hypothesis = zip(*(tf.split(part, 2) for part in both), strict=True)
    return trimmed(Constituents(*premise)), trimmed(Constituents(*hypothesis))
