"""`--drop-overlap`"""

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import example, given, settings
from hypothesis import strategies as st

import kerasnli
from kerasnli.constants import UNKNOWN_ID
from kerasnli.models.overlap import without_overlap
from kerasnli.readers.pairs import PairSet
from tests import support
from tests.layers.reference import words_of
from tests.layers.support import batch_of, transitions_of

trees = st.recursive(st.integers(UNKNOWN_ID, 3), lambda t: st.tuples(t, t), max_leaves=7)


def phrases(tree):
    if isinstance(tree, int):
        return set()
    own = set() if UNKNOWN_ID in words_of(tree) else {tuple(words_of(tree))}
    return own | phrases(tree[0]) | phrases(tree[1])


def pruned(tree, shared):
    if tuple(words_of(tree)) in shared:
        return None
    if isinstance(tree, int):
        return tree
    left, right = (pruned(child, shared) for child in tree)
    return (left, right) if left and right else left or right


def check(function, pairs):
    expected = []
    for pair in pairs:
        shorter = [pruned(tree, phrases(pair[0]) & phrases(pair[1])) for tree in pair]
        expected.append(shorter if all(shorter) else pair)
    ids, transitions = batch_of([pair[side] for side in (0, 1) for pair in pairs], extra=1)
    found = function(ids, transitions)
    for row, tree in enumerate(pair[side] for side in (0, 1) for pair in expected):
        words = np.trim_zeros(found.ids[row].numpy(), "b").tolist()
        assert words == words_of(tree)
        assert np.trim_zeros(found.transitions[row].numpy(), "b").tolist() == transitions_of(tree)
        assert tf.gather(ids[row], found.places[row, : len(words)]).numpy().tolist() == words


PAIRS = [
    (((2, 3), (4, (2, 5))), ((2, 3), 6)),
    (((2, 3), 4), (2, (3, 4))),  # Nothing would be left.
    (((2, 3), 4), (5, (3, 4))),  # The same words, but no phrase of the premise.
    (((UNKNOWN_ID, 3), 4), ((UNKNOWN_ID, 3), 5)),
    ((6, (((2, 3), 4), (2, 3))), ((2, (3, 4)), ((2, 3), 7))),
]


@settings(max_examples=40)
@given(pairs=st.lists(st.tuples(trees, trees), min_size=1, max_size=3))
@example(pairs=PAIRS)
def test_shared_phrases_go_unless_that_empties_a_side(pairs):
    check(without_overlap, pairs)


def test_it_compiles():
    check(tf.function(without_overlap, jit_compile=True, autograph=False), PAIRS)


@pytest.fixture(scope="module")
def run():
    config = support.tiny_config("linear-att", drop_overlap=True, trees="balanced")
    pairs = PairSet(support.corpus()[0].pairs[:200])
    data = kerasnli.prepare(config, pairs, pairs)
    return kerasnli.Run(kerasnli.build_model(config, data.vectors), data.preprocessor)


def test_a_run_answers_as_if_they_were_not_there_in_bulk_and_as_it_serves(run):
    premises = ["the dog is chasing", "the cat is chasing", "is chasing", "the cat is chasing"]
    hypotheses = ["the dog a man", "the cat a man", "a man", "the dog a man"]
    served = support.as_array(run.predict(premises, hypotheses))
    np.testing.assert_allclose(served[:2], served[[2, 2]], atol=1e-6)
    assert np.abs(served[3] - served[2]).max() > 1e-5
    bulk = run.probabilities(support.encoded(run, premises, hypotheses))
    np.testing.assert_allclose(bulk, served, atol=1e-6)


def test_explanations_name_the_words_that_are_left(run):
    (found,) = run.explain("the dog is chasing", "a man the dog")
    assert found.premise_phrases == ["is", "chasing", "is chasing"]
    assert found.hypothesis_phrases == ["a", "man", "a man"]
    np.testing.assert_allclose(found.weights.sum(axis=1), 1, atol=1e-5)
