"""Attention that a TreeLSTM accumulates up the hypothesis's tree."""

import keras
import tensorflow as tf

from kerasnli.constants import PAD, REDUCE, SHIFT
from kerasnli.layers import executor, loops
from kerasnli.layers.attention import Attended, Attention
from kerasnli.layers.encoder import Constituents
from kerasnli.layers.packing import HOST, build_chain, build_forest, pack
from kerasnli.layers.schedule import plan_by_height, plan_by_transition
from kerasnli.layers.tree_lstm_cell import TreeLSTMCell


@keras.saving.register_keras_serializable("kerasnli")
class TreeAttention(Attention):
    """Constituent-by-constituent attention along a tree (Gupta and Desai, eq. 10-12).

    Each hypothesis constituent attends over all of the premise's, with a query made of its own
    state and its children's attention states. A TreeLSTM then composes those children with
    [attended premise; hypothesis state]. A word's children are zeros.

    Args:
        units: The width of the attention and of the TreeLSTM.

    Call with `premise` and `hypothesis` as `Constituents`; the hypothesis's must be a tree's.
    It returns `Attended`. Padding gets no weight and takes no step.
    """

    def build(self, premise_shape: tuple, hypothesis_shape: tuple) -> None:
        premise_width, hypothesis_width = premise_shape[0][-1], hypothesis_shape[0][-1]
        self.build_attention(premise_width, hypothesis_width)
        self.state_kernel = self.new_kernel("state_kernel", 2 * self.units)  # [left; right]
        self.cell = TreeLSTMCell(self.units, dtype=self.dtype_policy)
        self.cell.build(inputs_shape=(None, premise_width + hypothesis_width))

    def call(self, premise: Constituents, hypothesis: Constituents) -> Attended:
        premise, hypothesis = Constituents(*premise), Constituents(*hypothesis)
        with tf.device(HOST):
            is_word = tf.equal(hypothesis.spans[..., 1] - hypothesis.spans[..., 0], 1)
            forest = build_forest(tf.where(hypothesis.mask, tf.where(is_word, SHIFT, REDUCE), PAD))
            lengths = tf.reduce_sum(tf.cast(is_word, tf.int32), axis=1)
            words = build_chain(tf.sequence_mask(lengths))

        def states_of(nodes: tf.Tensor) -> tf.Tensor:
            places = (tf.gather(part, nodes) for part in (forest.sentence, forest.position))
            return pack(hypothesis.states, *places)

        widths = [2 * self.units, premise.states.shape[-1], hypothesis.states.shape[-1]]
        child_kernel, attended_kernel, own_kernel = tf.split(self.cell.kernel, widths)
        tables = self.loop_tables(premise.states, premise.mask, forest)

        # No word waits for another. They still go one position at a time, so that memory holds
        # one copy of the premises and not one for each word. A word's row is the same in both.
        by_position = plan_by_transition(words)
        own = states_of(forest.words())
        look = self.attention_stage(words, by_position, tf.gather(own, by_position.items), [], None)
        tables = executor.run(tables, [look])
        gates = tf.gather(tables["attended"], words.row) @ attended_kernel + own @ own_kernel
        gates = tf.split(tf.nn.bias_add(gates, self.cell.bias), self.cell.GATES, axis=1)
        word_states = loops.State(*self.cell.activate(*gates))
        tables.update(loops.word_tables(forest, word_states))

        by_height = plan_by_height(forest)
        own = states_of(by_height.items)
        children = [forest.second, forest.top]
        look = self.attention_stage(forest, by_height, own, children, self.state_kernel)
        compose = loops.composition_stage(
            forest,
            by_height,
            kernel=tf.concat([child_kernel, attended_kernel], axis=0),
            offset=tf.nn.bias_add(own @ own_kernel, self.cell.bias),
            context="attended",
        )
        tables = executor.run(tables, [look, compose])
        return Attended(
            tf.gather(tables["h"], forest.root), tf.gather(tables["weights"], forest.grid)
        )
