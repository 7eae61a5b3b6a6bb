"""Encoded pairs whose batches also hold what pretrained leaves make of them."""

import hashlib
import logging
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import tensorflow as tf
from tqdm import tqdm

from kerasnli.constants import LABELS
from kerasnli.data.corpus import Corpus, without_rows
from kerasnli.data.pipeline import EncodedPairs
from kerasnli.data.readings import STORED, ReadingStore
from kerasnli.data.sentences import ranges, utf8
from kerasnli.pretrained.leaves import MARKS, PretrainedLeaves, Reading, batch_entries
from kerasnli.storage.arrays import Arrays
from kerasnli.storage.cache import cached
from kerasnli.text.chunks import MAX_ROWS, chunk_bounds
from kerasnli.text.vocabulary import Vocabulary

logger = logging.getLogger(__name__)

_CACHE_VERSION = 1
_ROWS = 96  # With more, the transformer's largest tensors fall out of the processor's cache.
_BLOCK = 1024  # Pairs that are sorted, and cached, together.


class PretrainedPairs(EncodedPairs):
    """`EncodedPairs` for a model with pretrained leaves. A batch also has these, in float32:

        premise_vectors, hypothesis_vectors   [batch, words, width], padded with zeros
        pair_vector                           [batch, width]
        verdict                               [batch, 3]

    `load` runs the leaves. A dataset, which may be read many times, has them `keep` all first.

    Raises:
        InputError: A pair has more pieces than the leaves can read. With `skip_bad_rows`, its
            row is reported and left out instead.
    """

    def __init__(self, corpus: Corpus, leaves: PretrainedLeaves, skip_bad_rows: bool) -> None:
        sides = [utf8(text) for p in corpus.pairs.pairs for text in (p.premise, p.hypothesis)]
        texts = np.array(sides, object).reshape(-1, 2)
        blocks = np.split(texts.ravel(), range(2 * _BLOCK, texts.size, 2 * _BLOCK))
        counts = np.concatenate([leaves.traced_count(tf.constant(block)) for block in blocks])
        pieces = counts.reshape(-1, 2).sum(axis=1) + MARKS
        fits = pieces <= leaves.max_pieces
        faults = {row: pieces_fault(pieces[row], leaves) for row in np.flatnonzero(~fits)}
        super().__init__(without_rows(corpus, faults, skip_bad_rows), Vocabulary([]))
        self._leaves, self._texts, self._pieces = leaves, texts[fits], pieces[fits]
        self._sentences = np.stack([self.corpus.premise, self.corpus.hypothesis], axis=1)
        self._words = corpus.sentences.lengths[self._sentences].astype(np.int32)
        self._spellings = np.array(corpus.sentences.spellings, object)
        self._store: ReadingStore | None = None

    def unknown_words(self, row: int) -> list[str]:
        """None, since the leaves spell any word in pieces."""
        return []

    def scoring_rows(self, batch_size: int = MAX_ROWS) -> list[np.ndarray]:
        return self._by_pieces(np.arange(len(self)), min(batch_size, _ROWS))

    def load(self, rows: tf.Tensor) -> tuple[dict[str, tf.Tensor], tf.Tensor]:
        inputs, labels = super().load(rows)
        if self._store is None:
            reading = self._read(np.asarray(rows))
        else:
            parts = tf.numpy_function(self._store.read, [rows], [STORED, STORED, tf.float32])
            widths = (self._leaves.width, self._leaves.width, len(LABELS))
            shaped = (tf.ensure_shape(x, [None, n]) for x, n in zip(parts, widths, strict=True))
            reading = Reading(*(tf.cast(part, tf.float32) for part in shaped))
        return inputs | batch_entries(reading, tf.gather(self._words, rows)), labels

    def keep(self, cache: bool = False) -> None:
        """Runs the leaves over all pairs, into a temporary file.

        With `cache`, blocks of pairs are also looked for and kept in the cache, for other runs.
        """
        if self._store is not None:
            return
        store = ReadingStore(self._words.sum(axis=1), self._leaves.width)
        size = tqdm.format_sizeof(store.bytes, "B")
        logger.info("reading %s pairs with the leaves, into %s on disk", f"{len(self):,}", size)

        def keep_batch(rows: np.ndarray) -> int:
            def make() -> Arrays:
                words, pair_vector, verdict = (part.numpy() for part in self._read(rows))
                return Reading(words.astype(STORED), pair_vector.astype(STORED), verdict)._asdict()

            store.write(
                rows, Reading(**(cached("leaves", self._key(rows), make) if cache else make()))
            )
            return len(rows)

        blocks = np.split(np.arange(len(self)), range(_BLOCK, len(self), _BLOCK))
        batches = [rows for block in blocks for rows in self._by_pieces(block, _ROWS)]
        bar = tqdm(total=len(self), desc="leaves", unit=" pairs", delay=5, mininterval=2)
        # With two batches under way, one's small ops run beside the other's matrix products.
        with bar, ThreadPoolExecutor(2) as pool:
            for count in pool.map(keep_batch, batches):
                bar.update(count)
        self._store = store

    def fingerprint(self) -> str:
        """Covers the texts too, whose spaces and punctuation the leaves see as written."""
        written = b"\xff".join(self._texts.ravel())
        return hashlib.sha256(super().fingerprint().encode() + written).hexdigest()

    def _loaded(self, batches: tf.data.Dataset) -> tf.data.Dataset:
        self.keep()
        return super()._loaded(batches)

    def _by_pieces(self, rows: np.ndarray, most: int) -> list[np.ndarray]:
        lengths = np.maximum(self._pieces[rows], self._words[rows].max(axis=1))
        order = np.argsort(lengths, kind="stable")
        return np.split(rows[order], chunk_bounds(lengths[order], most)[1:-1])

    def _tokens(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        table, lengths = self.corpus.sentences, self._words[rows].ravel().astype(np.int64)
        places = ranges(table.starts[self._sentences[rows].ravel()], lengths)
        return self._spellings[table.tokens[places]], lengths

    def _read(self, rows: np.ndarray) -> Reading:
        tokens, lengths = self._tokens(rows)
        words = tf.RaggedTensor.from_row_lengths(tf.constant(tokens), lengths, validate=False)
        return self._leaves.traced_read(tf.constant(self._texts[rows].ravel()), words)

    def _key(self, rows: np.ndarray) -> str:
        leaves, (tokens, lengths) = self._leaves, self._tokens(rows)
        seen = (leaves.checkpoint.pin.digests, leaves.precision, self._texts[rows].tolist())
        described = (_CACHE_VERSION, *seen, tokens.tolist(), lengths.tolist())
        return hashlib.sha256(ascii(described).encode()).hexdigest()


def pieces_fault(pieces: int, leaves: PretrainedLeaves) -> str:
    """Says what is wrong with a pair that is too long."""
    return (
        f"the pair has {pieces} word pieces, and the limit of the leaves is {leaves.max_pieces}. "
        "Split the premise"
    )
