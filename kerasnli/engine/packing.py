"""Padded batches as flat lists of their real positions, with every pointer worked out.

The loops keep states in tables. Row 0 of a table is all zeros and stands for "nothing there".
For a tree, the words follow in reading order, then the phrases. Take `( ( a b ) c )`:

    transition   SHIFT  SHIFT  REDUCE  SHIFT  REDUCE
    makes        a      b      (a b)   c      ((a b) c)
    row          1      2      4       3      5
    top          0      1      2       4      3           the stack before the transition
    second       0      0      1       0      4
    next_word    1      2      3       3      0

A phrase's children are its `second` and `top`. All of this is integer work, done on the host.
"""

from typing import NamedTuple

import tensorflow as tf

from kerasnli.constants import PAD, PAD_ID, REDUCE, SHIFT

HOST = "/device:CPU:0"


class Chain(NamedTuple):
    """The real positions of a batch of sequences. Fields are [items] unless noted."""

    sentence: tf.Tensor
    position: tf.Tensor
    row: tf.Tensor
    previous: tf.Tensor  # The row of the item before, in the same sentence.
    grid: tf.Tensor  # [batch, length]: each position's row.
    last: tf.Tensor  # [batch]: the row of each sentence's last item.


class Forest(NamedTuple):
    """The nodes of a batch of trees, in post-order. Fields are [nodes] unless noted."""

    sentence: tf.Tensor
    position: tf.Tensor
    row: tf.Tensor
    top: tf.Tensor
    second: tf.Tensor
    next_word: tf.Tensor
    grid: tf.Tensor  # [batch, transitions]: each node's row.
    spans: tf.Tensor  # [batch, transitions, 2]: each node's first word, and its last plus one.
    root: tf.Tensor  # [batch]: the row of each tree's root.
    words: tf.Tensor  # [words]: the nodes that are words, in the order of their rows.
    phrases: tf.Tensor  # [phrases]: the same for the others.


class Distinct(NamedTuple):
    """The distinct sentences of a batch."""

    first: tf.Tensor  # [distinct]: where each first stands in the batch.
    copy_of: tf.Tensor  # [batch]: which of them each sentence is.
    copies: tf.Tensor  # [distinct]


def indices_of(flags: tf.Tensor) -> tf.Tensor:
    """Returns the int32 indices at which a vector is true."""
    with tf.device(HOST):
        return tf.cast(tf.where(flags)[:, 0], tf.int32)


def pack(padded: tf.Tensor, sentence: tf.Tensor, position: tf.Tensor) -> tf.Tensor:
    """Picks [items, ...] out of [batch, length, ...]."""
    shape = tf.shape(padded)
    flat = tf.reshape(padded, [shape[0] * shape[1], *padded.shape[2:]])
    return tf.gather(flat, sentence * shape[1] + position)


def as_table(rows: tf.Tensor, spare_rows: tf.Tensor | int = 0) -> tf.Tensor:
    """Puts the zero row before `rows`, and rows for a loop to fill after them."""
    return tf.pad(rows, [[1, spare_rows], [0, 0]])


def items_of(table: tf.Tensor) -> tf.Tensor:
    """Takes the zero row away again. The gradient of `table[1:]` would be several times slower."""
    return tf.slice(table, [1, 0], [-1, -1])


def build_chain(mask: tf.Tensor, reverse: bool = False) -> Chain:
    """Packs a right-padded [batch, length] mask. Rows are the same in either direction."""
    with tf.device(HOST):
        places = tf.cast(tf.where(mask), tf.int32)
        sentence, position = places[:, 0], places[:, 1]
        lengths = tf.reduce_sum(tf.cast(mask, tf.int32), axis=1)
        row = tf.range(1, tf.size(sentence) + 1)
        last = tf.cumsum(lengths)
        if reverse:
            position = tf.gather(lengths, sentence) - 1 - position
            last = last - lengths + 1
        previous = tf.where(position > 0, row + (1 if reverse else -1), 0)
        grid = tf.scatter_nd(places, row, tf.shape(mask))
        return Chain(sentence, position, row, previous, grid, tf.where(lengths > 0, last, 0))


