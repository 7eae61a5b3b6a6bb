"""The shipped model's two layers, against their equations."""

import functools

import keras
import pytest
import tensorflow as tf
from hypothesis import example, given, settings
from hypothesis import strategies as st

from kerasnli.layers.context_encoder import ContextEncoder
from kerasnli.layers.tree_comparison import TreeComparison
from tests.layers import reference, support
from tests.layers.support import LEFT, RIGHT, assert_same, batch_of, padded, with_gradients

pytestmark = pytest.mark.xdist_group("tree-align layers")


@functools.cache
def traced():
    embedding = keras.layers.Embedding(support.VOCABULARY, 4, dtype="float64")
    encoder = ContextEncoder(embedding, units=5, dtype="float64")  # Its directions are unequal.
    comparison = TreeComparison(3, dtype="float64")
    encoder.build()
    comparison.build([(None, None, 5)])
    for layer in (encoder, comparison):
        support.randomise(layer)
    weights = [w.value for layer in (encoder, comparison) for w in layer.trainable_weights]

    def run(ids, transitions):
        def compute():
            both = encoder(ids, transitions, training=True)
            return both.states, *comparison(both)

        return with_gradients(compute, weights)

    signature = [tf.TensorSpec([None, None], tf.int32)] * 2
    return encoder, comparison, weights, tf.function(run, signature, autograph=False)


@settings(max_examples=10)
@given(pairs=st.lists(st.tuples(support.trees, support.trees), min_size=1, max_size=3))
@example(pairs=[(1, 2)])
@example(pairs=[(LEFT, 3), (LEFT, RIGHT), (4, ((1, 2), (3, 4)))])
def test_random_pairs_match_the_equations_in_values_and_gradients(pairs):
    encoder, comparison, weights, run = traced()
    forest = [tree for side in zip(*pairs, strict=True) for tree in side]

    def compute():
        states = padded([reference.context_encoder(encoder, tree) for tree in forest])
        features, alphas = zip(
            *(reference.tree_align(encoder, comparison, *pair) for pair in pairs), strict=True
        )
        square = [tf.pad(a, [[0, states.shape[1] - size] for size in a.shape]) for a in alphas]
        return states, tf.stack(features), tf.stack(square)

    assert_same(run(*batch_of(forest)), with_gradients(compute, weights))
