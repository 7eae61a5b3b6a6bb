"""The word pieces of many pairs, for a backbone."""

import hashlib

import numpy as np
import tensorflow as tf

from kerasnli.constants import MARKS
from kerasnli.data.batches import Numbered, padded
from kerasnli.data.corpus import Corpus, without_rows
from kerasnli.data.sentences import ranges, utf8
from kerasnli.text.pieces import PieceTokenizer

_TEXTS_AT_A_TIME = 1024


class PieceTable:
    """Each distinct text of a corpus, split once.

    Args:
        limit: The most pieces that a pair may have. A longer one raises InputError, or with
            `skip_bad_rows` is reported and left out.
        with_words: Whether to find each word's pieces.

    Attributes:
        corpus: Without the pairs that were left out.
        counts: [pairs]: each one's pieces, with its marks.
    """

    def __init__(
        self,
        corpus: Corpus,
        tokenizer: PieceTokenizer,
        limit: int,
        with_words: bool,
        skip_bad_rows: bool,
    ) -> None:
        numbers: dict[tuple[str, int], int] = {}
        rows = zip(corpus.pairs.pairs, corpus.premise, corpus.hypothesis, strict=True)
        sides = (side for p, a, b in rows for side in ((p.premise, a), (p.hypothesis, b)))
        of_pair = np.reshape([numbers.setdefault(side, len(numbers)) for side in sides], (-1, 2))
        texts, table = [utf8(text) for text, _ in numbers], corpus.sentences
        sentences = np.array([sentence for _, sentence in numbers])
        words = table.lengths[sentences] * with_words
        spellings = np.array(table.spellings, object)

        parts = []
        for at in (slice(n, n + _TEXTS_AT_A_TIME) for n in range(0, len(texts), _TEXTS_AT_A_TIME)):
            if with_words:
                tokens = spellings[table.tokens[ranges(table.starts[sentences[at]], words[at])]]
                ragged = tf.RaggedTensor.from_row_lengths(tokens, words[at], validate=False)
                ids, word_pieces = tokenizer.traced_tokenize(texts[at], ragged)
                parts.append((ids.values, ids.row_lengths(), word_pieces.values))
            else:
                ids = tokenizer.traced_ids(texts[at])
                parts.append((ids.values, ids.row_lengths(), np.zeros((0, 2), np.int32)))
        ids, lengths, word_pieces = map(np.concatenate, zip(*parts, strict=True))

        counts = lengths[of_pair].sum(axis=1) + MARKS
        fault = "the pair has {} word pieces, and the limit of the leaves is {}. Split the premise"
        faults = {row: fault.format(counts[row], limit) for row in np.flatnonzero(counts > limit)}
        self.corpus = without_rows(corpus, faults, skip_bad_rows)
        self.tokenizer, self.counts = tokenizer, counts[counts <= limit].astype(np.int32)
        with tf.device("CPU"):
            self._of_pair = tf.constant(of_pair[counts <= limit].T)
            self._ids = _with_starts(ids, lengths)
            self._word_pieces = _with_starts(word_pieces, words) if with_words else None

    def added_to(self, numbered: Numbered, side: int, rows: tf.Tensor) -> Numbered:
        """Fills in the pieces of some pairs' premises (side 0) or hypotheses (1)."""
        texts = tf.gather(self._of_pair[side], rows)

        def cut(flat: tf.Tensor, starts: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
            return padded(flat, tf.gather(starts, texts), tf.gather(lengths, texts))

        return numbered._replace(
            pieces=cut(*self._ids),
            piece_counts=tf.gather(self._ids[2], texts),
            word_pieces=self._word_pieces and cut(*self._word_pieces),
        )

    def fingerprint(self) -> str:
        """The corpus's, and of the texts, whose spaces and punctuation a backbone sees."""
        texts = (utf8(text) for p in self.corpus.pairs.pairs for text in (p.premise, p.hypothesis))
        return hashlib.sha256(self.corpus.fingerprint().encode() + b"\xff".join(texts)).hexdigest()


def _with_starts(flat: np.ndarray, lengths: np.ndarray) -> tuple[tf.Tensor, ...]:
    starts = np.cumsum(lengths, dtype=np.int64) - lengths
    return tf.constant(flat), tf.constant(starts), tf.constant(lengths, tf.int32)