def checked_trees(ids: tf.Tensor, transitions: tf.Tensor) -> tf.Tensor:
    """Returns the transitions, once it is sure that each row makes one tree of its row's words.

    The loops write rows in place, so a wrong pointer would give a wrong result without an error.
    """
    with tf.device(HOST):

        def count(flags: tf.Tensor) -> tf.Tensor:
            return tf.reduce_sum(tf.cast(flags, tf.int32), axis=1)

        shifts, reduces = tf.equal(transitions, SHIFT), tf.equal(transitions, REDUCE)
        words = count(tf.not_equal(ids, PAD_ID))
        live = tf.sequence_mask(2 * words - 1, tf.shape(transitions)[1])
        depth = tf.cumsum(tf.cast(shifts, tf.int32) - tf.cast(reduces, tf.int32), axis=1)
        in_place = tf.where(live, (shifts | reduces) & (depth > 0), tf.equal(transitions, PAD))
        counted = tf.equal(count(shifts), words) & tf.equal(count(reduces), words - 1)
        check = tf.raw_ops.Assert(
            condition=tf.reduce_all(in_place) & tf.reduce_all(counted),
            data=["each row of `transitions` must make one binary tree of that row's `ids`"],
        )
        with tf.control_dependencies([] if check is None else [check]):
            return tf.identity(transitions)


def build_forest(transitions: tf.Tensor) -> Forest:
    """Works out what a stack machine would do on [batch, length] transitions, with no loop."""
    with tf.device(HOST):
        chain = build_chain(tf.not_equal(transitions, PAD))

        def packed(padded: tf.Tensor) -> tf.Tensor:
            return pack(padded, chain.sentence, chain.position)

        def of_node(values: tf.Tensor, chain_rows: tf.Tensor) -> tf.Tensor:
            return tf.gather(tf.pad(values, [[1, 0]]), chain_rows)

        shifts = tf.cast(tf.equal(transitions, SHIFT), tf.int32)
        reduces = tf.cast(tf.equal(transitions, REDUCE), tf.int32)
        depth = packed(tf.cumsum(shifts - reduces, axis=1))
        end = packed(tf.cumsum(shifts, axis=1))
        shifted = packed(shifts)
        is_word = shifted > 0
        words_so_far = tf.cumsum(shifted)
        row = tf.where(is_word, words_so_far, tf.reduce_sum(shifted) + tf.cumsum(1 - shifted))

        beneath = _beneath(depth)
        words_left = tf.gather(tf.reduce_sum(shifts, axis=1), chain.sentence) - (end - shifted)
        start = of_node(end, beneath)
        return Forest(
            sentence=chain.sentence,
            position=chain.position,
            row=row,
            top=of_node(row, chain.previous),
            second=of_node(of_node(row, beneath), chain.previous),
            next_word=tf.where(words_left > 0, words_so_far - shifted + 1, 0),
            grid=of_node(row, chain.grid),
            spans=tf.stack([of_node(start, chain.grid), of_node(end, chain.grid)], axis=-1),
            root=of_node(row, chain.last),
            words=indices_of(is_word),
            phrases=indices_of(~is_word),
        )


def _beneath(depth: tf.Tensor) -> tf.Tensor:
    """Numbers, from 1, the node that lies under each node on the stack; 0 where none does.

    That is the latest earlier node that left the stack one shallower. Sorted by depth and
    then by time, it comes just before where the node itself would stand at that depth.
    """
    count = tf.size(depth, tf.int64)
    keys = tf.cast(depth, tf.int64) * count + tf.range(count)
    ordered = tf.sort(keys)
    found = tf.gather(ordered, tf.maximum(tf.searchsorted(ordered, keys - count) - 1, 0))
    return tf.where(depth > 1, tf.cast(found % tf.maximum(count, 1), tf.int32) + 1, 0)


def find_distinct(sentences: tf.Tensor, enabled: bool = True) -> Distinct:
    """Finds the equal rows of an integer [batch, length] tensor, or treats all as different."""
    with tf.device(HOST):
        each = tf.range(tf.shape(sentences)[0])
        if not enabled:
            return Distinct(each, each, tf.ones_like(each))
        _, copy_of, copies = tf.raw_ops.UniqueWithCountsV2(x=sentences, axis=[0])
        copy_of, copies = tf.reshape(copy_of, [-1]), tf.reshape(copies, [-1])
        return Distinct(
            tf.math.unsorted_segment_min(each, copy_of, tf.size(copies)), copy_of, copies
        )
