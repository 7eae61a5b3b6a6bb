"""The tf.data pipeline from a corpus to batches."""

import copy

import numpy as np
import tensorflow as tf

from kerasnli.data.corpus import Corpus
from kerasnli.errors import InputError
from kerasnli.text.chunks import MAX_ROWS, chunk_bounds
from kerasnli.text.vocabulary import Vocabulary

POOL_BATCHES = 32  # How many batches' worth of shuffled pairs are sorted by length together.
# Padding and attention grow with a batch's rows times its longest sentence's tokens squared. Past
# what this many rows (or the batch size, if larger) of this many tokens cost, a batch is smaller.
USUAL_ROWS, USUAL_TOKENS = 128, 128


class EncodedPairs:
    """Pairs as ids and transitions in memory, from which datasets for Keras are made.

    Each dataset yields `(inputs, labels)`. `inputs` is a dict of `premise_ids`,
    `premise_transitions`, `hypothesis_ids` and `hypothesis_transitions`: int32 [batch, length],
    padded on the right with 0. Nothing is cropped, and every pair is in some batch.
    """

    def __init__(self, corpus: Corpus, vocabulary: Vocabulary) -> None:
        self.corpus = corpus
        table = corpus.sentences
        lengths = table.lengths.astype(np.int32)
        # A group is all the pairs of one premise. Its length is that of its longest sentence.
        premises, group = np.unique(corpus.premise, return_inverse=True)
        group_length = lengths[premises]
        np.maximum.at(group_length, group, lengths[corpus.hypothesis])
        self._group, self._group_count = group.astype(np.int32), len(premises)
        self._bucket, self._bounded = group_length[group], True

        with tf.device("CPU"):
            self._ids = tf.gather(vocabulary.lookup(corpus.keys()), table.tokens)
            self._transitions = tf.constant(table.transitions)
            self._starts, self._lengths = tf.constant(table.starts), tf.constant(lengths)
            self._sides = {n: tf.constant(getattr(corpus, n)) for n in ("premise", "hypothesis")}
            self._labels = tf.constant(corpus.labels)

    def __len__(self) -> int:
        return len(self.corpus)

    def steps_per_epoch(self, batch_size: int) -> int:
        """How many batches an epoch has. A tail of one row joins the batch before it."""
        return len(self._training_bounds(batch_size)) - 1

    def has_long_batches(self, batch_size: int) -> bool:
        """Whether some pairs are so long that they are trained on in smaller batches."""
        return len(self._long_bounds(batch_size)) > 1

    def unbounded(self) -> "EncodedPairs":
        """The same pairs, in full batches however long they are, as the first release had them."""
        other = copy.copy(self)
        other._bounded = False
        return other

    def shuffled(self, batch_size: int = 128, seed: int = 0) -> tf.data.Dataset:
        """One epoch of training batches, in a new order each time that it is iterated."""
        epochs = tf.data.Dataset.random(seed, rerandomize_each_iteration=True).take(1)
        batches = self._epochs(epochs, batch_size, seed)
        count = tf.data.experimental.assert_cardinality(self.steps_per_epoch(batch_size))
        return self._loaded(batches.apply(count))

    def from_step(self, step: int, batch_size: int, seed: int) -> tf.data.Dataset:
        """Training batches without end. Each depends only on the seed and its step's number."""
        epoch, offset = divmod(step, self.steps_per_epoch(batch_size))
        epochs = tf.data.Dataset.counter(epoch)
        return self._loaded(self._epochs(epochs, batch_size, seed).skip(offset))

    def by_length(self, batch_size: int = MAX_ROWS) -> tf.data.Dataset:
        """Batches for scoring, of the pairs in `scoring_rows`."""
        batches = self.scoring_rows(batch_size)
        order = tf.constant(np.concatenate(batches))
        bounds = tf.constant(np.cumsum([0, *map(len, batches)]))
        numbers = tf.data.Dataset.range(len(batches))
        return self._loaded(numbers.map(lambda n: order[bounds[n] : bounds[n + 1]]))

    def scoring_rows(self, batch_size: int = MAX_ROWS) -> list[np.ndarray]:
        """Batches of indices from short pairs to long. Long ones get smaller batches."""
        order = np.lexsort((self._group, self._bucket))
        return np.split(order, chunk_bounds(self._bucket[order], batch_size)[1:-1])

    def load(self, rows: tf.Tensor) -> tuple[dict[str, tf.Tensor], tf.Tensor]:
        """Makes the batch of the pairs with these indices."""
        inputs = {}
        for name, sentence_of_pair in self._sides.items():
            sentences = tf.gather(sentence_of_pair, rows)
            starts, lengths = (
                tf.gather(self._starts, sentences),
                tf.gather(self._lengths, sentences),
            )
            inputs[f"{name}_ids"] = _padded(self._ids, starts, lengths)
            inputs[f"{name}_transitions"] = _padded(self._transitions, 2 * starts, 2 * lengths - 1)
        return inputs, tf.gather(self._labels, rows)

    def _training_bounds(self, batch_size: int) -> np.ndarray:
        if len(self) < 2:
            raise InputError(
                f"{self.corpus.pairs.source} has one pair. Training needs two or more."
            )
        *long, first = self._long_bounds(batch_size)
        return np.array([*long, *range(first, len(self) - 1, batch_size), len(self)])

    def _long_bounds(self, batch_size: int) -> list[int]:
        """Cuts smaller batches from the longest pairs, for as long as full ones cost too much."""
        descending, bounds = np.sort(self._bucket)[::-1], [0]
        budget = max(batch_size, USUAL_ROWS) * USUAL_TOKENS**2
        while self._bounded and bounds[-1] < len(self) - 1:
            rows = budget // int(descending[bounds[-1]]) ** 2
            if rows >= batch_size:
                break
            bounds.append(min(bounds[-1] + rows, len(self)))
        return bounds

    def _epochs(self, epochs: tf.data.Dataset, batch_size: int, seed: int) -> tf.data.Dataset:
        """Maps epoch numbers to their batches' pair indices."""
        bounds = tf.constant(self._training_bounds(batch_size))
        group, bucket = tf.constant(self._group), tf.constant(self._bucket)
        apart = self._long_bounds(batch_size)[-1]

        def batches_of(epoch: tf.Tensor) -> tf.data.Dataset:
            seeds = tf.random.experimental.stateless_split(tf.stack([np.int64(seed), epoch]), 3)

            def permutation(count: int, which: int) -> tf.Tensor:
                return tf.random.experimental.stateless_shuffle(tf.range(count), seeds[which])

            # Shuffle the groups and the pairs in each, set the longest apart, and sort each pool.
            order = permutation(len(self), 0)
            group_rank = tf.gather(permutation(self._group_count, 1), group)
            order = _sorted_by(order, tf.gather(group_rank, order))
            ranks = tf.argsort(-tf.gather(bucket, order), stable=True)
            longest, rest = (tf.gather(order, r) for r in (ranks[:apart], tf.sort(ranks[apart:])))
            pool = tf.range(len(self) - apart) // (POOL_BATCHES * batch_size)
            rest = _sorted_by(rest, pool * (int(self._bucket.max()) + 1) + tf.gather(bucket, rest))
            order = tf.concat([longest, rest], axis=0)
            numbers = tf.data.Dataset.from_tensor_slices(permutation(len(bounds) - 1, 2))
            return numbers.map(lambda n: order[bounds[n] : bounds[n + 1]])

        return epochs.flat_map(batches_of)

    def _loaded(self, batches: tf.data.Dataset) -> tf.data.Dataset:
        options = tf.data.Options()
        # Nothing here needs tuning, and closing an iterator would wait seconds for the tuner.
        options.autotune.enabled = False
        options.experimental_distribute.auto_shard_policy = tf.data.experimental.AutoShardPolicy.OFF
        return batches.map(self.load).prefetch(4).with_options(options)


def _sorted_by(values: tf.Tensor, keys: tf.Tensor) -> tf.Tensor:
    return tf.gather(values, tf.argsort(keys, stable=True))


def _padded(flat: tf.Tensor, starts: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
    mask = tf.sequence_mask(lengths)
    places = tf.where(mask, starts[:, None] + tf.range(tf.shape(mask, tf.int64)[1]), 0)
    return tf.where(mask, tf.cast(tf.gather(flat, places), tf.int32), 0)
