"""Trees as nested tuples of word ids, and comparison with the reference."""

import numpy as np
import tensorflow as tf
from hypothesis import strategies as st

from kerasnli.constants import REDUCE, SHIFT
from tests.layers.reference import words_of

VOCABULARY = 9

trees = st.recursive(st.integers(1, VOCABULARY - 1), lambda t: st.tuples(t, t), max_leaves=6)
forests = st.lists(trees, min_size=1, max_size=3)

LEFT = ((((1, 2), 3), 4), 5)
RIGHT = (5, (4, (3, (2, 1))))
EDGE_FORESTS = [[3], [3, 4], [LEFT], [RIGHT], [LEFT, 2, RIGHT, LEFT, ((1, 2), (3, 4))]]


def transitions_of(tree):
    if isinstance(tree, int):
        return [SHIFT]
    return [*transitions_of(tree[0]), *transitions_of(tree[1]), REDUCE]


def spans_of(tree, start=0):
    if isinstance(tree, int):
        return [[start, start + 1]]
    left = spans_of(tree[0], start)
    right = spans_of(tree[1], left[-1][1])
    return [*left, *right, [start, right[-1][1]]]


def padded(rows, extra=0):
    width = max(len(row) for row in rows) + extra
    parts = [tf.convert_to_tensor(row) for row in rows]
    return tf.stack([tf.pad(p, [[0, width - len(p)]] + [[0, 0]] * (p.ndim - 1)) for p in parts])


def batch_of(forest, extra=0):
    return padded([*map(words_of, forest)], extra), padded(
        [*map(transitions_of, forest)], 3 * extra
    )


def randomise(layer):
    """Moves every weight off its first value, where a mistake could hide."""
    rng = np.random.default_rng(0)
    for weight in layer.weights:
        low = 0.5 if weight.name == "moving_variance" else -0.8
        weight.assign(rng.uniform(low, 0.8, weight.shape))


def with_gradients(compute, sources):
    """Returns `compute()`'s tensors, and the gradients of an uneven sum of them."""
    with tf.GradientTape() as tape:
        tape.watch(sources)
        outputs = compute()
        flat = tf.concat([tf.reshape(output, [-1]) for output in outputs], axis=0)
        total = tf.reduce_sum(flat * tf.sin(tf.cast(tf.range(tf.size(flat)) + 1, flat.dtype)))
    gradients = tape.gradient(total, sources)
    return [*outputs] + [
        tf.zeros_like(source) if gradient is None else tf.convert_to_tensor(gradient)
        for source, gradient in zip(sources, gradients, strict=True)
    ]


def assert_same(actual, expected):
    for ours, theirs in zip(actual, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-9, atol=1e-10)
