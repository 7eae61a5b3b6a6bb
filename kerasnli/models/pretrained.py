"""The parts that go with a backbone."""

import keras
import tensorflow as tf

from kerasnli.backbones.deberta import TAPS, DebertaBackbone
from kerasnli.config import RunConfig
from kerasnli.constants import LABELS
from kerasnli.data.batches import SIDES, Batch
from kerasnli.engine.packing import pack
from kerasnli.layers import Constituents
from kerasnli.layers.attention import MASKED_SCORE
from kerasnli.layers.correction import Correction
from kerasnli.layers.tree_comparison import TreeComparison
from kerasnli.layers.vector_encoder import VectorEncoder
from kerasnli.layers.word_tagger import WordTagger
from kerasnli.models.parts import Alignment, Encoder, Head, Match, Matcher, PackedPairs, stack

_SHARPNESS = 30.0  # Times a cosine, it is an attention score.


def backbone_states(backbone: DebertaBackbone, batch: Batch) -> Batch:
    """Runs the backbone, unless training has kept its states and put them in the batch.

    They are `pair_vector` and `verdict`, and for a batch that has each word's pieces, the means of
    those: `premise_vectors` and `hypothesis_vectors` [batch, words, width], with 0 for padding.
    """
    if "verdict" in batch:
        return batch
    output = backbone(batch["pieces"], batch["piece_counts"])
    states = {"pair_vector": output.pair_vector, "verdict": output.verdict}
    for side in SIDES:
        bounds = batch.get(f"{side}_word_pieces")
        if bounds is not None:
            within = tf.cast(_within(bounds, tf.shape(batch["pieces"])[1]), tf.float32)
            shares = within / tf.maximum(tf.reduce_sum(within, axis=2, keepdims=True), 1)
            states[f"{side}_vectors"] = tf.cast(shares, output.states.dtype) @ output.states
    return states


def _within(bounds: tf.Tensor, length: tf.Tensor) -> tf.Tensor:
    # [batch, parts, 2] -> [batch, parts, length]
    return (bounds[..., :1] <= tf.range(length)) & (tf.range(length) < bounds[..., 1:])


class LeafTreeLSTM(Encoder):
    """A TreeLSTM over the backbone's word vectors. A word's vector depends on its whole pair.

    Its `root`, for both sentences, is made from the backbone's vector of that whole pair.
    """

    def __init__(self, config: RunConfig, leaves: keras.layers.Layer) -> None:
        self.width = config.units
        self.encoder = VectorEncoder(config.units, config.embedding_dropout)
        self.encoder.build((None, leaves.output_dim))
        self.overview = keras.layers.Dense(config.units)
        self.overview.build((None, leaves.output_dim))

    def encode_pairs(self, pairs: PackedPairs, training: bool) -> Constituents:
        vectors = stack(pairs.states["premise_vectors"], pairs.states["hypothesis_vectors"])
        words = pack(vectors, pairs.both.chain.sentence, pairs.both.chain.position)
        both = self.encoder.encode(pairs.both, words, training)
        return both._replace(root=tf.tile(self.overview(pairs.states["pair_vector"]), [2, 1]))


class AlignBesideVerdict(Matcher):
    """Aligns and compares all constituents, and adds the backbone's own view of the pair.

    It has no batch norm. Batches are of like length, and so would each hold one kind of pair.
    """

    def __init__(self, config: RunConfig, state_width: int) -> None:
        self.width = 7 * config.units + len(LABELS)
        self.comparison = TreeComparison(config.units)
        self.comparison.build(((None, None, state_width),))
        self.norm = keras.layers.LayerNormalization()
        self.norm.build((None, 6 * config.units))

    def match(self, both: Constituents, pairs: PackedPairs, training: bool) -> Match:
        state, weights = self.comparison.align(both, pairs.both.trees)
        parts = [self.norm(state), tf.split(both.root, 2)[0], pairs.states["verdict"]]
        features = tf.concat([tf.cast(part, tf.float32) for part in parts], axis=1)
        return Match(features, Alignment(weights, *tf.split(both.spans, 2)))


class WholePair(Encoder):
    """No word gets a state: there is only a `root`, the backbone's last state of [CLS]."""

    def __init__(self, config: RunConfig, leaves: keras.layers.Layer) -> None:
        self.width = leaves.output_dim // TAPS

    def encode_pairs(self, pairs: PackedPairs, training: bool) -> Constituents:
        return Constituents(None, None, None, pairs.states["pair_vector"][:, -self.width :])


class RootBesideVerdict(Matcher):
    """Has only the backbone's own view of the pair."""

    def __init__(self, config: RunConfig, state_width: int) -> None:
        self.width = state_width + len(LABELS)

    def match(self, both: Constituents, pairs: PackedPairs, training: bool) -> Match:
        return Match(tf.concat([tf.cast(both.root, tf.float32), pairs.states["verdict"]], axis=1))


class TagsBesideVerdict(RootBesideVerdict):
    """Also tags the hypothesis's wrong words, and shows which constituents are alike.

    A constituent's state is the mean of its words' middle tap. That attention learns nothing, and
    the answer does not depend on it.
    """

    def __init__(self, config: RunConfig, state_width: int) -> None:
        super().__init__(config, state_width)
        self._middle = slice(state_width, 2 * state_width)
        self.tagger = WordTagger()
        self.tagger.build((None, None, TAPS * state_width))

    def match(self, both: Constituents, pairs: PackedPairs, training: bool) -> Match:
        words = [pairs.states[f"{side}_vectors"] for side in SIDES]
        spans = pairs.both.all_trees.forest.spans
        vectors = tf.cast(stack(*(side[..., self._middle] for side in words)), tf.float32)
        phrases = tf.cast(_within(spans, tf.shape(vectors)[1]), tf.float32) @ vectors
        premises, hypotheses = tf.split(tf.math.l2_normalize(phrases, axis=2), 2)
        seen, seeing = tf.split(tf.cast(spans[..., 1] > 0, tf.float32), 2)
        scores = _SHARPNESS * tf.matmul(hypotheses, premises, transpose_b=True)
        weights = tf.nn.softmax(scores + MASKED_SCORE * (1 - seen[:, None])) * seeing[..., None]
        tags = pairs.tags if training else None
        if training and tags is None:  # A gradient of zero, since Keras warns where there is none.
            tags = tf.zeros(tf.shape(words[1])[:2])
        return Match(
            super().match(both, pairs, training).features,
            Alignment(weights, *tf.split(spans, 2)),
            self.tagger(words[1], tags),
        )


class CorrectingHead(Head):
    """Corrects the verdict of the backbone's own classifier."""

    def __init__(self, config: RunConfig, matcher: Matcher) -> None:
        sizes = config.mlp_units, config.mlp_layers
        self.classifier = Correction(config.labels, *sizes, config.mlp_dropout, config.restraint)
        self.classifier.build((None, matcher.width))
