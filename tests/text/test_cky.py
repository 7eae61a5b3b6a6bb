from functools import cache

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from kerasnli.constants import PAD, REDUCE, SHIFT
from kerasnli.text.cky import best_trees
from kerasnli.text.trees import format_tree, read_tree

decode = tf.function(
    best_trees,
    input_signature=[tf.TensorSpec([None, None, None]), tf.TensorSpec([None], tf.int32)],
)


def recursive_best(scores, length):
    @cache
    def best(start, end):
        if end - start == 1:
            return 0.0, (SHIFT,)
        children = [(best(start, at), best(at, end)) for at in range(start + 1, end)]
        total, steps = max((left[0] + right[0], left[1] + right[1]) for left, right in children)
        return total + scores[start, end], (*steps, REDUCE)

    return list(best(0, length)[1]) if length else []


@given(st.lists(st.integers(0, 12), max_size=5), st.integers(0, 1000))
def test_finds_the_best_tree(lengths, seed):
    n = max(lengths, default=0)
    scores = np.random.default_rng(seed).normal(size=(len(lengths), n + 1, n + 1)).astype("float32")
    found = decode(scores, np.array(lengths, np.int32)).numpy()
    assert found.shape == (len(lengths), max(2 * n - 1, 0))
    for row, chart, length in zip(found.tolist(), scores, lengths, strict=True):
        expected = recursive_best(chart, length)
        assert row == expected + [PAD] * (len(row) - len(expected))


@pytest.mark.parametrize("score", [0.0, np.nan, np.inf, -np.inf])
def test_any_scores_give_a_tree(score):
    (row,) = decode(tf.fill([1, 7, 7], score), [6]).numpy().tolist()
    assert list(read_tree(format_tree(list("abcdef"), row)).transitions) == row
