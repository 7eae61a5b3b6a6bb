"""A batch with the integer work that its loops need. Each piece is done once, when first asked for.

Layers that are handed the same `Sentences`, such as an ensemble's members, share that work.
"""

from functools import cached_property
from typing import NamedTuple

import tensorflow as tf

from kerasnli.constants import PAD_ID
from kerasnli.engine import packing
from kerasnli.engine.packing import HOST, Chain, Forest
from kerasnli.engine.schedule import Schedule, plan_by_height


class TreePlan(NamedTuple):
    """Packed trees, and the order in which to compose them."""

    forest: Forest
    by_height: Schedule

    @classmethod
    def of(cls, transitions: tf.Tensor) -> "TreePlan":
        """Plans [batch, length] transitions."""
        forest = packing.build_forest(transitions)
        return cls(forest, plan_by_height(forest))


class Words(NamedTuple):
    """The words of a `Chain`, as the distinct ones and a pointer for each."""

    vocabulary: tf.Tensor  # [distinct words]: their ids.
    index: tf.Tensor  # [items]: into `vocabulary`.


class Sentences:
    """A batch of sentences. All but `all_trees` is of the distinct ones.

    Args:
        ids: [batch, words], padded on the right with 0.
        transitions: [batch, transitions], or None where trees are not read.
        share_repeats: If false, equal sentences count as distinct.
    """

    def __init__(self, ids: tf.Tensor, transitions: tf.Tensor | None, share_repeats: bool) -> None:
        with tf.device(HOST):
            identity = ids = tf.cast(ids, tf.int32)
            if transitions is not None:
                transitions = packing.checked_trees(ids, tf.cast(transitions, tf.int32))
                if packing.fixed_shapes():  # Grown trees must have a word for each padded id.
                    width = 2 * tf.shape(ids)[1] - 1
                    transitions = tf.pad(transitions, [[0, 0], [0, width]])[:, :width]
                identity = tf.concat([ids, transitions], axis=1)
            self.distinct = packing.find_distinct(identity, share_repeats)
            self._ids, self._transitions = tf.gather(ids, self.distinct.first), transitions
            self.mask = tf.not_equal(self._ids, PAD_ID)
            self.chain = packing.build_chain(self.mask)
            self.ids = packing.pack(self._ids, self.chain.sentence, self.chain.position)  # [items]

    @cached_property
    def counts(self) -> tf.Tensor:
        """[items]: how many of the batch's words each item stands for. Padding stands for none."""
        with tf.device(HOST):
            copies = tf.gather(self.distinct.copies, self.chain.sentence)
            return tf.where(tf.not_equal(self.ids, PAD_ID), copies, 0)

    @cached_property
    def reverse_chain(self) -> Chain:
        """The same items as `chain`, from right to left."""
        return packing.build_chain(self.mask, reverse=True)

    @cached_property
    def words(self) -> Words:
        """For leaves that give a word the same vector everywhere, and so can share its work."""
        with tf.device(HOST):
            if packing.fixed_shapes():
                return Words(self.ids, tf.range(tf.size(self.ids)))
            return Words(*tf.unique(self.ids))

    @cached_property
    def word_spans(self) -> tf.Tensor:
        """[distinct, words, 2]: each word's position, and that plus one."""
        with tf.device(HOST):
            ends = tf.cumsum(tf.cast(self.mask, tf.int32), axis=1)
            return tf.where(self.mask[..., None], tf.stack([ends - 1, ends], axis=-1), 0)

    @cached_property
    def trees(self) -> TreePlan:
        """The distinct sentences' trees."""
        with tf.device(HOST):
            return TreePlan.of(tf.gather(self._transitions, self.distinct.first))

    @cached_property
    def all_trees(self) -> TreePlan:
        """A tree for each row of the batch."""
        return TreePlan.of(self._transitions)
