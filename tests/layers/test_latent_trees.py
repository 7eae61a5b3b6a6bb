"""The encoder that chooses its own trees, against the float64 equations."""

import functools

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import example, given, settings

from kerasnli.layers.latent_tree_encoder import LatentTreeEncoder
from tests.layers import reference, support
from tests.layers.support import assert_same, batch_of, padded, transitions_of, with_gradients
from tests.layers.test_encoders import INTEGERS, embedding

NOISE = np.random.default_rng(0).gumbel(size=(12, 12))


class KnownNoise(LatentTreeEncoder):
    def noise(self, rows, width):
        return tf.tile(tf.constant(NOISE)[:width, None, :width], [1, rows, 1])


@functools.cache
def traced(xla):
    encoder = KnownNoise(embedding(), 3, dtype="float64")
    encoder.build()
    support.randomise(encoder)
    weights = [weight.value for weight in encoder.trainable_weights]

    def run(ids):
        found = []

        def compute():
            found.extend(encoder(ids, training=True))
            return found[:1]

        return with_gradients(compute, weights), found[1]

    options = {"input_signature": [INTEGERS], "autograph": False, "jit_compile": xla}
    return encoder, weights, tf.function(run, **options)


def check_training(forest, xla):
    encoder, weights, run = traced(xla)
    trees = []

    def compute():
        each = zip(forest, reference.leaves(encoder, forest, training=True), strict=True)
        found = [reference.latent_tree(encoder, *sentence, NOISE) for sentence in each]
        trees.extend(transitions_of(tree) for _, tree in found)
        return [tf.stack([root for root, _ in found])]

    ours, transitions = run(batch_of(forest, extra=1)[0])
    assert_same(ours, with_gradients(compute, weights))
    np.testing.assert_array_equal(transitions, padded(trees, extra=2))


@settings(max_examples=8)
@given(forest=support.forests)
@example(forest=[3])
@example(forest=support.EDGE_FORESTS[-1])
def test_training_matches_the_equations_in_values_gradients_and_trees(forest):
    check_training(forest, xla=False)


def test_so_it_does_under_xla():
    check_training(support.EDGE_FORESTS[-1], xla=True)


@pytest.mark.parametrize("forest", support.EDGE_FORESTS, ids=str)
def test_scoring_takes_the_best_merge_whatever_the_padding_and_batch_mates(forest):
    encoder = traced(False)[0]
    root, transitions = encoder(batch_of(forest, extra=2)[0])
    for row, tree in enumerate(forest):
        h, made = reference.latent_tree(encoder, tree, reference.leaves(encoder, [tree], False)[0])
        assert_same([root[row]], [h])
        assert np.trim_zeros(transitions[row].numpy()).tolist() == transitions_of(made)


def test_training_draws_other_trees_each_time():
    encoder, ids = LatentTreeEncoder(embedding(), 3, dtype="float64"), tf.range(1, 9)[None]
    drawn = {encoder(ids, training=True).transitions.numpy().tobytes() for _ in range(3)}
    assert len(drawn) > 1
