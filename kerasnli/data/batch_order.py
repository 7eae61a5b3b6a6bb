"""Which pairs are in which training batch: a function of the seed and the epoch alone."""

import numpy as np
import tensorflow as tf

POOL_BATCHES = 32  # How many batches' worth of shuffled pairs are sorted by length together.


class BatchOrder:
    """Cuts two or more pairs into batches. A tail of one pair joins the batch before it.

    Args:
        group: [pairs]: the number, from 0, of each pair's premise. A group stays together.
        length: [pairs]: the tokens of the longest sentence in each pair's group.
        cells: If given, a batch is smaller where its rows times its length squared would pass this.

    Attributes:
        steps: The batches in an epoch.
        apart: How many pairs go in smaller batches.
    """

    def __init__(
        self, group: np.ndarray, length: np.ndarray, batch_size: int, cells: int | None
    ) -> None:
        self._group, self._length, self._batch_size = group, length, batch_size
        *long, self.apart = _long_bounds(length, batch_size, cells) if cells else [0]
        usual = range(self.apart, len(group) - 1, batch_size)
        self._bounds = np.array([*long, *usual, len(group)])
        self.steps = len(self._bounds) - 1
        self._traced = tf.function(self._shuffled, [tf.TensorSpec([2], tf.int64)], autograph=False)

    def batches(self, epochs: tf.data.Dataset, seed: int) -> tf.data.Dataset:
        """Maps epoch numbers to their batches' pair indices."""
        bounds = tf.constant(self._bounds)

        def batches_of(epoch: tf.Tensor) -> tf.data.Dataset:
            order, numbers = self._traced(tf.stack([np.int64(seed), epoch]))
            each = tf.data.Dataset.from_tensor_slices(numbers)
            return each.map(lambda n: order[bounds[n] : bounds[n + 1]])

        return epochs.flat_map(batches_of)

    def _shuffled(self, seed: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """The pairs in the order that the bounds cut, and the order of the batches."""
        seeds, pairs = tf.random.experimental.stateless_split(seed, 3), len(self._group)
        group, length = tf.constant(self._group), tf.constant(self._length)

        def permutation(count: int, which: int) -> tf.Tensor:
            return tf.random.experimental.stateless_shuffle(tf.range(count), seeds[which])

        # Shuffle the groups and the pairs in each, set the longest apart, and sort each pool.
        order = permutation(pairs, 0)
        group_rank = tf.gather(permutation(int(self._group.max()) + 1, 1), group)
        order = longest = _sorted_by(order, tf.gather(group_rank, order))
        if self.apart:
            ranks = tf.argsort(-tf.gather(length, order), stable=True)
            longest, order = tf.gather(order, ranks), tf.gather(order, tf.sort(ranks[self.apart :]))
        pool = tf.range(pairs - self.apart) // min(POOL_BATCHES * self._batch_size, pairs)
        order = _sorted_by(order, pool * (int(self._length.max()) + 1) + tf.gather(length, order))
        return tf.concat([longest[: self.apart], order], axis=0), permutation(self.steps, 2)


def _long_bounds(length: np.ndarray, batch_size: int, cells: int) -> list[int]:
    """Cuts smaller batches from the longest pairs, for as long as full ones cost too much."""
    descending, bounds = np.sort(length)[::-1], [0]
    while bounds[-1] < len(length) - 1:
        rows = max(2, cells // int(descending[bounds[-1]]) ** 2)
        if rows >= batch_size:
            break
        bounds.append(min(bounds[-1] + rows, len(length)))
    return bounds


def _sorted_by(values: tf.Tensor, keys: tf.Tensor) -> tf.Tensor:
    return tf.gather(values, tf.argsort(keys, stable=True))
