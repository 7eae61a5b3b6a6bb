"""From tokens to word ids."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from kerasnli.constants import UNKNOWN_ID

_HASH_RANGE = 2**63 - 1


class Vocabulary:
    """Numbers folded words from 2 up. Id 0 is padding and id 1 is every unknown word.

    Words are found by binary search on 63-bit hashes. Unlike a lookup table, that needs no
    resource for an export to track and initialise.
    """

    def __init__(self, words: Sequence[str]) -> None:
        self.words = tuple(words)
        with tf.init_scope():
            hashes = _hash(tf.constant(self.words, tf.string)).numpy()
            order = np.argsort(hashes)
            # The last entry is above every hash, so that each search lands on some entry.
            self._hashes = tf.constant(np.append(hashes[order], _HASH_RANGE), tf.int64)
            self._ids = tf.constant(np.append(order + UNKNOWN_ID + 1, UNKNOWN_ID), tf.int32)

    def __len__(self) -> int:
        """The number of ids, with padding and unknown."""
        return len(self.words) + UNKNOWN_ID + 1

    def lookup(self, keys: tf.Tensor) -> tf.Tensor:
        """Maps a vector of folded tokens (see `tokenizer.fold`) to int32 ids."""
        hashes = _hash(keys)
        at = tf.searchsorted(self._hashes, hashes)
        return tf.where(tf.gather(self._hashes, at) == hashes, tf.gather(self._ids, at), UNKNOWN_ID)


def _hash(words: tf.Tensor) -> tf.Tensor:
    return tf.strings.to_hash_bucket_fast(words, _HASH_RANGE)
