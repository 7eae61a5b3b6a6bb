"""The encoders' recurrences, each stated as stages for the executor."""

from typing import NamedTuple

import tensorflow as tf

from kerasnli.engine import executor
from kerasnli.engine.packing import HOST, Chain, Forest, as_table
from kerasnli.engine.precision import like
from kerasnli.engine.schedule import Schedule, plan_by_transition
from kerasnli.engine.stage import Rows, Stage, Tables
from kerasnli.layers.lstm_cell import LSTMCell
from kerasnli.layers.tree_lstm_cell import TreeLSTMCell


class State(NamedTuple):
    """An LSTM's two vectors, for some rows or for a whole table."""

    h: tf.Tensor
    c: tf.Tensor

    def take(self, index: tf.Tensor | None) -> "State":
        """Picks rows. None picks all."""
        return self if index is None else State(*(tf.gather(part, index) for part in self))


def run_lstm(
    cell: LSTMCell,
    chain: Chain,
    inputs: tf.Tensor,
    initial: State | None = None,
    index: tf.Tensor | None = None,
) -> State:
    """Runs an LSTM along a chain.

    Args:
        inputs: [items, features], or any number of rows if `index` names each item's row.
        initial: [batch, units] states to start from, in place of zeros.
    """
    schedule = plan_by_transition(chain)
    kernel, bias = like(inputs, cell.kernel, cell.bias)
    input_kernel, kernel = tf.split(kernel, [inputs.shape[-1], cell.units])
    if index is None:
        offset = tf.gather(inputs, schedule.items) @ input_kernel
    else:
        offset = tf.gather(inputs @ input_kernel, tf.gather(index, schedule.items))
    previous = chain.previous
    h = c = empty_table(chain, cell.units, inputs.dtype)
    if initial is not None:  # The initial states go after the table's own rows.
        previous = tf.where(previous > 0, previous, tf.shape(h)[0] + chain.sentence)
        h, c = (tf.concat([h, part], axis=0) for part in initial)
    stage = Stage(
        schedule,
        multiplied=[Rows("h", previous)],
        kernel=kernel,
        bias=bias,
        offset=offset,
        squashes=cell.SQUASHES,
        carried=[Rows("c", previous)],
        combine=cell.combine,
        written=[Rows("h", chain.row), Rows("c", chain.row)],
    )
    return State(**executor.run({"h": h, "c": c}, [stage]))


def run_tree(
    cell: TreeLSTMCell,
    forest: Forest,
    by_height: Schedule,
    words: State,
    inputs: tf.Tensor | None = None,
) -> State:
    """Composes trees one height at a time. `inputs` is a table with a row for each node."""
    (kernel, bias), offset = like(words.h, cell.kernel, cell.bias), None
    if inputs is not None:
        kernel, input_kernel = tf.split(kernel, [2 * cell.units, inputs.shape[-1]])
        scheduled = tf.gather(inputs, tf.gather(forest.row, by_height.items))
        offset = scheduled @ input_kernel
    stage = composition_stage(forest, by_height, kernel, bias, offset)
    return State(**executor.run(word_tables(forest, words), [stage]))


def run_stack(
    cell: TreeLSTMCell,
    tracker: LSTMCell,
    forest: Forest,
    words: State,
    index: tf.Tensor | None = None,
) -> tuple[State, tf.Tensor]:
    """Runs SPINN: at each transition the tracker steps, and then the rows that reduce compose.

    `words` has a row for each word, or any number of rows if `index` names each word's.
    Returns the nodes' states, and a table of the tracker's h at the step that made each node.
    """
    tables = word_tables(forest, words.take(index))
    tables["tracker_h"] = tables["tracker_c"] = empty_table(forest, tracker.units, words.h.dtype)
    schedule = plan_by_transition(forest)
    # The next word's share of the gates is known before the loop, and once for each row.
    kernel, bias = like(words.h, tracker.kernel, tracker.bias)
    word_kernel, kernel = tf.split(kernel, [cell.units, 2 * cell.units + tracker.units])
    from_word = as_table(words.h @ word_kernel)
    next_word = forest.next_word
    if index is not None:
        with tf.device(HOST):
            next_word = tf.gather(tf.pad(index + 1, [[1, 0]]), next_word)
    # The top of the stack is always the node that the transition before made.
    track = Stage(
        schedule,
        multiplied=[Rows("h", forest.second), Rows("h", forest.top), Rows("tracker_h", forest.top)],
        kernel=kernel,
        bias=bias,
        offset=tf.gather(from_word, tf.gather(next_word, schedule.items)),
        squashes=tracker.SQUASHES,
        carried=[Rows("tracker_c", forest.top)],
        combine=tracker.combine,
        written=[Rows("tracker_h", forest.row), Rows("tracker_c", forest.row)],
    )
    kernel, bias = like(words.h, cell.kernel, cell.bias)
    reduces = plan_by_transition(forest, forest.phrases)
    compose = composition_stage(forest, reduces, kernel, bias, context="tracker_h")
    tables = executor.run(tables, [track, compose])
    return State(tables["h"], tables["c"]), tables["tracker_h"]


def composition_stage(
    forest: Forest,
    schedule: Schedule,
    kernel: tf.Tensor,
    bias: tf.Tensor,
    offset: tf.Tensor | None = None,
    context: str | None = None,
) -> Stage:
    """A TreeLSTM on tables "h" and "c" that may also read each node's row of table `context`."""
    own = [] if context is None else [Rows(context, forest.row)]
    return Stage(
        schedule,
        multiplied=[Rows("h", forest.second), Rows("h", forest.top), *own],
        kernel=kernel,
        bias=bias,
        offset=offset,
        squashes=TreeLSTMCell.SQUASHES,
        carried=[Rows("c", forest.second), Rows("c", forest.top)],
        combine=TreeLSTMCell.combine,
        written=[Rows("h", forest.row), Rows("c", forest.row)],
    )


def word_tables(forest: Forest, words: State) -> Tables:
    """Tables "h" and "c" with the words filled in, and room for the phrases."""
    phrases = tf.size(forest.row) - tf.shape(words.h)[0]
    return {"h": as_table(words.h, phrases), "c": as_table(words.c, phrases)}


def empty_table(packed: Chain | Forest, width: int | tf.Tensor, dtype: tf.DType) -> tf.Tensor:
    """A table of zeros, with a row for each item."""
    return tf.zeros([tf.size(packed.row) + 1, width], dtype)
