"""From tokens to word ids."""

from collections.abc import Collection, Sequence

import numpy as np
import tensorflow as tf

from kerasnli.constants import UNKNOWN_ID

_HASH_RANGE = 2**63 - 1


class Vocabulary:
    """Numbers folded words from 2 up. Id 0 is padding.

    An unknown word gets one of the `hashed` ids that follow the words', by its spelling. If there
    are none, it gets id 1.

    Words are found by binary search on 63-bit hashes. Unlike a lookup table, that needs no
    resource for an export to track and initialise.

    Args:
        withheld: Words that must not be stored. They count as unknown, and `words` has a blank in
            each one's place, so that the other ids are those of a model that knows them.
        added: How many of the last words a run to fine-tune does not know.

    Attributes:
        all_words: `words` without the blanks. It is only ever in memory.
    """

    def __init__(
        self, words: Sequence[str], hashed: int = 0, withheld: Collection[str] = (), added: int = 0
    ) -> None:
        self.all_words, self.hashed, self.added = tuple(words), hashed, added
        self.words = tuple("" if word in withheld else word for word in words)
        self._first_hashed = UNKNOWN_ID + 1 + len(self.words)
        with tf.init_scope():
            hashes = _hash(tf.constant(self.words, tf.string)).numpy()
            order = np.argsort(hashes)
            # The last entry is above every hash, so that each search lands on some entry.
            self._hashes = tf.constant(np.append(hashes[order], _HASH_RANGE), tf.int64)
            self._ids = tf.constant(np.append(order + UNKNOWN_ID + 1, UNKNOWN_ID), tf.int32)

    def __len__(self) -> int:
        """The number of ids, with padding and unknown."""
        return self._first_hashed + self.hashed

    def lookup(self, keys: tf.Tensor) -> tf.Tensor:
        """Maps a vector of folded tokens (see `tokenizer.fold`) to int32 ids."""
        hashes = _hash(keys)
        at = tf.searchsorted(self._hashes, hashes)
        is_known = tf.gather(self._hashes, at) == hashes
        return tf.where(is_known, tf.gather(self._ids, at), self._unknown(hashes))

    def as_unknown(self, words: Sequence[str]) -> np.ndarray:
        """The ids that folded words would have if they were not known."""
        return np.broadcast_to(self._unknown(_hash(tf.constant(words, tf.string))), len(words))

    def knows(self, ids: np.ndarray) -> np.ndarray:
        """Which ids are those of `words`."""
        return (ids > UNKNOWN_ID) & (ids < self._first_hashed)

    def _unknown(self, hashes: tf.Tensor) -> tf.Tensor | int:
        if not self.hashed:
            return UNKNOWN_ID
        return self._first_hashed + tf.cast(hashes % self.hashed, tf.int32)


def _hash(words: tf.Tensor) -> tf.Tensor:
    return tf.strings.to_hash_bucket_fast(words, _HASH_RANGE)
