"""The loops under XLA, against the float64 equations."""

import functools

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import example, given, settings
from hypothesis import strategies as st

from kerasnli.layers import LinearAttention, TreeAttention
from tests.layers import reference, support, test_attention, test_encoders, test_tree_align
from tests.layers.support import LEFT, RIGHT, assert_same, batch_of, padded, with_gradients

WORDS = 7  # All batches are padded to one shape, so that each function is compiled once.
NODES = 2 * WORDS - 1

four_trees = st.lists(support.trees, min_size=4, max_size=4)
ONE_WORD, REPEATED = [1, 2, 3, 1], [LEFT, LEFT, RIGHT, ((1, 2), (3, 4))]


@functools.cache
def compiled(run):
    return tf.function(run.python_function, jit_compile=True, autograph=False)


def widened(tensor, *sizes):
    """Pads the axes that follow the first."""
    extra = [size - has for size, has in zip(sizes, tensor.shape[1:], strict=False)]
    return tf.pad(tensor, [[0, n] for n in (0, *extra, *[0] * (tensor.ndim - 1 - len(extra)))])


def fixed_batch(forest):
    ids, transitions = batch_of(forest)
    return widened(ids, WORDS), widened(transitions, NODES)


@pytest.mark.parametrize("variant", ["tree", "spinn", "deep-tracked"])
@settings(max_examples=6)
@given(forest=four_trees)
@example(forest=ONE_WORD)
@example(forest=REPEATED)
def test_tree_encoders(variant, forest):
    encoder, weights, run = test_encoders.traced(variant)

    def compute():
        states = reference.tree_encoder(encoder, forest, training=True)
        return widened(padded(states), NODES), tf.stack([nodes[-1] for nodes in states])

    assert_same(compiled(run)(*fixed_batch(forest)), with_gradients(compute, weights))


@pytest.mark.parametrize("kind", [LinearAttention, TreeAttention])
@settings(max_examples=6)
@given(forest=four_trees)
@example(forest=ONE_WORD)
@example(forest=REPEATED)
def test_attention_layers(kind, forest):
    layer, widths, weights, run = test_attention.traced(kind, False)
    sides = forest[:2], forest[2:]
    spans = [widened(padded([*map(support.spans_of, side)]), NODES) for side in sides]
    states = [tf.constant(np.random.default_rng(w).normal(size=(2, NODES, w))) for w in widths]

    def compute():
        finals, alphas = [], []
        for row, pair in enumerate(zip(*sides, strict=True)):
            real = [s[row, : len(support.spans_of(t))] for s, t in zip(states, pair, strict=True)]
            final, alpha = test_attention.REFERENCES[kind](layer, *real, pair[1])
            finals.append(final)
            alphas.append(widened(alpha[None], NODES, NODES))
        return tf.stack(finals), tf.concat(alphas, 0)

    assert_same(compiled(run)(states, spans), with_gradients(compute, weights + states))


@settings(max_examples=6)
@given(forest=four_trees)
@example(forest=ONE_WORD)
@example(forest=REPEATED)
def test_alignment(forest):
    encoder, comparison, weights, run = test_tree_align.traced()

    def compute():
        states = padded([reference.context_encoder(encoder, tree) for tree in forest])
        pairs = zip(forest[:2], forest[2:], strict=True)
        features, alphas = zip(
            *(reference.tree_align(encoder, comparison, *pair) for pair in pairs), strict=True
        )
        square = tf.concat([widened(alpha[None], NODES, NODES) for alpha in alphas], 0)
        return widened(states, NODES), tf.stack(features), square

    assert_same(compiled(run)(*fixed_batch(forest)), with_gradients(compute, weights))
