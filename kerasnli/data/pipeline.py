"""The tf.data pipeline from a corpus to batches."""

import copy
from collections.abc import Callable
from functools import cached_property

import numpy as np
import tensorflow as tf

from kerasnli.data.batch_order import BatchOrder
from kerasnli.data.corpus import Corpus
from kerasnli.errors import InputError
from kerasnli.text.chunks import MAX_ROWS, chunk_bounds
from kerasnli.text.vocabulary import Vocabulary


class EncodedPairs:
    """Pairs as ids and transitions in memory, from which datasets for Keras are made.

    Each dataset yields `(inputs, labels)`. `inputs` is a dict of `premise_ids`,
    `premise_transitions`, `hypothesis_ids` and `hypothesis_transitions`: int32 [batch, length],
    padded on the right with 0. Nothing is cropped, and every pair is in some batch.

    Attributes:
        targets: Each pair's label or, after `aim_at`, a probability for each label.
    """

    def __init__(self, corpus: Corpus, vocabulary: Vocabulary) -> None:
        self.corpus, self.targets = corpus, corpus.labels
        table = corpus.sentences
        lengths = table.lengths.astype(np.int32)
        # A group is all the pairs of one premise. Its length is that of its longest sentence.
        premises, group = np.unique(corpus.premise, return_inverse=True)
        group_length = lengths[premises]
        np.maximum.at(group_length, group, lengths[corpus.hypothesis])
        self._group, self._bucket = group.astype(np.int32), group_length[group]
        self._bounded = True
        self._orders: dict[tuple[int, bool], BatchOrder] = {}

        with tf.device("CPU"):
            ids = vocabulary.lookup(corpus.keys())
            self._ids, self._known = tf.gather(ids, table.tokens), vocabulary.knows(ids.numpy())
            self._transitions = tf.constant(table.transitions)
            self._starts, self._lengths = tf.constant(table.starts), tf.constant(lengths)
            self._sides = {n: tf.constant(getattr(corpus, n)) for n in ("premise", "hypothesis")}
            self._labels = tf.constant(corpus.labels)

    def __len__(self) -> int:
        return len(self.corpus)

    def unknown_words(self, row: int) -> list[str]:
        """A pair's distinct words that the vocabulary lacks, as they are written."""
        table, sides = self.corpus.sentences, (self.corpus.premise, self.corpus.hypothesis)
        tokens = np.concatenate([table.tokens[slice(*table.starts[s[row] :][:2])] for s in sides])
        return list(dict.fromkeys(table.spellings[n] for n in tokens[~self._known[tokens]]))

    def aim_at(self, probabilities: np.ndarray) -> None:
        """Makes [pairs, labels] the labels of the batches. Call it before making a dataset."""
        self.targets = probabilities.astype(np.float32)
        with tf.device("CPU"):
            self._labels = tf.constant(self.targets)

    def fingerprint(self) -> str:
        """A digest of all that a model can see of the pairs."""
        return self.corpus.fingerprint()

    def steps_per_epoch(self, batch_size: int) -> int:
        """How many batches an epoch has. A tail of one row joins the batch before it."""
        return self._order(batch_size).steps

    def has_long_batches(self, batch_size: int) -> bool:
        """Whether some pairs are so long that they are trained on in smaller batches."""
        return self._order(batch_size).apart > 0

    def unbounded(self) -> "EncodedPairs":
        """The same pairs, in full batches however long they are, as the first release had them."""
        other = copy.copy(self)
        other._bounded = False
        return other

    def shuffled(self, batch_size: int = 128, seed: int = 0) -> tf.data.Dataset:
        """One epoch of training batches, in a new order each time that it is iterated."""
        epochs = tf.data.Dataset.random(seed, rerandomize_each_iteration=True).take(1)
        batches = self._order(batch_size).batches(epochs, seed)
        count = tf.data.experimental.assert_cardinality(self.steps_per_epoch(batch_size))
        return self._loaded(batches.apply(count))

    def from_step(self, step: int, batch_size: int, seed: int) -> tf.data.Dataset:
        """Training batches without end. Each depends only on the seed and its step's number."""
        epoch, offset = divmod(step, self.steps_per_epoch(batch_size))
        epochs = tf.data.Dataset.counter(epoch)
        return self._loaded(self._order(batch_size).batches(epochs, seed).skip(offset))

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

    def _order(self, batch_size: int) -> BatchOrder:
        if len(self) < 2:
            raise InputError(
                f"{self.corpus.pairs.source} has one pair. Training needs two or more."
            )
        if (key := (batch_size, self._bounded)) not in self._orders:
            self._orders[key] = BatchOrder(self._group, self._bucket, *key)
        return self._orders[key]

    @cached_property
    def _traced_load(self) -> Callable:
        return tf.function(self.load, autograph=False)  # Once for all datasets.

    def _loaded(self, batches: tf.data.Dataset) -> tf.data.Dataset:
        options = tf.data.Options()
        # Nothing here needs tuning, and closing an iterator would wait seconds for the tuner.
        options.autotune.enabled = False
        options.experimental_distribute.auto_shard_policy = tf.data.experimental.AutoShardPolicy.OFF
        return batches.map(self._traced_load).prefetch(4).with_options(options)


def _padded(flat: tf.Tensor, starts: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
    mask = tf.sequence_mask(lengths)
    places = tf.where(mask, starts[:, None] + tf.range(tf.shape(mask, tf.int64)[1]), 0)
    return tf.where(mask, tf.cast(tf.gather(flat, places), tf.int32), 0)
