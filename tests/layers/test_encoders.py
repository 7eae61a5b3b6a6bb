import functools

import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings

from kerasnli.engine import inplace
from kerasnli.layers import SequenceEncoder, TreeEncoder
from tests.layers import reference, support
from tests.layers.support import assert_same, batch_of, padded, with_gradients

INTEGERS = tf.TensorSpec([None, None], tf.int32)
VARIANTS = {
    "tree": {"tracker_units": 0},
    "spinn": {},
    "unshared": {"share_repeats": False},
    "deep": {"num_layers": 3},
    "deep-tracked": {"num_layers": 2, "track_all_layers": True},
}


def embedding():
    return keras.layers.Embedding(support.VOCABULARY, 4, dtype="float64")


@functools.cache
def traced(variant):
    options = {"units": 3, "tracker_units": 2, **VARIANTS[variant]}
    encoder = TreeEncoder(embedding(), **options, dtype="float64")
    encoder.build()
    support.randomise(encoder)
    weights = [weight.value for weight in encoder.trainable_weights]

    def run(ids, transitions):
        def compute():
            result = encoder(ids, transitions, training=True)
            return result.states, result.root

        return with_gradients(compute, weights)

    return encoder, weights, tf.function(run, input_signature=[INTEGERS] * 2, autograph=False)


def check_against_reference(variant, forest, eager=False):
    encoder, weights, run = traced(variant)

    def compute():
        states = reference.tree_encoder(encoder, forest, training=True)
        return padded(states), tf.stack([nodes[-1] for nodes in states])

    ours = (run.python_function if eager else run)(*batch_of(forest))
    assert_same(ours, with_gradients(compute, weights))


@pytest.mark.parametrize("variant", VARIANTS)
@settings(max_examples=15)
@given(forest=support.forests)
def test_random_trees_match_the_equations_in_values_and_gradients(variant, forest):
    check_against_reference(variant, forest)


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("forest", support.EDGE_FORESTS, ids=str)
def test_one_word_one_row_and_one_sided_trees_match_the_equations(variant, forest):
    check_against_reference(variant, forest)


@pytest.mark.parametrize("gpu", [False, True])
def test_the_loop_is_right_eagerly_and_with_the_ops_for_gpus(gpu, monkeypatch):
    monkeypatch.setattr(inplace, "has_gpu", lambda: gpu)
    check_against_reference("deep-tracked", support.EDGE_FORESTS[-1], eager=True)


@settings(max_examples=8)
@given(forest=support.forests)
def test_a_row_depends_neither_on_padding_nor_on_batch_mates(forest):
    encoder = traced("deep-tracked")[0]
    result = encoder(*batch_of(forest, extra=2))
    for row, tree in enumerate(forest):
        (alone,) = reference.tree_encoder(encoder, [tree], training=False)
        spans = support.spans_of(tree)
        assert_same([result.states[row, : len(spans)], result.root[row]], [alone, alone[-1]])
        assert result.spans[row].numpy()[result.mask[row]].tolist() == spans
        assert not result.states[row, len(spans) :].numpy().any()


def test_moving_statistics_count_every_occurrence_of_a_word():
    encoder = TreeEncoder(embedding(), units=3, dtype="float64")
    forest = [(1, (1, 2)), (1, (1, 2)), 3]
    encoder(*batch_of(forest), training=True)
    projected = encoder.projection(encoder.embedding(np.array([1, 1, 2, 1, 1, 2, 3])))
    assert_same([encoder.norm.moving_mean], [0.1 * np.mean(projected, axis=0)])


@settings(max_examples=8)
@given(forest=support.forests)
def test_stacked_lstms_match_the_equations_from_any_initial_state(forest):
    encoder = SequenceEncoder(embedding(), 3, num_layers=2, return_state=True, dtype="float64")
    encoder.build()
    support.randomise(encoder)
    start = tf.constant(np.random.default_rng(1).normal(size=(2, 2, len(forest), 3)))
    sources = [start] + [weight.value for weight in encoder.trainable_weights]

    def ours():
        initial = [tuple(layer) for layer in start]
        words, final = encoder(batch_of(forest)[0], initial_state=initial)
        return words.states, words.root, final[-1].h

    def theirs():
        states = [
            reference.sequence_encoder(
                encoder, reference.words_of(tree), [reference.Node(*s) for s in start[:, :, row]]
            )
            for row, tree in enumerate(forest)
        ]
        last = tf.stack([words[-1] for words in states])
        return padded(states), last, last

    assert_same(with_gradients(ours, sources), with_gradients(theirs, sources))
