import functools

import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from kerasnli.layers import (
    Constituents,
    FinalAttention,
    LinearAttention,
    TreeAttention,
    tree_attention,
)
from tests.layers import reference, support
from tests.layers.support import LEFT, RIGHT, assert_same, padded, with_gradients

REFERENCES = {
    LinearAttention: reference.linear_attention,
    TreeAttention: reference.tree_attention,
    FinalAttention: reference.final_attention,
}
WIDTHS = (4, 5)  # Unlike each other and the units, so that no kernel fits in a wrong place.


def constituents(states, spans):
    mask = spans[..., 1] > 0
    last = tf.reduce_sum(tf.cast(mask, tf.int32), axis=1) - 1
    return Constituents(states, mask, spans, tf.gather(states, last, batch_dims=1))


@functools.cache
def traced(kind, aligned_start):
    layer = kind(3, aligned_start, dtype="float64")
    widths = (4, 4) if aligned_start else WIDTHS
    layer.build(*[[(None, None, width)] for width in widths])
    support.randomise(layer)
    weights = [weight.value for weight in layer.trainable_weights]

    def run(states, spans):
        return with_gradients(lambda: layer(*map(constituents, states, spans)), weights + states)

    signature = [
        [tf.TensorSpec([None, None, width], tf.float64) for width in widths],
        [tf.TensorSpec([None, None, 2], tf.int32)] * 2,
    ]
    return layer, widths, weights, tf.function(run, input_signature=signature, autograph=False)


def check_against_reference(kind, pairs, eager=False, aligned_start=False):
    layer, widths, weights, run = traced(kind, aligned_start)
    spans = [padded([*map(support.spans_of, side)]) for side in zip(*pairs, strict=True)]
    # Padding holds noise too: it must get no weight and no gradient.
    rng = np.random.default_rng(2)
    states = [
        tf.constant(rng.normal(size=(*s.shape[:2], w))) for s, w in zip(spans, widths, strict=True)
    ]

    def compute():
        finals, alphas = [], []
        for row, pair in enumerate(pairs):
            real = [s[row, : len(support.spans_of(t))] for s, t in zip(states, pair, strict=True)]
            final, alpha = REFERENCES[kind](layer, *real, pair[1])
            finals.append(final)
            alphas.append(tf.pad(alpha, [[0, 0], [0, states[0].shape[1] - alpha.shape[1]]]))
        return tf.stack(finals), padded(alphas)

    assert_same(
        (run.python_function if eager else run)(states, spans),
        with_gradients(compute, weights + states),
    )


@pytest.mark.parametrize("kind", REFERENCES)
@settings(max_examples=15)
@given(pairs=st.lists(st.tuples(support.trees, support.trees), min_size=1, max_size=3))
def test_random_pairs_match_the_equations_in_values_and_gradients(kind, pairs):
    check_against_reference(kind, pairs)


@pytest.mark.parametrize("kind", REFERENCES)
@pytest.mark.parametrize(
    "pairs",
    [[(1, 1)], [(LEFT, RIGHT)], [(1, LEFT), (RIGHT, 1), (LEFT, ((1, 2), (3, 4)))]],
    ids=["one word", "one row", "mixed"],
)
def test_edge_cases_match_the_equations(kind, pairs):
    check_against_reference(kind, pairs)


def test_a_height_that_is_cut_into_several_steps_gives_the_same(monkeypatch):
    monkeypatch.setattr(tree_attention, "MAX_SCORES", 18)  # Two rows a step.
    check_against_reference(TreeAttention, [(LEFT, ((1, 2), (3, 4))), (1, RIGHT)], eager=True)


@pytest.mark.parametrize("kind", REFERENCES)
def test_the_bias_of_an_aligned_start_matches_the_equations(kind):
    check_against_reference(kind, [(1, LEFT), (RIGHT, 1)], eager=True, aligned_start=True)


@pytest.mark.parametrize("kind", REFERENCES)
def test_an_aligned_start_attends_to_the_equal_state_before_any_training(kind):
    keras.utils.set_random_seed(0)
    states = np.random.default_rng(0).normal(0, 0.15, (1, 7, 64)).astype("float32")
    premise = constituents(tf.constant(states), padded([support.spans_of(((1, 2), (3, 4)))]))
    word = constituents(premise.states[:, 3:4], padded([support.spans_of(1)]))
    assert kind(63, aligned_start=True)(premise, word).weights[0, 0, 3] > 0.7
    assert kind(63)(premise, word).weights[0, 0, 3] < 0.3


def test_an_aligned_start_needs_states_of_one_width():
    with pytest.raises(ValueError, match="Received: 4 and 5"):
        LinearAttention(3, aligned_start=True).build(*[[(None, None, width)] for width in WIDTHS])
