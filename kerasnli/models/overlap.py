"""Leaving out the phrases that a premise and its hypothesis share (Gupta and Desai, section 7).

A phrase is shared if both trees have a constituent of those very words, two or more. Its sibling
takes its parent's place:

    ( ( a dog ) ( chases ( a cat ) ) )   ->   ( chases ( a cat ) )
    ( ( a dog ) sleeps )                 ->   sleeps
"""

from typing import NamedTuple

import tensorflow as tf

from kerasnli.constants import PAD, REDUCE, UNKNOWN_ID
from kerasnli.engine.packing import build_forest, checked_trees
from kerasnli.layers.tree_comparison import other_side


class Shortened(NamedTuple):
    """What is left of the premises and then the hypotheses, padded as they were."""

    ids: tf.Tensor
    transitions: tf.Tensor
    places: tf.Tensor  # [2 * batch, words]: where each word stood.

    def as_written(self, spans: tf.Tensor, side: int) -> tf.Tensor:
        """Maps the spans of one side, 0 for the premises, to its whole sentences."""
        inclusive = tf.maximum(spans - [0, 1], 0)
        found = tf.gather(tf.split(self.places, 2)[side], inclusive, batch_dims=1)
        return tf.where(spans[..., 1:] > 0, found + [0, 1], 0)


def without_overlap(ids: tf.Tensor, transitions: tf.Tensor) -> Shortened:
    """Shortens the premises and then the hypotheses. A pair that would lose a side stays whole."""
    width = tf.shape(ids)[1]
    transitions = tf.pad(checked_trees(ids, transitions), [[0, 0], [0, 2 * width]])
    transitions = transitions[:, : 2 * width - 1]
    start, end = tf.unstack(build_forest(transitions).spans, axis=2)
    word = tf.range(width)
    within = (start[..., None] <= word) & (word < end[..., None])  # [2 * batch, nodes, words]
    kept = (ids > 0) & ~tf.reduce_any(within & _shared(ids, start, end)[..., None], axis=1)
    survives = tf.reduce_any(kept, axis=1, keepdims=True)
    kept = tf.where(survives & other_side(survives), kept, ids > 0)

    # A phrase stays if both its children keep a word. The right one is the node before it.
    size = tf.reduce_sum(tf.cast(within & kept[:, None], tf.int32), axis=2)
    right = tf.roll(size, 1, axis=1)
    stays = tf.where(transitions == REDUCE, (right > 0) & (right < size), size > 0)
    places = _kept_first(kept)
    return Shortened(
        tf.gather(tf.where(kept, ids, 0), places, batch_dims=1),
        tf.gather(tf.where(stays, transitions, PAD), _kept_first(stays), batch_dims=1),
        places,
    )


def _shared(ids: tf.Tensor, start: tf.Tensor, end: tf.Tensor) -> tf.Tensor:
    """[2 * batch, nodes]: whether each is a phrase that the other side's tree has too."""
    width = tf.shape(ids)[1]
    # [2 * batch, words, shifts]: whether the other side has the word so many places further on.
    moved = tf.gather(other_side(ids), (tf.range(width)[:, None] + tf.range(width)) % width, axis=1)
    equal = (ids[..., None] == moved) & (ids > UNKNOWN_ID)[..., None]
    sums = tf.pad(tf.cumsum(tf.cast(equal, tf.int32), axis=1), [[0, 0], [1, 0], [0, 0]])
    matches = tf.gather(sums, end, batch_dims=1) - tf.gather(sums, start, batch_dims=1)
    shift, size = (other_side(start)[:, None] - start[..., None]) % width, end - start
    same = tf.gather(matches, shift, batch_dims=2) == size[..., None]
    return (size > 1) & tf.reduce_any(same & (other_side(size)[:, None] == size[..., None]), axis=2)


def _kept_first(kept: tf.Tensor) -> tf.Tensor:
    return tf.argsort(tf.cast(~kept, tf.int32), stable=True)
