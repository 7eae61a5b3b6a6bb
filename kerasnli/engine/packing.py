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

XLA needs every shape before it sees a value. So in a function that it compiles, padding is packed
too: each tree is grown by SHIFT, REDUCE, SHIFT, REDUCE... to the batch's full length. Those items
come after a sentence's own, and no `grid`, `last` or `root` points to them, so they change nothing.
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


def fixed_shapes() -> bool:
    """Whether XLA will compile what is being traced, so that no shape may depend on a value."""
    return tf.__internal__.get_enclosing_xla_context() is not None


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
        lengths, width = tf.reduce_sum(tf.cast(mask, tf.int32), axis=1), tf.shape(mask)[1]
        if fixed_shapes():
            places, first = tf.range(tf.size(mask)), 1 + width * tf.range(tf.size(lengths))
        else:
            places, first = indices_of(tf.reshape(mask, [-1])), 1 + tf.cumsum(lengths) - lengths
        sentence, position = places // width, places % width
        row = tf.range(1, tf.size(places) + 1)
        last = first if reverse else first + lengths - 1
        if reverse:
            own = tf.gather(lengths, sentence)
            position = tf.where(position < own, own - 1 - position, position)
            previous = tf.where((position > 0) & (position < own), row + 1, 0)
        else:
            previous = tf.where(position > 0, row - 1, 0)
        grid = tf.where(mask, first[:, None] + tf.range(width), 0)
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
        lengths, (batch, width) = tf.reduce_sum(shifts, axis=1), tf.unstack(tf.shape(shifts))
        if fixed_shapes():
            shifts = tf.where(tf.equal(transitions, PAD), tf.range(width) % 2, shifts)
        depth = packed(tf.cumsum(2 * shifts - 1, axis=1))
        end = packed(tf.cumsum(shifts, axis=1))
        shifted = packed(shifts)
        is_word = shifted > 0
        words_so_far = tf.cumsum(shifted)
        row = tf.where(is_word, words_so_far, tf.reduce_sum(shifted) + tf.cumsum(1 - shifted))

        by_row = _scattered(tf.range(tf.size(row)), row - 1)
        words = batch * (width // 2 + 1) if fixed_shapes() else tf.reduce_sum(lengths)
        beneath = _beneath(depth, shifted)
        words_left = tf.gather(lengths, chain.sentence) - (end - shifted)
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
            words=by_row[:words],
            phrases=by_row[words:],
        )


def _beneath(depth: tf.Tensor, shifted: tf.Tensor) -> tf.Tensor:
    """Numbers, from 1, the node that lies under each node on the stack; 0 where none does.

    That is the node just before its first word. Sorted by depth and then by time, each word is
    followed by the phrases that start with it.
    """
    order = tf.argsort(depth, stable=True)
    run = tf.cumsum(tf.gather(shifted, order)) - 1
    first_word = tf.gather(tf.math.unsorted_segment_min(order, run, tf.size(order)), run)
    return tf.where(depth > 1, _scattered(first_word, order), 0)


def _scattered(values: tf.Tensor, places: tf.Tensor) -> tf.Tensor:
    """Moves each value to its place. The places are a permutation."""
    return tf.math.unsorted_segment_sum(values, places, tf.size(places))


def find_distinct(sentences: tf.Tensor, enabled: bool = True) -> Distinct:
    """Finds the equal rows of an integer [batch, length] tensor, or treats all as different."""
    with tf.device(HOST):
        each = tf.range(tf.shape(sentences)[0])
        if not enabled or fixed_shapes():
            return Distinct(each, each, tf.ones_like(each))
        _, copy_of, copies = tf.raw_ops.UniqueWithCountsV2(x=sentences, axis=[0])
        copy_of, copies = tf.reshape(copy_of, [-1]), tf.reshape(copies, [-1])
        return Distinct(
            tf.math.unsorted_segment_min(each, copy_of, tf.size(copies)), copy_of, copies
        )
