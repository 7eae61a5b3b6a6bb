"""Attention that a TreeLSTM accumulates up the hypothesis's tree."""

import keras
import tensorflow as tf

from kerasnli.engine import executor
from kerasnli.engine.affine import affine
from kerasnli.engine.packing import HOST, build_forest, pack
from kerasnli.engine.schedule import plan_by_height, plan_words
from kerasnli.layers import loops
from kerasnli.layers.attention import Attended, Attention
from kerasnli.layers.encoder import Constituents
from kerasnli.layers.tree_lstm_cell import TreeLSTMCell

# Each attention score needs a few vectors. A height with more is cut into steps that fit a cache.
MAX_SCORES = 2**12


@keras.saving.register_keras_serializable("kerasnli")
class TreeAttention(Attention):
    """Constituent-by-constituent attention along a tree (Gupta and Desai, eq. 10-12).

    Each hypothesis constituent attends over all of the premise's, with a query made of its own
    state and its children's attention states. A TreeLSTM then composes those children with
    [attended premise; hypothesis state]. A word's children are zeros.

    Args:
        units: The width of the attention and of the TreeLSTM.
        aligned_start: Whether to add a bias inside the attention's tanh, and to start out attending
            to the premise states that are most like the hypothesis's. It learns much faster.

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
        forest = build_forest(hypothesis.transitions())
        with tf.device(HOST):
            most = tf.maximum(1, MAX_SCORES // tf.maximum(1, tf.shape(premise.mask)[1]))

        def states_of(nodes: tf.Tensor) -> tf.Tensor:
            places = (tf.gather(part, nodes) for part in (forest.sentence, forest.position))
            return pack(hypothesis.states, *places)

        tables = self.loop_tables(premise.states, premise.mask, forest)

        words, at_once = forest.words, plan_words(forest).at_most(most)
        look = self.attention_stage(forest, at_once, states_of(at_once.items), [], None)
        of_words = executor.run(tables, [look])
        attended = of_words["attended"][1 : tf.size(words) + 1]
        tables.update(loops.word_tables(forest, self._word_states(attended, states_of(words))))

        by_height = plan_by_height(forest).at_most(most)
        own = states_of(by_height.items)
        children = [forest.second, forest.top]
        look = self.attention_stage(forest, by_height, own, children, self.state_kernel)
        kernel, own_kernel = tf.split(self.cell.kernel, [-1, own.shape[-1]])
        compose = loops.composition_stage(
            forest, by_height, kernel, self.cell.bias, own @ own_kernel, context="attended"
        )
        tables = executor.run(tables, [look, compose])
        weights = tf.gather(of_words["weights"] + tables["weights"], forest.grid)
        return Attended(tf.gather(tables["h"], forest.root), weights)

    def _word_states(self, attended: tf.Tensor, own: tf.Tensor) -> loops.State:
        """The cell without the kernel's rows for children, or its columns for forget gates."""
        kernel = self.cell.kernel[2 * self.units :]
        parts = (tf.split(w, self.cell.GATES, axis=-1) for w in (kernel, self.cell.bias))
        kernel, bias = (tf.concat([i, o, g], axis=-1) for i, _, _, o, g in parts)
        i, o, g = tf.split(affine([attended, own], kernel, bias), 3, axis=1)
        return loops.State(*self.cell.activate(i, None, None, o, g))
