"""What passes between the parts of a model, and what each kind of part must offer.

    text -> preprocessor -> leaves -> encoder -> matcher -> head -> probabilities

The preprocessor lives outside the Keras model, in `kerasnli.data`. The leaves are any layer from
word ids to vectors, or else a backbone, whose states come in `PackedPairs`. The other three
each read their own settings, and hold built Keras layers. A layer's weights are stored under the
name of the attribute that holds it, so two parts of one model must not use the same name, and
renaming one needs a migration.
"""

from typing import NamedTuple

import keras
import tensorflow as tf

from kerasnli.config import RunConfig
from kerasnli.constants import SHIFT, UNKNOWN_ID
from kerasnli.data.batches import SIDES, TAGS, Batch
from kerasnli.engine.packing import HOST
from kerasnli.engine.plans import Sentences
from kerasnli.layers import Constituents
from kerasnli.models.overlap import without_overlap


class Alignment(NamedTuple):
    """What each part of the hypothesis looked at. A span of padding is (0, 0)."""

    weights: tf.Tensor  # [batch, hypothesis parts, premise parts]
    premise_spans: tf.Tensor  # [batch, premise parts, 2]
    hypothesis_spans: tf.Tensor  # [batch, hypothesis parts, 2]


class Match(NamedTuple):
    """What a model makes of a pair before it classifies."""

    features: tf.Tensor  # [batch, width]
    alignment: Alignment | None = None
    faults: tf.Tensor | None = None  # [batch, hypothesis words]: how likely each is to be wrong.


class PackedPairs:
    """A batch of pairs, packed once for all parts and all members of an ensemble.

    Attributes:
        both: The premises and then the hypotheses, so that one loop encodes them all.
        ids: The words of `both`, [2 * batch, words].
        states: What the backbone made of the batch, if there is one. See `backbone_states`.
        tags: Which words of the hypotheses are wrong, if the batch says. See `WordTagger`.
    """

    def __init__(self, batch: Batch, config: RunConfig, states: Batch) -> None:
        self.states, self.tags = states, batch.get(TAGS)
        names = [f"{side}_{part}" for side in SIDES for part in ("ids", "transitions")]
        with tf.device(HOST):
            batch = {name: tf.cast(batch[name], tf.int32) for name in names}
            if config.hypothesis_only:  # Every premise becomes the same single word.
                shape = [tf.shape(batch["hypothesis_ids"])[0], 1]
                batch["premise_ids"] = tf.fill(shape, UNKNOWN_ID)
                batch["premise_transitions"] = tf.fill(shape, SHIFT)
            self.premise_ids, self.hypothesis_ids = batch["premise_ids"], batch["hypothesis_ids"]
            self.ids = stack(self.premise_ids, self.hypothesis_ids)
            transitions = stack(batch["premise_transitions"], batch["hypothesis_transitions"])
            self._shortened = None
            if config.drop_overlap and config.uses("drop_overlap"):
                self._shortened = without_overlap(self.ids, transitions)
                self.ids, transitions = self._shortened[:2]
            self.both = pack_sentences(self.ids, transitions, config)

    def as_written(self, match: Match) -> Match:
        """Makes a match's spans those of the whole sentences, if words were left out."""
        if self._shortened is None or match.alignment is None:
            return match
        spans = map(self._shortened.as_written, match.alignment[1:], range(2))
        return match._replace(alignment=Alignment(match.alignment.weights, *spans))


class Encoder:
    """Gives each word or phrase a state of `width` numbers."""

    width: int

    def __init__(self, config: RunConfig, leaves: keras.layers.Layer) -> None:
        raise NotImplementedError

    def encode(self, sentences: Sentences, training: bool) -> Constituents:
        """Encodes each sentence alone."""
        raise NotImplementedError

    def encode_pairs(self, pairs: PackedPairs, training: bool) -> Constituents:
        """Encodes the premises, and then the hypotheses."""
        return self.encode(pairs.both, training)


class Matcher:
    """Makes `width` features of a pair from its sentences' states."""

    width: int
    encodes = False  # Whether it sees one vector of each sentence, which `vector` then gives.
    side_by_side = False  # Whether the features are just the two sentences' vectors.

    def __init__(self, config: RunConfig, state_width: int) -> None:
        raise NotImplementedError

    def match(self, both: Constituents, pairs: PackedPairs, training: bool) -> Match:
        """Takes the states of the premises, and then of the hypotheses."""
        raise NotImplementedError

    def vector(self, sentences: Constituents) -> tf.Tensor:
        """Each sentence's vector, as `Run.encode` gives it."""
        return sentences.root


class Head:
    """Holds the layer from a matcher's features to the probabilities of the run's labels."""

    classifier: keras.layers.Layer

    def __init__(self, config: RunConfig, matcher: Matcher) -> None:
        raise NotImplementedError


def pack_sentences(ids: tf.Tensor, transitions: tf.Tensor, config: RunConfig) -> Sentences:
    """Packs sentences as a config's encoder reads them."""
    share = config.share_premises and config.uses("share_premises")
    return Sentences(ids, transitions if config.preset.uses_trees else None, share)


def stack(first: tf.Tensor, second: tf.Tensor) -> tf.Tensor:
    """Joins two [batch, length, ...] tensors on the batch, and pads the shorter with zeros."""
    length = tf.maximum(tf.shape(first)[1], tf.shape(second)[1])
    rest = [[0, 0]] * (first.shape.rank - 2)
    padded = [tf.pad(x, [[0, 0], [0, length - tf.shape(x)[1]], *rest]) for x in (first, second)]
    return tf.concat(padded, axis=0)
