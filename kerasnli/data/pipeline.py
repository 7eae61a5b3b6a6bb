"""The tf.data pipeline from a corpus to batches."""

import copy
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import tensorflow as tf

from kerasnli.data.batch_order import BatchOrder
from kerasnli.data.batches import OPEN, SIDES, TAGS, Batch, Numbered, make_batch, padded
from kerasnli.data.corpus import Corpus
from kerasnli.data.piece_table import PieceTable
from kerasnli.errors import InputError
from kerasnli.text.chunks import MAX_ROWS, chunk_bounds
from kerasnli.text.places import token_places
from kerasnli.text.vocabulary import Vocabulary

_BACKBONE_ROWS = 96  # With more, its largest tensors fall out of the processor's cache.
# Padding and attention grow with a batch's rows times its longest sentence's tokens squared. Past
# what this many rows (or the batch size, if larger) of this many tokens cost, a batch is smaller.
USUAL_ROWS, USUAL_TOKENS = 128, 128
_ADAPTING_CELLS = 16 * 128**2  # The same in pieces, for a step that keeps a backbone's states.


class EncodedPairs:
    """Pairs as ids and transitions in memory, from which datasets for Keras are made.

    Each dataset yields `(inputs, labels)`, where `inputs` is what `make_batch` gives. Nothing is
    cropped, and every pair is in some batch.

    Args:
        pieces: For a backbone. The corpus must be its own.

    Attributes:
        targets: Each pair's label or, after `aim_at`, a probability for each label.
    """

    def __init__(
        self, corpus: Corpus, vocabulary: Vocabulary, pieces: PieceTable | None = None
    ) -> None:
        self.corpus, self.targets, self.pieces = corpus, corpus.labels, pieces
        table = corpus.sentences
        lengths = table.lengths.astype(np.int32)
        # A group is all the pairs of one premise. Its length is that of its longest sentence.
        premises, group = np.unique(corpus.premise, return_inverse=True)
        group_length = lengths[premises]
        np.maximum.at(group_length, group, lengths[corpus.hypothesis])
        self._group, self._bucket = group.astype(np.int32), group_length[group]
        self._bounded, self._by_pieces = True, False
        self._orders: dict[int, BatchOrder] = {}
        self._extras: Callable[[tf.Tensor], Batch] = lambda rows: {}

        with tf.device("CPU"):
            ids = vocabulary.lookup(corpus.keys())
            self._ids, self._known = tf.gather(ids, table.tokens), vocabulary.knows(ids.numpy())
            self._transitions = tf.constant(table.transitions)
            self._starts, self._lengths = tf.constant(table.starts), tf.constant(lengths)
            self._sides = {n: tf.constant(getattr(corpus, n)) for n in SIDES}
            self._labels = tf.constant(corpus.labels)

    def __len__(self) -> int:
        return len(self.corpus)

    def unknown_words(self, row: int) -> list[str]:
        """A pair's distinct words that the vocabulary lacks, as they are written."""
        if self.pieces:  # They spell any word.
            return []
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
        return (self.pieces or self.corpus).fingerprint()

    def steps_per_epoch(self, batch_size: int) -> int:
        """How many batches an epoch has. A tail of one row joins the batch before it."""
        return self._order(batch_size).steps

    def has_long_batches(self, batch_size: int) -> bool:
        """Whether some pairs are so long that they are trained on in smaller batches."""
        return self._order(batch_size).apart > 0

    def unbounded(self) -> "EncodedPairs":
        """The same pairs, in full batches however long they are, as runs of format 1 have them."""
        return self._but(_bounded=False, _orders={})

    def by_pieces(self, wanted: bool) -> "EncodedPairs":
        """The same pairs, in training batches that suit a backbone that learns, or else not."""
        return self if wanted == self._by_pieces else self._but(_by_pieces=wanted, _orders={})

    def with_extras(self, extras: Callable[[tf.Tensor], Batch]) -> "EncodedPairs":
        """The same pairs, whose batches also hold what a function gives for their indices."""
        return self._but(_extras=extras)

    def _but(self, **changes: Any) -> "EncodedPairs":
        other = copy.copy(self)
        vars(other).update(changes)
        vars(other).pop("_traced_load", None)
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
        if not self.pieces:
            order = np.lexsort((self._group, self._bucket))
            return np.split(order, chunk_bounds(self._bucket[order], batch_size)[1:-1])
        lengths = np.maximum(self.pieces.counts, self.word_counts().max(axis=1))
        order = np.argsort(lengths, kind="stable")
        return np.split(order, chunk_bounds(lengths[order], min(batch_size, _BACKBONE_ROWS))[1:-1])

    def word_counts(self) -> np.ndarray:
        """[pairs, 2]: each side's tokens."""
        corpus = self.corpus
        return corpus.sentences.lengths[np.stack([corpus.premise, corpus.hypothesis], axis=1)]

    def load(self, rows: tf.Tensor) -> tuple[Batch, tf.Tensor]:
        """Makes the batch of the pairs with these indices."""
        sides = []
        for number, name in enumerate(SIDES):
            sentences = tf.gather(self._sides[name], rows)
            starts, lengths = (tf.gather(part, sentences) for part in (self._starts, self._lengths))
            transitions = padded(self._transitions, 2 * starts, 2 * lengths - 1)
            side = Numbered(padded(self._ids, starts, lengths), transitions)
            sides.append(self.pieces.added_to(side, number, rows) if self.pieces else side)
        batch = make_batch(sides[0], sides[1], self.pieces.tokenizer if self.pieces else None)
        return batch | self._extras(rows), tf.gather(self._labels, rows)

    def _order(self, batch_size: int) -> BatchOrder:
        if len(self) < 2:
            raise InputError(
                f"{self.corpus.pairs.source} has one pair. Training needs two or more."
            )
        if batch_size not in self._orders:
            group, length = self._group, self._bucket
            cells = max(batch_size, USUAL_ROWS) * USUAL_TOKENS**2 if self._bounded else None
            if self._by_pieces and self.pieces:
                group, length = np.arange(len(self), dtype=np.int32), self.pieces.counts
                cells = _ADAPTING_CELLS
            self._orders[batch_size] = BatchOrder(group, length, batch_size, cells)
        return self._orders[batch_size]

    @cached_property
    def _traced_load(self) -> Callable:
        pairs, table = self.corpus.pairs.pairs, self.corpus.sentences
        is_open, lengths = np.array([pair.is_open for pair in pairs]), self.word_counts()[:, 1]
        starts, tags = np.cumsum(lengths) - lengths, np.zeros(lengths.sum(), np.int8)
        for row in (row for row, pair in enumerate(pairs) if pair.spans):
            tokens = table.tree(self.corpus.hypothesis[row]).tokens
            for at, (start, end) in enumerate(token_places(pairs[row].hypothesis, tokens)):
                is_wrong = any(first < end and start < last for first, last in pairs[row].spans)
                tags[starts[row] + at] = 1 if is_wrong else -1

        def load(rows: tf.Tensor) -> tuple[Batch, tf.Tensor]:
            batch, labels = self.load(rows)
            if is_open.any():
                batch[OPEN] = tf.gather(is_open, rows)
            if tags.any():
                batch[TAGS] = padded(
                    tf.constant(tags), tf.gather(starts, rows), tf.gather(lengths, rows)
                )
            return batch, labels

        return tf.function(load, autograph=False)  # Once for all datasets.

    def _loaded(self, batches: tf.data.Dataset) -> tf.data.Dataset:
        options = tf.data.Options()
        # Nothing here needs tuning, and closing an iterator would wait seconds for the tuner.
        options.autotune.enabled = False
        options.experimental_distribute.auto_shard_policy = tf.data.experimental.AutoShardPolicy.OFF
        return batches.map(self._traced_load).prefetch(4).with_options(options)
