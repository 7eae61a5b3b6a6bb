"""Which nodes a loop works on at each step, and the ways to plan that."""

from collections.abc import Callable
from typing import NamedTuple

import tensorflow as tf

from kerasnli.engine.packing import HOST, Chain, Forest, fixed_shapes

SPARE = -1  # In place of an item, where a step has more room than work.


class Schedule(NamedTuple):
    """Step `t` works on `items[splits[t]:splits[t + 1]]`. There is always at least one step."""

    items: tf.Tensor  # [scheduled]: indices into the fields of a Chain or Forest.
    splits: tf.Tensor  # [steps + 1]
    width: tf.Tensor | None = None  # The items in every step, in a schedule that XLA can compile.

    def steps(self) -> tf.Tensor:
        """How many steps there are."""
        with tf.device(HOST):
            return tf.size(self.splits) - 1

    def ordered(self, values: tf.Tensor) -> tf.Tensor:
        """An integer for each item, in the order of the schedule. A spare place stays `SPARE`."""
        with tf.device(HOST):
            picked = tf.gather(values, self.items)
            return picked if self.width is None else tf.where(self.items < 0, SPARE, picked)

    def slicer(self, step: tf.Tensor) -> Callable[[tf.Tensor], tf.Tensor]:
        """What cuts one step's part from values that are in the order of the schedule."""
        if self.width is not None:
            return lambda values: tf.slice(
                values,
                [step * self.width, *[0] * (values.shape.rank - 1)],
                [self.width, *values.shape[1:]],
            )
        begin, end = self.splits[step], self.splits[step + 1]
        return lambda values: values[begin:end]

    def at_most(self, rows: tf.Tensor) -> "Schedule":
        """Cuts the steps further, so that none has more than `rows` items."""
        if self.width is not None:
            return self
        with tf.device(HOST):
            cuts = tf.range(rows, tf.maximum(rows, tf.size(self.items)), rows)
            return self._replace(splits=tf.sort(tf.concat([self.splits, cuts], axis=0)))


def plan_by_transition(packed: Chain | Forest, items: tf.Tensor | None = None) -> Schedule:
    """Runs each item at the step of its position: all of them, or only `items`."""
    with tf.device(HOST):
        every, steps = tf.range(tf.size(packed.position)), tf.shape(packed.grid)[1]
        if not fixed_shapes():
            items = every if items is None else items
            return _plan(items, tf.gather(packed.position, items), steps)
        if items is not None:
            wanted = tf.math.unsorted_segment_sum(tf.ones_like(items), items, tf.size(every))
            every = tf.where(wanted > 0, every, SPARE)
        places = packed.sentence * steps + packed.position
        return _side_by_side(packed, tf.math.unsorted_segment_sum(every, places, tf.size(every)))


def plan_words(forest: Forest) -> Schedule:
    """Runs all words in one step, since no word waits for another."""
    with tf.device(HOST):
        if fixed_shapes():
            return _side_by_side(forest, forest.words)
        return Schedule(forest.words, tf.stack([0, tf.size(forest.words)]))


def plan_by_height(forest: Forest) -> Schedule:
    """Runs all phrases of one height in one step, from the lowest up."""
    with tf.device(HOST):
        phrases = forest.phrases
        if fixed_shapes():  # Heights depend on the trees, but post-order serves for any.
            return _side_by_side(forest, phrases)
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


def _side_by_side(packed: Chain | Forest, items: tf.Tensor) -> Schedule:
    """Step `t` takes each sentence's item `t`. Each has equally many, which stand together."""
    sentences = tf.shape(packed.grid)[0]
    steps = tf.maximum(1, tf.size(items) // tf.maximum(1, sentences))
    width = tf.size(items) // steps
    by_step = tf.transpose(tf.reshape(items, [width, steps]))
    return Schedule(tf.reshape(by_step, [-1]), width * tf.range(steps + 1), width)


def _plan(items: tf.Tensor, step_of_item: tf.Tensor, steps: tf.Tensor) -> Schedule:
    sizes = tf.math.unsorted_segment_sum(tf.ones_like(items), step_of_item, tf.maximum(steps, 1))
    order = tf.argsort(step_of_item, stable=True)
    return Schedule(tf.gather(items, order), tf.pad(tf.cumsum(sizes), [[1, 0]]))
