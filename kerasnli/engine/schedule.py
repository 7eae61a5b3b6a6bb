"""Which nodes a loop works on at each step, and the two ways to plan that."""

from typing import NamedTuple

import tensorflow as tf

from kerasnli.engine.packing import HOST, Chain, Forest


class Schedule(NamedTuple):
    """Step `t` works on `items[splits[t]:splits[t + 1]]`. There is always at least one step."""

    items: tf.Tensor  # [scheduled]: indices into the fields of a Chain or Forest.
    splits: tf.Tensor  # [steps + 1]

    def at_most(self, rows: tf.Tensor) -> "Schedule":
        """Cuts the steps further, so that none has more than `rows` items."""
        with tf.device(HOST):
            cuts = tf.range(rows, tf.maximum(rows, tf.size(self.items)), rows)
            return self._replace(splits=tf.sort(tf.concat([self.splits, cuts], axis=0)))


def plan_by_transition(packed: Chain | Forest, items: tf.Tensor | None = None) -> Schedule:
    """Runs each item at the step of its position: all of them, or only `items`."""
    with tf.device(HOST):
        if items is None:
            items = tf.range(tf.size(packed.position))
        return _plan(items, tf.gather(packed.position, items), tf.shape(packed.grid)[1])


def plan_by_height(forest: Forest) -> Schedule:
    """Runs all phrases of one height in one step, from the lowest up."""
    with tf.device(HOST):
        phrases = forest.phrases
        left, right = tf.gather(forest.second, phrases), tf.gather(forest.top, phrases)
        of_words = tf.zeros([1 + tf.size(forest.row) - tf.size(phrases)], tf.int32)

        def grow(heights: tf.Tensor, _: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            by_row = tf.concat([of_words, heights], axis=0)
            grown = 1 + tf.maximum(tf.gather(by_row, left), tf.gather(by_row, right))
            return grown, tf.reduce_any(grown > heights)

        heights, _ = tf.while_loop(
            lambda _, changed: changed,
            grow,
            (tf.zeros_like(phrases), tf.constant(True)),
            shape_invariants=(tf.TensorShape([None]), tf.TensorShape([])),
        )
        return _plan(phrases, heights - 1, tf.reduce_max(heights))


def _plan(items: tf.Tensor, step_of_item: tf.Tensor, steps: tf.Tensor) -> Schedule:
    sizes = tf.math.unsorted_segment_sum(tf.ones_like(items), step_of_item, tf.maximum(steps, 1))
    order = tf.argsort(step_of_item, stable=True)
    return Schedule(tf.gather(items, order), tf.pad(tf.cumsum(sizes), [[1, 0]]))
